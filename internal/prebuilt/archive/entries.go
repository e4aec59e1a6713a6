package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/e2elit/e2elit/internal/base/files"
)

// An entry is a file, folder or link to pack.
type entry struct {
	header   tar.Header
	file     string
	info     fs.FileInfo
	followed bool // it is a symbolic link that is stored as the file it points to
}

// A lister decides how each file is stored.
type lister struct {
	root     string
	listed   map[string]bool
	missing  []string
	warnings []string
}

// entry returns nil for a file that is missing or cannot be packed.
func (l *lister) entry(name string) (*entry, error) {
	file := filepath.Join(l.root, filepath.FromSlash(name))
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		l.missing = append(l.missing, name)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	e := &entry{file: file, info: info}
	switch info.Mode().Type() {
	case 0:
		e.header.Typeflag = tar.TypeReg
	case fs.ModeDir:
		e.header.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		if ok, err := l.describeLink(name, e); !ok {
			return nil, err
		}
	default:
		return nil, nil
	}
	e.header.Name = name
	e.header.Mode = int64(e.info.Mode().Perm())
	e.header.ModTime = e.info.ModTime()
	if e.header.Typeflag == tar.TypeReg {
		e.header.Size = e.info.Size()
	}
	return e, nil
}

// describeLink makes a link relative, so that it works in another root. A link to a file that is
// not in the archive is stored as that file. It reports whether the link can be packed.
func (l *lister) describeLink(name string, e *entry) (ok bool, err error) {
	target, err := os.Readlink(e.file)
	if err != nil {
		return false, err
	}
	relative := filepath.ToSlash(target)
	if filepath.IsAbs(target) || leadsOutside(name, relative) {
		absolute := target
		if !filepath.IsAbs(target) {
			absolute = filepath.Join(filepath.Dir(e.file), target)
		}
		absolute = filepath.Join(files.RealPath(filepath.Dir(absolute)), filepath.Base(absolute))
		relative, _ = filepath.Rel(filepath.Dir(e.file), absolute) // empty on another volume
		relative = filepath.ToSlash(relative)
	}
	outside := leadsOutside(name, relative)
	targetIsPacked := !outside && l.listed[path.Join(path.Dir(name), relative)]
	if info, err := os.Stat(e.file); err == nil && info.Mode().IsRegular() && !targetIsPacked {
		e.header.Typeflag = tar.TypeReg
		e.info = info
		e.followed = true
		return true, nil
	}
	if outside {
		l.warnings = append(l.warnings,
			fmt.Sprintf("%s is left out of the archive: it is a link to %s, outside the execution root", name, target))
		return false, nil
	}
	e.header.Typeflag = tar.TypeSymlink
	e.header.Linkname = relative
	return true, nil
}
