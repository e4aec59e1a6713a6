// Package lint finds the mistakes in tests that a run passes over in silence.
// It reads every file along every %if branch, and asks no compiler and no device.
package lint

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/workspace"
)

// A Finding is one mistake.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line"` // 0 if it is about the whole file
	Rule    string `json:"rule"`
	Message string `json:"message"`
	Fixable bool   `json:"fixable"`

	// subject is what the finding is about. With the file and the rule, it identifies it in a baseline.
	subject string
	suite   *suite.Suite
}

func compareFindings(a, b Finding) int {
	return cmp.Or(
		strings.Compare(a.File, b.File), a.Line-b.Line,
		strings.Compare(a.Rule, b.Rule), strings.Compare(a.Message, b.Message),
	)
}

// Options say what is linted.
type Options struct {
	Paths []string
	Suite suite.Options
	// Fix works out the migration of spir64_gen. The findings are then those of the changed files.
	Fix bool
}

// A Result is what [Run] found. No file has been written.
type Result struct {
	Findings []Finding
	Tests    int
	Changes  []Change
	Left     []Finding // the uses of spir64_gen that Changes do not cover, with the reason
	// Accepted counts the findings that a baseline hid, and Gone its entries that matched none.
	Accepted, Gone int

	suites []*linter
}

// Run lints the tests at or below the paths.
func Run(ctx context.Context, options Options) (*Result, error) {
	withoutDevices := workspace.Options{Suite: options.Suite, Saved: &workspace.SavedMachine{}}
	w, err := workspace.Open(ctx, options.Paths, withoutDevices)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	result := &Result{}
	tests, err := result.prepare(w.Found, options.Paths)
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(tests))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			for i := first; i < len(tests) && ctx.Err() == nil; i += workers {
				outcomes[i] = tests[i].lint(options.Fix)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	result.gather(outcomes)
	return result, nil
}

// A job is a test to lint, with what the tests of its folder share.
type job struct {
	folder *folder
	source *suite.Test
}

func (r *Result) prepare(found *suite.Found, paths []string) (jobs []job, err error) {
	linters := map[*suite.Suite]*linter{}
	for _, s := range found.Suites {
		if linters[s], err = newLinter(s); err != nil {
			return nil, err
		}
		linters[s].whole = s.IsWithin(paths)
		r.suites = append(r.suites, linters[s])
	}
	for i := range found.Tests {
		t := &found.Tests[i]
		l := linters[t.Suite]
		if !plan.HasDirectives(t) || l.linted[t.Path] {
			continue
		}
		l.linted[t.Path] = true
		f, err := l.folderOf(t)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job{f, t})
	}
	r.Tests = len(jobs)
	return jobs, nil
}

func (r *Result) gather(outcomes []outcome) {
	changed := map[string]bool{}
	for _, o := range outcomes {
		r.Findings = append(r.Findings, o.findings...)
		r.Left = append(r.Left, o.left...)
		if o.change == nil {
			continue
		}
		if target := files.RealPath(o.change.File); !changed[target] { // two tests may be links to one file
			changed[target] = true
			r.Changes = append(r.Changes, *o.change)
		}
	}
	r.Findings = sorted(r.Findings)
	r.Left = sorted(r.Left)
}

// sorted also removes duplicates, which several branches or several uses of a definition can report.
func sorted(findings []Finding) []Finding {
	slices.SortStableFunc(findings, compareFindings)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return compareFindings(a, b) == 0 })
}
