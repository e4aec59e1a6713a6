package archive

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"unicode/utf8"

	"github.com/e2elit/e2elit/internal/base/files"
)

// An entry is one thing to pack.
type entry struct {
	tar.Header
	file     string
	info     fs.FileInfo
	followed bool // it is the target of a symbolic link
}

// A lister decides how each file is stored.
type lister struct {
	root     string
	listed   map[string]bool
	missing  []string
	warnings []string
}

// entry returns nil for a file that cannot travel.
func (l *lister) entry(name string) (*entry, error) {
	e := &entry{file: filepath.Join(l.root, filepath.FromSlash(name))}
	var err error
	if e.info, err = os.Lstat(e.file); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		l.missing = append(l.missing, name)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch e.info.Mode().Type() {
	case 0:
		e.Typeflag = tar.TypeReg
	case fs.ModeDir:
		e.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		if ok, err := l.describeLink(name, e); !ok {
			return nil, err
		}
	default:
		return nil, nil
	}
	e.Name, e.Mode, e.ModTime = name, int64(e.info.Mode().Perm()), e.info.ModTime()
	if e.Typeflag == tar.TypeReg {
		e.Size = e.info.Size()
	}
	return e, nil
}

// describeLink makes a link relative, so that it holds in another root. One to a file that
// does not travel with it becomes that file.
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
	if info, err := os.Stat(e.file); err == nil && info.Mode().IsRegular() && (outside || !l.listed[path.Join(path.Dir(name), relative)]) {
		e.Typeflag, e.info, e.followed = tar.TypeReg, info, true
		return true, nil
	}
	if outside {
		l.warnings = append(l.warnings, fmt.Sprintf("%s is left out of the archive: it is a link to %s, outside the execution root", name, target))
	}
	e.Typeflag, e.Linkname = tar.TypeSymlink, relative
	return !outside, nil
}

// shareContents turns each file that repeats an earlier one into a link to it. Few files are read
// twice for this, because only those with the same size and samples are hashed.
func shareContents(entries []*entry, x *index) error {
	bySize := map[int64][]*entry{}
	for _, e := range entries {
		if e.Typeflag == tar.TypeReg && utf8.ValidString(e.Name) { // the index could not spell any other name
			bySize[e.Size] = append(bySize[e.Size], e)
		}
	}
	var groups [][]*entry
	for _, group := range bySize {
		groups = append(groups, group)
	}
	groups, err := refine(groups, samples)
	if err == nil {
		groups, err = refine(groups, func(file *os.File, _ int64) io.Reader { return file })
	}
	for _, same := range groups {
		linkTogether(same, x)
	}
	return err
}

func samples(file *os.File, size int64) io.Reader {
	const length = 4 << 10
	return io.MultiReader(io.NewSectionReader(file, 0, length), io.NewSectionReader(file, size/2, length), io.NewSectionReader(file, max(0, size-length), length))
}

// refine divides the groups of several files by the hash of a part of each.
func refine(groups [][]*entry, part func(*os.File, int64) io.Reader) (finer [][]*entry, err error) {
	for _, group := range groups {
		if len(group) < 2 {
			continue
		}
		byHash := map[string][]*entry{}
		for _, e := range group {
			file, err := os.Open(e.file)
			if err != nil {
				return nil, err
			}
			hash := sha256.New()
			_, err = io.Copy(hash, part(file, e.Size))
			if err = errors.Join(err, file.Close()); err != nil {
				return nil, err
			}
			key := string(hash.Sum(nil))
			byHash[key] = append(byHash[key], e)
		}
		for _, same := range byHash {
			finer = append(finer, same)
		}
	}
	return finer, nil
}

// linkTogether takes files with the same contents, in the order of the stream.
func linkTogether(same []*entry, x *index) {
	byTime := map[int64][]*entry{} // the names of one file agree in this, which spares most comparisons
	for i, e := range same {
		stamp := e.ModTime.UnixNano()
		if twin := sameFile(byTime[stamp], e); twin != nil {
			e.Linkname, x.HardLinks[e.Name] = twin.Name, twin.Name
		} else if byTime[stamp] = append(byTime[stamp], e); i > 0 {
			e.Linkname, x.Copies[e.Name] = same[0].Name, same[0].Name
		}
		if i > 0 {
			e.Typeflag, e.Size = tar.TypeLink, 0
		}
	}
}

// sameFile returns the entry that e is a hard link to. A file that stands for a symbolic link is never one.
func sameFile(candidates []*entry, e *entry) *entry {
	for _, other := range candidates {
		if !e.followed && !other.followed && os.SameFile(other.info, e.info) {
			return other
		}
	}
	return nil
}
