// Package suite finds the suites and tests that paths name, and loads their configuration.
package suite

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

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
	// Home is the folder that marks the suite: a path below it names a test on the command line.
	Home    string
	Root    *Dir
	File    *config.File  // its e2elit.toml; empty if there is none
	Machine *sycl.Machine // nil unless it is a SYCL suite

	seed pyconfig.Seed   // the root configuration, until a local file needs it in Python
	dirs map[string]*Dir // by path in the suite
}

// A Dir is the configuration of a directory, and where it came from.
type Dir struct {
	*config.Dir
	Env []string // Environment as a list
	// The configuration's own entries, which go in front of a test's.
	Requires, UnsupportedOn, XFail []directives.Condition
	// SwitchedOffBy is the file that set Unsupported.
	SwitchedOffBy string

	handle pyconfig.Handle
}

// A Test is one test file.
type Test struct {
	Suite *Suite
	Dir   *Dir
	Path  string // slash-separated, below the suite's root
	Group string // its parallelism group, if any
}

// Name returns the test's full name.
func (t *Test) Name() string { return t.Suite.Name + " :: " + t.Path }

// Source returns the path of the test file.
func (t *Test) Source() string { return under(t.Suite.SourceRoot, t.Path) }

// WorkDir returns the directory that the test runs in.
func (t *Test) WorkDir() string { return filepath.Dir(under(t.Suite.ExecRoot, t.Path)) }

// TempBase returns the test's %t without its ".tmp".
func (t *Test) TempBase() string { return filepath.Join(t.WorkDir(), "Output", filepath.Base(t.Path)) }

func under(root, path string) string { return filepath.Join(root, filepath.FromSlash(path)) }

func join(dir, name string) string { return strings.TrimPrefix(dir+"/"+name, "/") }

// newDir parses the conditions of a configuration that file has just made out of parent's.
func newDir(loaded *config.Dir, parent *Dir, file string, handle pyconfig.Handle) (*Dir, error) {
	dir := &Dir{Dir: loaded, Env: loaded.Environment.List(), handle: handle}
	if parent == nil {
		parent = &Dir{}
	}
	if loaded.Unsupported {
		dir.SwitchedOffBy = cmp.Or(parent.SwitchedOffBy, file)
	}
	var err error
	if dir.Requires, err = conditions(directives.Requires, loaded.RequiredFeatures, parent.Requires, file); err != nil {
		return nil, err
	}
	if dir.UnsupportedOn, err = conditions(directives.Unsupported, loaded.UnsupportedFeatures, parent.UnsupportedOn, file); err != nil {
		return nil, err
	}
	dir.XFail, err = conditions(directives.XFail, loaded.XFailFeatures, parent.XFail, file)
	return dir, err
}

// conditions keeps the origin of each entry that was inherited.
func conditions(keyword string, texts []string, inherited []directives.Condition, file string) ([]directives.Condition, error) {
	list := make([]directives.Condition, len(texts))
	for i, text := range texts {
		origin := file
		if at := slices.IndexFunc(inherited, func(c directives.Condition) bool { return c.Text == text }); at >= 0 {
			origin = inherited[at].File
		}
		var err error
		if list[i], err = directives.NewCondition(keyword, text, origin, 0); err != nil {
			return nil, err
		}
	}
	return list, nil
}
