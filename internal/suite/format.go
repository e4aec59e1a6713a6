package suite

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// A Format finds the tests in a folder. The plan package has the implementations, which also plan those tests.
// Files are named by their slash-separated paths in the suite. A test needs only its Path, and Made if it is no file.
type Format interface {
	// TestsInFolder returns the tests among the files of a folder. Subfolders are not its business.
	TestsInFolder(ctx context.Context, folder Folder, files []string) ([]Test, error)
	// TestsInFile returns the tests of a file that the command line names.
	TestsInFile(ctx context.Context, folder Folder, file string) ([]Test, error)
}

// A Folder is a place in which a [Format] looks for tests.
type Folder struct {
	Suite   *Suite
	Dir     *Dir
	Path    string // in the suite
	Options *Options

	python *pyconfig.Evaluator
}

// excludes reports whether the configuration leaves out a file or a subfolder.
func (f Folder) excludes(inSuite string) bool {
	return slices.Contains(f.Dir.Excludes, path.Base(inSuite)) || f.Suite.File.Excludes(inSuite)
}

// OneTestPerFile is the part of a [Format] for which each file with one of the folder's suffixes is a test.
type OneTestPerFile struct{}

// TestsInFolder implements [Format].
func (OneTestPerFile) TestsInFolder(_ context.Context, folder Folder, files []string) (tests []Test, _ error) {
	for _, file := range files {
		name := path.Base(file)
		hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
		hidden := strings.HasPrefix(name, ".")
		if slices.ContainsFunc(folder.Dir.Suffixes, hasSuffix) && !hidden && !folder.excludes(file) {
			tests = append(tests, Test{Path: file})
		}
	}
	return tests, nil
}

// TestsInFile implements [Format]. With standalone_tests, any file that is named is a test.
func (o OneTestPerFile) TestsInFile(ctx context.Context, folder Folder, file string) ([]Test, error) {
	if folder.Dir.Standalone {
		return []Test{{Path: file}}, nil
	}
	return o.TestsInFolder(ctx, folder, []string{file})
}
