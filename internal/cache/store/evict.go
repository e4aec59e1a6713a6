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
		folderOrEntry = `[0-9a-f]{2}/([0-9a-f]{64}(-\d\.entry|\.index))?`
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

func (f file) isIndex() bool { return strings.HasSuffix(f.path, ".index") }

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

// Usage returns the number of entries and the size in bytes of them and their indexes.
func (s Store) Usage() (entries int, size int64, err error) {
	files, err := s.list()
	for _, f := range files {
		if f.isEntry() {
			entries++
		}
		if f.isEntry() || f.isIndex() {
			size += f.info.Size()
		}
	}
	return entries, size, err
}

// indexShare is the part of the limit, one in so many bytes, that indexes may take.
const indexShare = 20

// Evict removes the oldest indexes and the least recently used entries until the rest fit in limit,
// and returns their size.
func (s Store) Evict(limit int64) (int64, error) {
	files, err := s.list()
	slices.SortFunc(files, func(a, b file) int { return b.info.ModTime().Compare(a.info.ModTime()) })
	indexBytes, oldIndexes := splitAt(files, file.isIndex, limit/indexShare)
	entryBytes, oldEntries := splitAt(files, file.isEntry, limit-indexBytes)
	_, abandoned := splitAt(files, file.isAbandoned, -1)
	for _, f := range slices.Concat(oldIndexes, oldEntries, abandoned) {
		err = cmp.Or(err, ignoreMissing(os.Remove(f.path)))
	}
	return indexBytes + entryBytes, err
}

func (f file) isAbandoned() bool {
	return strings.HasSuffix(f.path, ".tmp") && time.Since(f.info.ModTime()) > abandonedAfter
}

// splitAt returns the size of the first selected files that fit in limit, and the other selected files.
func splitAt(files []file, isSelected func(file) bool, limit int64) (kept int64, rest []file) {
	for _, f := range files {
		switch {
		case !isSelected(f):
		case rest == nil && kept+f.info.Size() <= limit:
			kept += f.info.Size()
		default:
			rest = append(rest, f)
		}
	}
	return kept, rest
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
