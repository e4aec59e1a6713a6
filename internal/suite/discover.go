package suite

import (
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

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/sycl"
)

// Options say how suites are loaded.
type Options struct {
	Settings pyconfig.Settings
	// SkipUnknownFormats leaves out, with a warning, the folders that would be refused.
	SkipUnknownFormats bool
	ExecRoot           string // replaces the suites' own
	// Machine describes the machine for a SYCL suite, by probing it or otherwise.
	Machine func(context.Context, sycl.Inputs) (*sycl.Machine, error)
	Log     *diag.Log
	Printed io.Writer      // gets what configuration files print
	Python  *pyconfig.Pool // may be nil
}

// ErrNoTests is for a command that needs some.
var ErrNoTests = errors.New("did not discover any tests for provided path(s)")

// Found is what some paths name.
type Found struct {
	Suites []*Suite
	Tests  []Test
	pyconfig.Shared
}

// Discover loads the suites that the paths belong to, and lists the tests at or below each path.
// A path that does not exist may be a glob.
func Discover(ctx context.Context, paths []string, options Options) (*Found, error) {
	if options.Settings.ConfigPrefix == "" {
		options.Settings.ConfigPrefix = "lit"
	}
	f := &finder{
		Options: options,
		python:  &pyconfig.Evaluator{Settings: options.Settings, Log: options.Log, Printed: options.Printed, Pool: options.Python},
		suites:  map[string]*Suite{},
	}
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
			f.Log.Warnf("input '%s' contained no tests", argument)
		}
	}
	if count := f.Log.Count(diag.Error); count > 0 {
		return nil, fmt.Errorf("%d error(s) in the configuration", count)
	}
	f.found.Shared = f.python.Shared
	f.found.Groups = map[string]int{}
	for _, s := range f.found.Suites {
		maps.Copy(f.found.Groups, s.File.Groups)
	}
	maps.Copy(f.found.Groups, f.python.Shared.Groups)
	return &f.found, nil
}

type finder struct {
	Options
	python    *pyconfig.Evaluator
	configMap map[string]string
	suites    map[string]*Suite // by their root file
	walking   []visit
	found     Found
}

func (f *finder) addArgument(ctx context.Context, argument string) error {
	matches := []string{argument}
	if _, err := os.Lstat(argument); err != nil && strings.ContainsAny(argument, "*?[{") {
		if globbed, _ := doublestar.FilepathGlob(argument, doublestar.WithNoFollow()); len(globbed) > 0 { // a bad glob names no tests
			matches = outermost(globbed)
		}
	}
	for _, match := range matches {
		s, inSuite, err := f.enclosingSuite(ctx, match)
		if err != nil {
			return err
		}
		if s == nil {
			f.Log.Warnf("unable to find test suite for '%s': neither it nor a folder above it has %s or %s.cfg.py; `e2elit init` makes one",
				match, config.FileName, f.Settings.ConfigPrefix)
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
			if match = filepath.Dir(match); matched[match] {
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
		if s, err = f.suiteAt(ctx, dir); s != nil || filepath.Dir(dir) == dir {
			break
		}
		dir, inSuite = filepath.Dir(dir), strings.TrimSuffix(filepath.Base(dir)+"/"+inSuite, "/")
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
	dir, err := f.dirAt(ctx, s, parentOf(inSuite))
	if dir == nil || !dir.Standalone && dir.Format.Kind != config.NoFormat && !isTest(s, dir, inSuite) {
		return err
	}
	return f.addTests(ctx, s, dir, []string{inSuite})
}

func parentOf(inSuite string) string { return inSuite[:max(0, strings.LastIndexByte(inSuite, '/'))] }

func isTest(s *Suite, dir *Dir, inSuite string) bool {
	name := path.Base(inSuite)
	return !strings.HasPrefix(name, ".") && !isExcluded(s, dir, inSuite) &&
		slices.ContainsFunc(dir.Suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func isExcluded(s *Suite, dir *Dir, inSuite string) bool {
	return slices.Contains(dir.Excludes, path.Base(inSuite)) || s.File.Excludes(inSuite)
}

func (f *finder) addTests(ctx context.Context, s *Suite, dir *Dir, paths []string) error {
	var groups []string
	if dir.GroupByTest && len(paths) > 0 {
		var err error
		if groups, err = f.python.Groups(ctx, dir.handle, s.Root.Dir, paths); err != nil {
			return err
		}
	}
	for i, inSuite := range paths {
		test := Test{Suite: s, Dir: dir, Path: inSuite, Group: dir.Group}
		if groups != nil {
			test.Group = groups[i]
		}
		f.found.Tests = append(f.found.Tests, test)
	}
	return nil
}
