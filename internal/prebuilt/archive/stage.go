package archive

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const stagePrefix = ".e2elit-unpack-"

// A Staged holds unpacked files in a temporary folder of the root, where no test can see them. It must be closed.
type Staged struct {
	root, dir string
	wanted    []*tar.Header     // in the order of the stream
	files     map[string]string // where each regular file is for now
}

// Stage unpacks the named files into a private folder of root, and verifies the whole archive.
// No process may be started meanwhile: it would inherit an open program, which then cannot be run (ETXTBSY).
func (r *Reader) Stage(ctx context.Context, root string, names []string) (*Staged, error) {
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	removeAbandoned(root)
	dir, err := os.MkdirTemp(root, stagePrefix)
	if err != nil {
		return nil, err
	}
	s := &Staged{root: root, dir: dir, files: map[string]string{}}
	if err := s.unpack(ctx, r, names); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close removes whatever has not been installed.
func (s *Staged) Close() error { return os.RemoveAll(s.dir) }

// removeAbandoned removes the folders of runs that were killed. A recent folder may belong to another shard.
func removeAbandoned(root string) {
	entries, _ := os.ReadDir(root) // a failure here only wastes space
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagePrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
}

// unpack reads the whole archive. It unpacks the named files, and those that they are copies of or links to.
func (s *Staged) unpack(ctx context.Context, r *Reader, names []string) error {
	wanted, needed := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		wanted[name] = true
		for ; name != "" && !needed[name]; name = r.index.original(name) {
			needed[name] = true
		}
	}
	buffer := make([]byte, bufferSize)
	for ctx.Err() == nil {
		h, err := r.next()
		if h == nil {
			return err
		}
		if wanted[h.Name] {
			s.wanted = append(s.wanted, h)
		}
		if needed[h.Name] && (h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeLink) {
			if err := s.add(ctx, r, h, buffer); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

func (s *Staged) add(ctx context.Context, r *Reader, h *tar.Header, buffer []byte) error {
	staged := filepath.Join(s.dir, strconv.Itoa(len(s.files)))
	s.files[h.Name] = staged
	if h.Typeflag == tar.TypeLink && r.index.HardLinks[h.Name] != "" {
		return os.Link(s.files[h.Linkname], staged)
	}
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if h.Typeflag == tar.TypeLink {
		err = copyFrom(file, s.files[h.Linkname]) // not a link, because a test may rewrite its copy
	} else {
		err = r.copyContents(ctx, file, buffer)
	}
	chmodErr := file.Chmod(fs.FileMode(h.Mode).Perm())
	closeErr := file.Close()
	return errors.Join(err, chmodErr, closeErr, os.Chtimes(staged, time.Time{}, h.ModTime))
}

// copyContents writes the contents of the current entry to file.
func (r *Reader) copyContents(ctx context.Context, file *os.File, buffer []byte) error {
	writer := struct{ io.Writer }{file} // hides ReadFrom, which would bypass the buffer
	if _, err := io.CopyBuffer(writer, cancellableReader{ctx, r.stream}, buffer); err != nil {
		return damaged(err)
	}
	return nil
}

func copyFrom(to *os.File, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, file)
	return errors.Join(err, file.Close())
}
