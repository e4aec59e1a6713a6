// Package archive transfers a manifest and the files that it lists from one execution root to another,
// as a tar stream in zstd. Memory use depends on the number of files, not on their size.
package archive

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"strings"
)

// Version is the format that this release reads and writes.
const Version = 1

const (
	indexName   = ".e2elit-archive.json"
	bufferSize  = 256 << 10
	maxWindow   = 64 << 20 // of the zstd stream, which a reader has to hold in memory
	maxJSONSize = 64 << 20 // of the index and of the manifest
)

// The index is the first entry. From it, a reader knows in advance which contents it must keep.
type index struct {
	Version int `json:"version"`
	Entries int `json:"entries"` // how many follow the manifest
	// Both map a file to the earlier entry that has its contents. In the stream, either kind is a hard link.
	Copies    map[string]string `json:"copies,omitempty"`
	HardLinks map[string]string `json:"hard_links,omitempty"`
}

// leadsOutside reports whether a symbolic link could leave the root. After a name, ".." could
// climb from wherever another link has led, so it is allowed only at the start.
func leadsOutside(name, target string) bool {
	if target == "" || path.IsAbs(target) || filepath.VolumeName(target) != "" || filepath.ToSlash(target) != target {
		return true
	}
	descended := false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && descended {
			return true
		}
		descended = descended || part != ".." && part != "." && part != ""
	}
	return !filepath.IsLocal(path.Join(path.Dir(name), target))
}

// A cancellableReader lets a signal end the copying of a large file. It also hides
// the WriteTo method, with which io.CopyBuffer would bypass the buffer that it is given.
type cancellableReader struct {
	ctx    context.Context
	source io.Reader
}

func (r cancellableReader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.source.Read(p)
}
