package affected

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/git"
	"github.com/e2elit/e2elit/internal/suite"
)

// Changes are the values of --affected-by and --affected-since.
type Changes struct {
	Paths []string // a folder stands for all its files
	Refs  []string
}

// AreGiven reports whether either option was used.
func (c Changes) AreGiven() bool { return len(c.Paths)+len(c.Refs) > 0 }

// Files returns the absolute paths of the files that have changed.
func (c Changes) Files(ctx context.Context, suites []*suite.Suite, log *diag.Log) (changed []string, err error) {
	for _, path := range c.Paths {
		if path == "" {
			return nil, errors.New("--affected-by needs the path of a file, but its value is empty")
		}
		if _, err := os.Lstat(path); err != nil {
			log.Warnf("--affected-by: %s does not exist, so it is taken for a file that was deleted", path)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		changed = append(changed, WithContents(path)...)
	}
	for _, ref := range c.Refs {
		for _, s := range suites {
			paths, err := git.ChangedSince(ctx, s.SourceRoot, ref)
			if err != nil {
				return nil, fmt.Errorf("--affected-since: %w", err)
			}
			for _, path := range paths { // a submodule is listed as one folder
				changed = append(changed, WithContents(path)...)
			}
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed), nil
}

// WithContents returns a file's own path, or the paths of all files in a folder.
func WithContents(path string) (paths []string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}
	}
	// The separator at the end has a link to a folder followed.
	_ = filepath.WalkDir(path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
