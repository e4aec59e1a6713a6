package testrun

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/runner"
)

// readQuarantine reads a list of full names, paths in the suite and globs of those. A # begins a comment.
// It returns nil if path is empty.
func readQuarantine(path string) (func(runner.Test) bool, error) {
	if path == "" {
		return nil, nil
	}
	data, err := files.ReadText(path)
	if err != nil {
		return nil, err
	}
	names := features.NewSet()
	var globs []string
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t", " "), " #")
		line = strings.TrimSpace(line)
		if strings.ContainsAny(line, "*?") {
			globs = append(globs, line)
		}
		names.Add(line)
	}
	isListed := func(name string) bool {
		matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }
		return names.Has(name) || slices.ContainsFunc(globs, matches)
	}
	return func(test runner.Test) bool {
		withoutVariant := runner.Test{Suite: test.Suite, Path: test.Path}
		withoutSuite := strings.TrimPrefix(test.Name(), test.Suite+" :: ")
		return slices.ContainsFunc([]string{test.Name(), withoutVariant.Name(), test.Path, withoutSuite}, isListed)
	}, nil
}
