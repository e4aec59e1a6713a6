package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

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

// WriteFile replaces a file whole or not at all, and writes straight into anything else.
func WriteFile(ctx context.Context, path string, write func(io.Writer) error) error {
	file, err := regularTarget(path)
	if err != nil {
		return err
	}
	if file != "" {
		return files.WriteAtomic(file, write)
	}
	stream, err := openStream(ctx, path)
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

func isStream(path string) bool {
	file, err := regularTarget(path)
	return err == nil && file == ""
}

// startsWith reports whether the first bytes of a regular file match. It is false if the file cannot be read.
func startsWith(path string, start *regexp.Regexp) bool {
	if isStream(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	head := make([]byte, 1024)
	size, _ := io.ReadFull(files.DecodeText(file), head) // the file may be shorter
	return start.Match(head[:size])
}

var shardStart = regexp.MustCompile(`"run": \{.*"shard":\{`)

// IsShard reports whether a file is the JSON report of one shard.
func IsShard(path string) bool { return startsWith(path, shardStart) }

// IsJSON reports whether a file is a JSON report or an event file.
func IsJSON(path string) bool {
	return startsWith(path, litJSONStart) || startsWith(path, journalStart)
}

// removeIfStartsWith removes the regular file that path leads to, if its first bytes match.
func removeIfStartsWith(path string, start *regexp.Regexp) error {
	target, err := regularTarget(path)
	if err != nil || !startsWith(path, start) { // CheckWritable reports a bad path
		return nil
	}
	// A folder that cannot be written may still hold a file that can.
	if err := os.Remove(target); err != nil && !errors.Is(err, fs.ErrNotExist) && os.Truncate(target, 0) != nil {
		return fmt.Errorf("cannot remove the report of an earlier run: %w", err)
	}
	return nil
}

func ownStream(target fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, target) {
			return stream
		}
	}
	return nil
}
