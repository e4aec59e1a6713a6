package runner

import (
	"bytes"
	"io/fs"
	"os"
)

// maxKeptContent is the size up to which the content of a file is compared.
const maxKeptContent = 256 << 10

// A fileVersion is a file at some moment.
type fileVersion struct {
	info    fs.FileInfo // nil if it did not exist
	content []byte      // nil unless it is a small regular file
}

func readVersion(path string, info fs.FileInfo) fileVersion {
	version := fileVersion{info: info}
	if info != nil && info.Mode().IsRegular() && info.Size() <= maxKeptContent {
		version.content, _ = os.ReadFile(path)
	}
	return version
}

// isKeptIn reports whether a later version is the same, or only has more at its end.
func (v fileVersion) isKeptIn(later fileVersion) bool {
	if sameEntry(v.info, later.info) {
		return true
	}
	return len(v.content) > 0 && bytes.HasPrefix(later.content, v.content) && v.info.Mode() == later.info.Mode()
}

// isReplacedIn reports whether a version that has been written since was written anew, and not added to.
func (v fileVersion) isReplacedIn(later fileVersion) bool {
	if v.info == nil || later.info == nil {
		return false
	}
	isComparable := v.content != nil && later.content != nil
	return later.info.Size() <= v.info.Size() || isComparable && !bytes.HasPrefix(later.content, v.content)
}
