// Package suite finds the suites and tests that paths name, and loads their configuration.
package suite

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/sycl"
)

// A Suite is a tree of tests under one root configuration.
type Suite struct {
	Name       string
	SourceRoot string
	ExecRoot   string
	// Home is the folder of the root configuration file. On the command line, a path below it names a test.
	Home    string
	Root    *Dir
	File    *config.File  // its e2elit.toml; empty if there is none
	Machine *sycl.Machine // nil unless it is a SYCL suite

	// The root configuration at two earlier stages, for Origin.
	defaults, beforeProfile *config.Dir

	seed pyconfig.Seed   // the root configuration, which is sent to Python if a local file needs it
	dirs map[string]*Dir // by path in the suite
}

// IsWithin reports whether one of the paths of a command line names the whole suite.
func (s *Suite) IsWithin(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		inside, err := filepath.Rel(files.RealPath(path), s.Home)
		return err == nil && filepath.IsLocal(inside)
	})
}

// A Dir is the configuration of a directory, and where it came from.
type Dir struct {
	*config.Dir
	Format Format
	// Python is set once the tests of a format that needs Python have been looked for.
	Python *pyconfig.Format
	// Unavailable says why those tests cannot run here. A run that selects one ends with this error.
	Unavailable error

	Env []string // Environment as a list
	// The configuration's own entries, which go in front of a test's.
	Requires, UnsupportedOn, XFail []directives.Condition
	// SwitchedOffBy is the file that set Unsupported.
	SwitchedOffBy string
	// ChecksForSeveralGPUs says that the code of a local configuration depends on whether there are several GPUs.
	ChecksForSeveralGPUs bool
	// PercentT says that the substitution %T is defined.
	PercentT bool

	handle pyconfig.Handle
	file   string // the one that made this configuration
	parent *Dir   // the configuration that file started from; nil for the root
}

// A Test is one test file, or something that a format has made.
type Test struct {
	Suite *Suite
	Dir   *Dir
	Path  string // slash-separated, below the suite's root
	Group string // its parallelism group, if any
	Made  *Made  // nil if Path names the test's file
}

// Made describes a test whose name is not that of a file, such as a shard of a GoogleTest program.
type Made struct {
	File     string
	From     string // the file or folder in the suite in which it was found
	HasGroup bool   // the format has set the test's group
	Detail   any    // for the format
}

// IsGuessed reports whether the test is only a file in a folder whose format could not be asked for its tests.
func (t *Test) IsGuessed() bool { return t.Dir.Unavailable != nil && t.Dir.Python.FindsOwnTests }

// Name returns the test's full name.
func (t *Test) Name() string { return t.Suite.Name + " :: " + t.Path }

// Source returns the path of the test file.
func (t *Test) Source() string {
	if t.Made != nil {
		return t.Made.File
	}
	return under(t.Suite.SourceRoot, t.Path)
}

// WorkDir returns the directory that the test runs in.
func (t *Test) WorkDir() string { return filepath.Dir(under(t.Suite.ExecRoot, t.Path)) }

// TempBase returns the test's %t without its ".tmp".
func (t *Test) TempBase() string {
	return filepath.Join(t.WorkDir(), "Output", filepath.Base(t.Path))
}

func under(root, path string) string { return filepath.Join(root, filepath.FromSlash(path)) }

func join(dir, name string) string { return strings.TrimPrefix(dir+"/"+name, "/") }
