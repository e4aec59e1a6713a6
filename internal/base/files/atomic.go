// Package files holds the file operations that many packages share.
package files

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// WriteAtomic calls fill with a temporary file beside path, then renames that file to path.
func WriteAtomic(path string, fill func(io.Writer) error) error { return write(path, nil, fill) }

// ReplaceAtomic gives an existing file new contents. It keeps the permissions, and a symbolic link stays one.
func ReplaceAtomic(path string, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	return write(target, info, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// write takes the permissions from original, unless that is nil.
func write(path string, original os.FileInfo, fill func(io.Writer) error) error {
	name := filepath.Join(filepath.Dir(path), ".e2elit-"+rand.Text()+".tmp")
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return withTargetPath(err, name, path)
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if original != nil {
		err = file.Chmod(original.Mode())
	}
	if err == nil {
		err = fill(buffered)
	}
	if err == nil {
		err = buffered.Flush()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = robustio.Rename(name, path) // Windows refuses while a reader or a virus scanner has either file open
	}
	if err != nil {
		_ = os.Remove(name) // the first error is the one to report
	}
	return withTargetPath(err, name, path)
}

// withTargetPath replaces the temporary file in an error by the file that the user asked for.
func withTargetPath(err error, temporary, path string) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok && pathErr.Path == temporary {
		return &os.PathError{Op: "write", Path: path, Err: pathErr.Err}
	}
	return err
}
