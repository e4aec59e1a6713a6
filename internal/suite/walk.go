package suite

import (
	"context"
	"io/fs"
	"os"
	"slices"
)

var neverEntered = []string{"Output", ".svn", ".git"}

// A visit is a directory that the walk is inside of. Two suites may share their sources.
type visit struct {
	suite *Suite
	dir   fs.FileInfo
}

// walk adds the tests in and below a directory of a suite.
func (f *finder) walk(ctx context.Context, s *Suite, inSuite string, info fs.FileInfo) error {
	source := under(s.SourceRoot, inSuite)
	isThisFolder := func(outer visit) bool { return outer.suite == s && os.SameFile(outer.dir, info) }
	if slices.ContainsFunc(f.walking, isThisFolder) {
		f.options.Log.Warnf("%s leads back to a folder above it, and is skipped", source)
		return nil
	}
	f.walking = append(f.walking, visit{s, info})
	defer func() { f.walking = f.walking[:len(f.walking)-1] }()

	folder, err := f.folderAt(ctx, s, inSuite)
	dir := folder.Dir
	if dir == nil {
		return err
	}
	if dir.Standalone {
		if len(dir.Suffixes)+len(dir.Excludes) > 0 {
			f.options.Log.Warnf("standalone_tests is set for %s, so its suffixes and excludes have no effect", source)
		}
		return nil
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	var files, subfolders []string
	for _, entry := range entries {
		switch child := join(inSuite, entry.Name()); {
		case !isDir(s, child, entry):
			files = append(files, child)
		case !slices.Contains(neverEntered, entry.Name()) && !folder.excludes(child):
			subfolders = append(subfolders, child)
		}
	}
	tests, err := dir.Format.TestsInFolder(ctx, folder, files)
	if err != nil {
		return err
	}
	if err := f.addTests(ctx, folder, tests); err != nil {
		return err
	}
	for _, subfolder := range subfolders {
		if err := f.enter(ctx, s, subfolder); err != nil {
			return err
		}
	}
	return nil
}

func isDir(s *Suite, inSuite string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(under(s.SourceRoot, inSuite))
	return err == nil && info.IsDir()
}

// enter goes into a subdirectory, which may be a suite of its own.
func (f *finder) enter(ctx context.Context, s *Suite, inSuite string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	nested, err := f.suiteAt(ctx, under(s.ExecRoot, inSuite))
	if nested == nil && err == nil && s.ExecRoot != s.SourceRoot {
		nested, err = f.suiteAt(ctx, under(s.SourceRoot, inSuite))
	}
	switch {
	case err != nil || nested == s:
		return err
	case nested == nil:
		return f.addPath(ctx, s, inSuite)
	}
	before := len(f.found.Tests)
	err = f.addPath(ctx, nested, "")
	if err == nil && len(f.found.Tests) == before {
		f.options.Log.Warnf("test suite '%s' contained no tests", nested.Name)
	}
	return err
}
