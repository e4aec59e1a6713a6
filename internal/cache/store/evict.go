package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// abandonedAfter is the age at which a half-written file can only belong to a killed run.
const abandonedAfter = time.Hour

// ownName matches what the store makes, relative to its root, with a slash after a folder.
// Nothing else is ever deleted.
var ownName = sync.OnceValue(func() *regexp.Regexp {
	const (
		folderOrEntry = `[0-9a-f]{2}/([0-9a-f]{64}-\d\.entry)?`
		record        = `[a-z]+\.record`
		halfWritten   = `([0-9a-f]{2}/)?\.e2elit-\w+\.tmp`
	)
	return regexp.MustCompile("^(" + folderOrEntry + "|" + record + "|" + halfWritten + ")$")
})

type file struct {
	info fs.FileInfo
	path string
}

func (f file) isEntry() bool { return strings.HasSuffix(f.path, ".entry") }

// list returns the store's own files and folders, each folder before its contents.
func (s Store) list() ([]file, error) {
	var files []file
	err := fs.WalkDir(os.DirFS(s.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ignoreMissing(err)
		}
		if entry.IsDir() {
			name += "/"
		}
		if !ownName().MatchString(name) {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return ignoreMissing(err)
		}
		files = append(files, file{info, filepath.Join(s.root, name)})
		return nil
	})
	return files, err
}

// ignoreMissing drops the error for a file that was never made, or that another run removed first.
func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Usage returns the number of entries and their size in bytes.
func (s Store) Usage() (entries int, size int64, err error) {
	files, err := s.list()
	for _, f := range files {
		if f.isEntry() {
			entries++
			size += f.info.Size()
		}
	}
	return entries, size, err
}

// Evict removes the least recently used entries until the rest fit in limit, and returns their size.
func (s Store) Evict(limit int64) (int64, error) {
	files, err := s.list()
	slices.SortFunc(files, func(a, b file) int { return b.info.ModTime().Compare(a.info.ModTime()) })
	var seen, kept int64
	for _, f := range files {
		unwanted := strings.HasSuffix(f.path, ".tmp") && time.Since(f.info.ModTime()) > abandonedAfter
		if f.isEntry() {
			seen += f.info.Size()
			unwanted = seen > limit
			if !unwanted {
				kept = seen
			}
		}
		if unwanted {
			err = cmp.Or(err, ignoreMissing(os.Remove(f.path)))
		}
	}
	return kept, err
}

// Clean removes everything that the store made.
func (s Store) Clean() error {
	files, err := s.list()
	for _, f := range slices.Backward(files) {
		if f.info.IsDir() {
			_ = os.Remove(f.path) // it stays if it holds someone else's file
		} else {
			err = errors.Join(err, ignoreMissing(os.Remove(f.path)))
		}
	}
	if info, statErr := os.Lstat(s.root); statErr == nil && info.IsDir() {
		_ = os.Remove(s.root) // likewise
	}
	return err
}
