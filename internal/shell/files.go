package shell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/e2elit/e2elit/internal/proc"
)

// absolute makes a path absolute as lit does: a relative one has its links resolved, as far as it exists.
func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	path := proc.Resolve(dir, name)
	if onWindows {
		return filepath.Clean(path) // resolving would undo a drive that shortens long paths
	}
	for existing := path; existing != ""; existing, _ = filepath.Split(trimSeparators(existing)) {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			return filepath.Join(resolved, path[len(existing):])
		}
	}
	return path
}

func trimSeparators(path string) string { return strings.TrimRightFunc(path, isSeparator) }

func isSeparator(r rune) bool { return r == '/' || r == filepath.Separator }

// fileOperands reads the arguments of mkdir or rm, and returns the letters of their options.
func (s *Shell) fileOperands(ctx context.Context, st *stage, letters string) (given string, paths []string, err error) {
	args, err := expand(ctx, s.dir, st.words[1:])
	if err != nil {
		return "", nil, err
	}
	options, paths, err := getopt(args, letters, "")
	if err != nil {
		return "", nil, usageErrorf("Unsupported: '%s':  %s", st.name(), err)
	}
	if len(paths) == 0 {
		return "", nil, usageErrorf("Error: '%s' is missing an operand", st.name())
	}
	for _, option := range options {
		given += option.name
	}
	return given, paths, nil
}

func mkdir(ctx context.Context, s *Shell, st *stage) (status int, err error) {
	options, names, err := s.fileOperands(ctx, st, "p")
	for _, name := range names {
		path := absolute(s.dir, name)
		if options != "" {
			if err := os.MkdirAll(path, 0o777); err != nil {
				return 0, err
			}
		} else if err := os.Mkdir(path, 0o777); isMachineFault(err) {
			return 0, err
		} else if err != nil && !isDir(path) {
			fmt.Fprintf(&st.stderr, "Error: 'mkdir' command failed, %s\n", pythonError(err, path))
			status = 1
		}
	}
	return status, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func rm(ctx context.Context, s *Shell, st *stage) (status int, err error) {
	options, names, err := s.fileOperands(ctx, st, "frR")
	force := strings.Contains(options, "f")
	recursive := strings.ContainsAny(options, "rR")
	for _, name := range names {
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		message, fault := remove(s.dir, name, force, recursive)
		if fault != nil {
			return 0, fault
		}
		if message != "" {
			fmt.Fprintln(&st.stderr, "Error:", message)
			status = 1
		}
	}
	return status, err
}

// remove deletes a file, link or directory, but never the target of a link. If it cannot, it returns a message,
// or an error if the machine is at fault.
func remove(dir, name string, force, recursive bool) (message string, fault error) {
	parent, base := filepath.Split(trimSeparators(name))
	if name != "" && slices.Contains([]string{"", ".", ".."}, base) {
		return "'rm' refuses to remove " + pythonQuote(name), nil
	}
	path := "" // an empty name, as from an empty substitution, is not the directory itself
	if name != "" {
		path = proc.Resolve(absolute(dir, parent), base)
	}
	info, err := os.Lstat(path)
	switch {
	case force && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)):
		return "", nil
	case err == nil && info.IsDir() && !recursive:
		return path + " is a directory", nil
	case err == nil:
		err = robustio.RemoveAll(path) // Windows keeps a program locked for a moment after its end
	}
	if isMachineFault(err) {
		return "", err
	}
	if err != nil {
		return "'rm' command failed, " + pythonError(err, failedPath(err)), nil
	}
	return "", nil
}
