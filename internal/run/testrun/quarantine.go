package testrun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/workspace"
	"github.com/e2elit/e2elit/runner"
)

// A quarantine is the list of --quarantine: full names, paths in the suite, and globs of those.
type quarantine struct {
	entries []report.QuarantineEntry
	names   features.Set
	globs   []string
}

// readQuarantine reads one entry a line. A # begins a comment. The list is empty if path is.
func readQuarantine(path string) (*quarantine, error) {
	q := &quarantine{names: features.NewSet()}
	if path == "" {
		return q, nil
	}
	data, err := files.ReadText(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(files.UnixLineEnds(string(data)), "\n") {
		line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t", " "), " #")
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if isGlob(line) {
			q.globs = append(q.globs, line)
		} else {
			q.names.Add(line)
			line = strings.ReplaceAll(line, `\`, "/") // a path as Windows writes it
		}
		q.names.Add(line)
		q.entries = append(q.entries, report.QuarantineEntry{Text: line, File: path, Line: i + 1})
	}
	return q, nil
}

func isGlob(entry string) bool { return strings.ContainsAny(entry, "*?") }

// spellings returns the names by which an entry can refer to a test.
func spellings(test runner.Test) []string {
	withoutVariant := runner.Test{Suite: test.Suite, Path: test.Path}
	withoutSuite := strings.TrimPrefix(test.Name(), test.Suite+" :: ")
	return []string{test.Name(), withoutVariant.Name(), test.Path, withoutSuite}
}

func (q *quarantine) contains(test runner.Test) bool {
	return len(q.entries) > 0 && slices.ContainsFunc(spellings(test), func(name string) bool {
		matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }
		return q.names.Has(name) || slices.ContainsFunc(q.globs, matches)
	})
}

// entriesFor returns the entries that match one of a test's names.
func (q *quarantine) entriesFor(aliases []runner.Test) []report.QuarantineEntry {
	names := features.NewSet()
	for _, alias := range aliases {
		names.Add(spellings(alias)...)
	}
	return slices.DeleteFunc(slices.Clone(q.entries), func(entry report.QuarantineEntry) bool {
		return !matchesAny(entry.Text, names)
	})
}

// maxUnmatchedShown keeps a wrong file from filling the console.
const maxUnmatchedShown = 5

// warnOfUnmatched names the entries that match no discovered test, before any filter or shard.
// It says nothing if only a part of a suite was discovered, nor of an entry that names another suite.
func (q *quarantine) warnOfUnmatched(w *workspace.Workspace, options *Options) {
	if len(q.entries) == 0 {
		return
	}
	suites := features.NewSet()
	for _, s := range w.Found.Suites {
		if !s.IsWithin(options.Paths) {
			return
		}
		suites.Add(s.Name)
	}
	known := features.NewSet()
	for i := range w.Found.Tests {
		test := &w.Found.Tests[i]
		for _, result := range w.Planner.Tests(test) {
			for _, alias := range plan.Aliases(test, result) {
				known.Add(spellings(alias)...)
			}
		}
		for _, listed := range plan.ListedCases(test) {
			known.Add(spellings(listed)...)
		}
	}
	var unmatched []string
	for _, entry := range q.entries {
		suiteName, _, isFullName := strings.Cut(entry.Text, " :: ")
		ofOtherSuite := isFullName && !matchesAny(suiteName, suites)
		// This machine may lack the entry's device, so it is enough that the test exists.
		withoutDevice := deviceSuffix.ReplaceAllString(entry.Text, "")
		isMatched := matchesAny(entry.Text, known) || !isGlob(entry.Text) && known.Has(withoutDevice)
		if !ofOtherSuite && !isMatched {
			unmatched = append(unmatched, fmt.Sprintf("%s:%d: %.200q", entry.File, entry.Line, entry.Text))
		}
	}
	shown := unmatched[:min(len(unmatched), maxUnmatchedShown)]
	for _, entry := range shown {
		options.log().Warnf("--quarantine: %s matches no test; correct the entry or remove it", entry)
	}
	if more := len(unmatched) - len(shown); more > 0 {
		options.log().Warnf("--quarantine: %d more entries match no test", more)
	}
}

var deviceSuffix = regexp.MustCompile(` \[[^\]]*\]$`)

// matchesAny reports whether an entry is one of the names, or a glob that matches one.
func matchesAny(entry string, names features.Set) bool {
	if names.Has(entry) || !isGlob(entry) {
		return names.Has(entry)
	}
	for name := range names {
		if doublestar.MatchUnvalidated(entry, name) {
			return true
		}
	}
	return false
}
