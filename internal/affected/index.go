// Package affected finds the tests whose verdict a change to some files may alter. It errs on the side of
// running a test. docs/reference/choosing.md lists its rules.
package affected

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// An Index holds what each test is known to depend on. It stays usable after its workspace is closed.
type Index struct {
	suites      []*suiteIndex
	tests       []*testIndex
	sources     map[string]bool // those of the tests
	paths       resolver
	knownPaths  func() map[string]bool
	folders     func() map[string]bool
	named       sync.Map // a path as a command has it, to its namedPath
	found       sync.Map // PATH and a program's name, to where that is
	searchPaths sync.Map // a suite and the values of two variables, to their *searchPaths
}

type suiteIndex struct {
	*suite.Suite
	record    *record
	history   history.Times
	support   []string // the files below the source root that are not tests
	folders   []string // all below the source root
	toolchain []string // the folders of the programs and libraries that a SYCL suite tests
}

type testIndex struct {
	test   *suite.Test
	suite  *suiteIndex
	source []string // its forms
	// executes is false if the verdict follows from the directives and the configuration alone.
	executes    bool
	named       []namedPath
	searchPaths *searchPaths // set if it executes
	compiled    *compiled    // nil if it compiles nothing, or if unknown is set
	// unknown says why e2elit cannot tell what the test reads.
	unknown string
	hasRun  bool
	// readsSources says that a program which the cache does not follow is given C++ code, and may include more.
	readsSources bool
}

// A namedPath is a file or folder that a command names.
type namedPath struct {
	forms    []string
	isFolder bool
	isScript bool
	by       namer
}

// A namer is what names a path.
type namer int

const (
	byCommand namer = iota
	byCompile
	byVariable
)

// NewIndex plans all tests, and reads what earlier runs have recorded.
func NewIndex(found *suite.Found, planner *plan.Planner) *Index {
	x := &Index{tests: make([]*testIndex, len(found.Tests)), sources: map[string]bool{}}
	x.knownPaths = sync.OnceValue(x.findKnownPaths)
	x.folders = sync.OnceValue(x.findFolders)
	suites := map[*suite.Suite]*suiteIndex{}
	for _, s := range found.Suites {
		suites[s] = &suiteIndex{
			Suite: s, record: readRecord(s.ExecRoot), history: history.Read(s.ExecRoot, s.SourceRoot),
			toolchain: toolchainFolders(s),
		}
		x.suites = append(x.suites, suites[s])
	}
	inParallel(len(found.Tests), func(i int) {
		test := &found.Tests[i]
		x.tests[i] = x.newTestIndex(test, suites[test.Suite], planner.Plans(test))
	})
	for _, t := range x.tests {
		for _, form := range t.source {
			x.sources[form] = true
		}
	}
	for _, s := range x.suites {
		x.listFiles(s)
	}
	return x
}

func inParallel(count int, work func(i int)) {
	var workers sync.WaitGroup
	for first, step := 0, hostinfo.CPUs(); first < step; first++ {
		workers.Go(func() {
			for i := first; i < count; i += step {
				work(i)
			}
		})
	}
	workers.Wait()
}

func (x *Index) listFiles(s *suiteIndex) {
	_ = filepath.WalkDir(s.SourceRoot, func(path string, entry fs.DirEntry, err error) error {
		switch isIgnored := path != s.SourceRoot && (x.IsOutput(path) || filepath.Base(path) == ".git"); {
		case err != nil: // what cannot be listed is still found by the other rules
		case isIgnored && entry.IsDir():
			return filepath.SkipDir
		case entry.IsDir():
			s.folders = append(s.folders, path)
		case !isIgnored && !x.sources[path]:
			s.support = append(s.support, path)
		}
		return nil
	})
}

// IsOutput reports whether running tests is what writes a file.
func (x *Index) IsOutput(path string) bool {
	const separator = string(filepath.Separator)
	name := filepath.Base(path)
	if strings.HasPrefix(name, ".e2elit-") || strings.HasPrefix(name, ".lit_test_times") ||
		strings.Contains(path+separator, separator+"__pycache__"+separator) {
		return true
	}
	return slices.ContainsFunc(x.suites, func(s *suiteIndex) bool {
		return isWithin(path, s.ExecRoot) &&
			strings.Contains(path[len(s.ExecRoot):]+separator, separator+"Output"+separator)
	})
}

func (x *Index) newTestIndex(test *suite.Test, s *suiteIndex, plans []*plan.Plan) *testIndex {
	t := &testIndex{test: test, suite: s}
	t.source, _ = x.paths.forms(test.Source())
	wasBuiltEarlier := false
	for _, p := range plans {
		if p.Verdict != "" && !p.Verdict.Executed() { // the latter are those of --no-execute
			continue
		}
		t.executes = true
		t.searchPaths = x.searchPathsOf(s, p)
		wasBuiltEarlier = p.HasBuildLines && s.Machine != nil && s.Machine.Mode == sycl.RunOnly
		if p.Verdict != "" || p.Interpreter == runner.Executable || p.Interpreter == runner.Delegated {
			t.unknown = "e2elit cannot see what it reads"
		}
		for _, step := range p.Steps {
			x.addStep(t, p, step)
		}
		x.addVariables(t, p)
	}
	digest := DigestOfCompiles(plans)
	recorded, isRecorded := s.record.Tests[test.Path]
	_, t.hasRun = s.history[test.Path]
	switch {
	case !t.executes || t.unknown != "":
	case digest == "" && !wasBuiltEarlier && !t.hasRun:
		t.unknown = "it has never run here"
	case digest == "" && !wasBuiltEarlier:
	case !isRecorded:
		t.unknown = "the inputs of its compiles were never recorded"
	case recorded.Commands != digest && !wasBuiltEarlier:
		t.unknown = "the inputs of its compiles were recorded for other commands"
	default:
		t.compiled = &recorded
	}
	return t
}

func (x *Index) addStep(t *testIndex, p *plan.Plan, step runner.Step) {
	by := byCommand
	if step.Compiles {
		by = byCompile
	}
	commands, err := shell.Split(step.Command)
	if err != nil { // as a line for the external shell may be
		commands = []shell.Command{{Words: []shell.Word{{Text: step.Command}}}}
	}
	for _, command := range commands {
		words := shell.Texts(command.Words)
		program := shell.ProgramOf(words)
		for _, redirect := range command.Redirects {
			words = append(words, redirect.Target.Text)
		}
		words = append(words, x.lookUp(program, p))
		isCheck := strings.HasPrefix(filepath.Base(program), "FileCheck")
		for _, word := range words {
			for _, path := range pathsIn(word) {
				t.readsSources = t.readsSources || IsSource(path) && !step.Compiles && !isCheck
				x.addPath(t, proc.Resolve(p.Dir, path), by)
			}
		}
	}
}

// lookUp returns where a test finds a program on its PATH, or "".
func (x *Index) lookUp(program string, p *plan.Plan) string {
	if program == "" || filepath.Base(program) != program {
		return ""
	}
	pathList, _ := environ.Lookup(p.Env, "PATH")
	key := [2]string{pathList, program}
	path, known := x.found.Load(key)
	if !known {
		found, _ := proc.LookPath(program, pathList, p.Dir)
		path, _ = x.found.LoadOrStore(key, found)
	}
	return path.(string)
}

// addVariables takes the values that lead into the suite. Others, such as HOME, would cover too much.
func (x *Index) addVariables(t *testIndex, p *plan.Plan) {
	for _, variable := range p.Env {
		if strings.Contains(variable, t.suite.SourceRoot) {
			for _, path := range pathsIn(variable) {
				if isWithin(path, t.suite.SourceRoot) {
					x.addPath(t, path, byVariable)
				}
			}
		}
	}
}

func (x *Index) addPath(t *testIndex, path string, by namer) {
	if x.IsOutput(path) || filepath.Dir(path) == path {
		return
	}
	cached, known := x.named.Load(path)
	if !known {
		forms, state := x.paths.forms(path)
		named := namedPath{forms: forms, isFolder: state != nil && state.IsDir()}
		named.isScript = state != nil && !named.isFolder && isWithin(forms[0], t.suite.SourceRoot) &&
			(isScript(path) || state.Mode()&0o111 != 0 && !IsSource(path))
		cached, _ = x.named.LoadOrStore(path, named)
	}
	named := cached.(namedPath)
	named.by = by
	t.named = append(t.named, named)
}

func toolchainFolders(s *suite.Suite) (folders []string) {
	if s.Machine == nil {
		return nil
	}
	for _, name := range []string{"dpcpp_bin_dir", "sycl_libs_dir"} {
		if dir := s.Machine.Values[name]; dir != "" && !isWithin(s.SourceRoot, files.RealPath(dir)) {
			folders = append(folders, files.RealPath(dir))
		}
	}
	return folders
}
