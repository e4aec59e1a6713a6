package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/e2elit/e2elit/internal/base/files"
)

// CheckWritable returns an error if no report can be written to path. It creates no file.
// A pipe or a device is not opened, because its reader would take that for an empty report.
func CheckWritable(path string) error {
	errProbe := errors.New("only checking")
	file, err := regularTarget(path)
	if err == nil && file != "" {
		err = files.WriteAtomic(file, func(io.Writer) error { return errProbe })
	}
	if err == nil || errors.Is(err, errProbe) {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: %w; create its directory first", path, err)
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// writeFile replaces a file whole or not at all, and writes straight into anything else.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := regularTarget(path)
	if err != nil {
		return err
	}
	if file != "" {
		return files.WriteAtomic(file, write)
	}
	stream, err := openStream(path)
	if err != nil {
		return err
	}
	return errors.Join(write(stream), stream.Close())
}

// regularTarget returns the file that path leads to through any links, which
// need not exist yet. It returns "" for a pipe, a device or our own output.
func regularTarget(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case info.IsDir():
		return "", &fs.PathError{Op: "write", Path: path, Err: errors.New("it is a directory")}
	case !info.Mode().IsRegular() || ownStream(info) != nil:
		return "", nil
	}
	for { // Stat has refused a loop of links
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(next) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			next = filepath.Join(dir, next)
		}
		path = next
	}
}

// openStream opens path to be written from its start. Our own output is
// continued instead: /dev/stdout may be the file that holds the console's text.
func openStream(path string) (io.WriteCloser, error) {
	if info, err := os.Stat(path); err == nil {
		if own := ownStream(info); own != nil {
			return nopCloser{own}, nil
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
}

func ownStream(target fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, target) {
			return stream
		}
	}
	return nil
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }
