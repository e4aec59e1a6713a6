package testrun

import (
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/runner"
)

// readQuarantine reads a list of full names, paths in the suite and globs of those. A # begins a comment.
func readQuarantine(path string) (func(runner.Test) bool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	names := features.NewSet()
	var globs []string
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t", " "), " #")
		if line = strings.TrimSpace(line); strings.ContainsAny(line, "*?") {
			globs = append(globs, line)
		}
		names.Add(line)
	}
	return func(test runner.Test) bool {
		whole := runner.Test{Suite: test.Suite, Path: test.Path}
		spellings := []string{test.Name(), whole.Name(), test.Path, strings.TrimPrefix(test.Name(), test.Suite+" :: ")}
		return slices.ContainsFunc(spellings, func(name string) bool {
			return names.Has(name) || slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
		})
	}, nil
}
