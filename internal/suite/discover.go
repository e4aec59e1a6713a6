package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/sycl"
)

// Options say how suites are loaded.
type Options struct {
	Params       map[string]string
	Path         []string // folders that go in front of the tests' PATH
	PassEnv      []string // further variables of this process that reach the tests
	ConfigPrefix string   // "lit" if empty
	ExecRoot     string   // replaces the suites' own
	Features     []string // available in every suite
	MaxRetries   *int
	// PercentT defines the substitution %T, which lit 22 removed.
	PercentT bool
	// SkipUnknownFormats leaves out, with a warning, the folders of GoogleTest and of custom formats.
	SkipUnknownFormats bool
	// OnlyText leaves out, with a note, the tests that are not text files with directives that e2elit can read.
	OnlyText bool
	// SuiteFormat has a SYCL suite's own format.py run its tests.
	SuiteFormat bool
	// AcrossMachines says that several machines share the run, and must all find the same tests.
	AcrossMachines bool
	// ListTimeout limits a program that lists its tests. It may be 0.
	ListTimeout time.Duration
	// BuiltinProfile keeps the lit.cfg.py of a SYCL suite from being evaluated.
	BuiltinProfile bool

	// Machine describes the machine for a SYCL suite, by probing it or otherwise.
	Machine func(context.Context, sycl.Inputs) (*sycl.Machine, error)
	// NewFormat returns the format that a configuration selects.
	NewFormat func(*config.Dir, *sycl.Machine) (Format, error)

	// LitConfig holds the further options that Python files can read from lit_config. Nothing else reads them here.
	LitConfig pyconfig.Settings
	Python    *pyconfig.Pool // may be nil
	Printed   io.Writer      // gets what configuration files print
	Log       *diag.Log
}

func (o Options) newEvaluator() *pyconfig.Evaluator {
	settings := o.LitConfig
	settings.Params = o.Params
	settings.Path = o.Path
	settings.PassEnv = o.PassEnv
	settings.ConfigPrefix = o.ConfigPrefix
	settings.MaxRetries = o.MaxRetries
	return &pyconfig.Evaluator{Settings: settings, Log: o.Log, Printed: o.Printed, Pool: o.Python}
}

// DefaultDir returns the configuration that a suite starts from.
func (o Options) DefaultDir() *config.Dir {
	dir := config.Default(o.Path, o.Features)
	dir.Environment.Inherit(o.PassEnv...)
	return dir
}

// ErrNoTests is for a command that needs some.
var ErrNoTests = errors.New("did not discover any tests for provided path(s)")

// Found holds the tests that some paths name, and their suites.
type Found struct {
	Suites []*Suite
	Tests  []Test
	// EmptyPaths has a message for each path that named no test. They have been logged as warnings.
	EmptyPaths []string
	// Shared holds what configurations have set for the whole run.
	Shared pyconfig.Shared
	// Python executes the tests of formats that need it. It is nil if there are none, and must be closed.
	Python *pyconfig.Workers
}

// Machines returns the machine of each SYCL suite.
func (f *Found) Machines() (machines []*sycl.Machine) {
	for _, s := range f.Suites {
		if s.Machine != nil {
			machines = append(machines, s.Machine)
		}
	}
	return machines
}

// Discover loads the suites that the paths belong to, and lists the tests at or below each path.
// A path that does not exist may be a glob.
func Discover(ctx context.Context, paths []string, options Options) (*Found, error) {
	options.ConfigPrefix = cmp.Or(options.ConfigPrefix, "lit")
	f := &finder{options: options, python: options.newEvaluator(), suites: map[string]*Suite{}}
	defer f.python.Close()
	var err error
	if f.configMap, err = f.python.ConfigMap(ctx); err != nil {
		return nil, err
	}
	for _, argument := range paths {
		before := len(f.found.Tests)
		if err := f.addArgument(ctx, argument); err != nil {
			return nil, err
		}
		if len(f.found.Tests) == before {
			message := fmt.Sprintf("input '%s' contained no tests", argument)
			f.options.Log.Warnf("%s", message)
			f.found.EmptyPaths = append(f.found.EmptyPaths, message)
		}
	}
	if count := f.options.Log.Count(diag.Error); count > 0 {
		return nil, fmt.Errorf("%d error(s) in the configuration", count)
	}
	f.found.Shared = f.python.Shared
	f.found.Shared.Groups = map[string]int{}
	for _, s := range f.found.Suites {
		maps.Copy(f.found.Shared.Groups, s.File.Groups)
	}
	maps.Copy(f.found.Shared.Groups, f.python.Shared.Groups)
	f.found.Python = f.python.TakeWorkers()
	return &f.found, nil
}

type finder struct {
	options   Options
	python    *pyconfig.Evaluator
	configMap map[string]string
	suites    map[string]*Suite // by their root file
	walking   []visit           // the folders that the walk is inside of
	found     Found
}

func (f *finder) addArgument(ctx context.Context, argument string) error {
	matches := []string{argument}
	if _, err := os.Lstat(argument); err != nil && strings.ContainsAny(argument, "*?[{") {
		globbed, _ := doublestar.FilepathGlob(argument, doublestar.WithNoFollow()) // a bad glob names no tests
		if len(globbed) > 0 {
			matches = outermost(globbed)
		}
	}
	for _, match := range matches {
		s, inSuite, err := f.enclosingSuite(ctx, match)
		if err != nil {
			return err
		}
		if s == nil {
			f.options.Log.Warnf("unable to find test suite for '%s': "+
				"neither it nor a folder above it has %s or %s.cfg.py; `e2elit init` makes one",
				match, config.FileName, f.options.ConfigPrefix)
		} else if err := f.addPath(ctx, s, inSuite); err != nil {
			return err
		}
	}
	return nil
}

// outermost drops the matches that lie in another, whose tests would otherwise run twice.
func outermost(matches []string) []string {
	matched := map[string]bool{}
	for _, match := range matches {
		matched[filepath.Clean(match)] = true
	}
	return slices.DeleteFunc(matches, func(match string) bool {
		for match = filepath.Clean(match); filepath.Dir(match) != match; {
			match = filepath.Dir(match)
			if matched[match] {
				return true
			}
		}
		return false
	})
}

// enclosingSuite walks up from a path, which need not exist, to the nearest folder that marks a suite.
func (f *finder) enclosingSuite(ctx context.Context, start string) (s *Suite, inSuite string, err error) {
	dir, err := filepath.Abs(start)
	for err == nil {
		s, err = f.suiteAt(ctx, dir)
		if s != nil || filepath.Dir(dir) == dir {
			break
		}
		inSuite = path.Join(filepath.Base(dir), inSuite)
		dir = filepath.Dir(dir)
	}
	return s, inSuite, err
}

func (f *finder) addPath(ctx context.Context, s *Suite, inSuite string) error {
	info, err := os.Stat(under(s.SourceRoot, inSuite))
	switch {
	case errors.Is(err, fs.ErrPermission):
		return err
	case err != nil:
		return nil
	case info.IsDir():
		return f.walk(ctx, s, inSuite, info)
	}
	folder, err := f.folderAt(ctx, s, parentOf(inSuite))
	if folder.Dir == nil {
		return err
	}
	tests, err := folder.Dir.Format.TestsInFile(ctx, folder, inSuite)
	if err != nil {
		return err
	}
	return f.addTests(ctx, folder, tests)
}

func parentOf(inSuite string) string { return inSuite[:max(0, strings.LastIndexByte(inSuite, '/'))] }

func (f *finder) addTests(ctx context.Context, folder Folder, tests []Test) error {
	s, dir := folder.Suite, folder.Dir
	var groups []string
	hasGroups := len(tests) == 0 || tests[0].Made != nil && tests[0].Made.HasGroup
	if dir.GroupByTest && !hasGroups {
		paths := make([]string, len(tests))
		for i := range tests {
			paths[i] = tests[i].Path
		}
		var err error
		if groups, err = f.python.Groups(ctx, dir.handle, s.Root.Dir, paths); err != nil {
			return err
		}
	}
	for i, test := range tests {
		test.Suite, test.Dir = s, dir
		if groups != nil {
			test.Group = groups[i]
		} else if !hasGroups {
			test.Group = dir.Group
		}
		f.found.Tests = append(f.found.Tests, test)
	}
	return nil
}
