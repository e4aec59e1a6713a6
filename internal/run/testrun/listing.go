package testrun

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/substitutions"
)

// A Listing is what to show in place of running tests.
type Listing struct{ Suites, Tests, UsedFeatures bool }

func (r *run) list() error {
	out := &strings.Builder{}
	tests := r.found.Tests
	slices.SortStableFunc(tests, func(a, b suite.Test) int {
		return cmp.Or(strings.Compare(a.Suite.Name, b.Suite.Name), strings.Compare(a.Suite.Home, b.Suite.Home),
			strings.Compare(strings.ReplaceAll(a.Path, "/", "\x00"), strings.ReplaceAll(b.Path, "/", "\x00")))
	})
	if r.Listing.Suites {
		listSuites(out, tests)
	}
	if r.Listing.Tests {
		fmt.Fprintln(out, "-- Available Tests --")
		for i := range tests {
			fmt.Fprintln(out, " ", tests[i].Name())
		}
	}
	if !r.Listing.Suites && !r.Listing.Tests {
		fmt.Fprintln(out, strings.Join(r.usedFeatures(), " "))
	}
	text := out.String()
	if r.Console.GitHub {
		text = github.Defuse(text)
	}
	_, err := io.WriteString(r.Stdout, text)
	return err
}

// listSuites takes tests that are sorted by suite.
func listSuites(out io.Writer, tests []suite.Test) {
	fmt.Fprintln(out, "-- Test Suites --")
	for len(tests) > 0 {
		s := tests[0].Suite
		count := slices.IndexFunc(tests, func(t suite.Test) bool { return t.Suite != s })
		if count < 0 {
			count = len(tests)
		}
		tests = tests[count:]
		entries := slices.SortedFunc(slices.Values(s.Root.Substitutions), func(a, b substitutions.Entry) int {
			return cmp.Or(strings.Compare(a.Key, b.Key), strings.Compare(a.Value, b.Value))
		})
		pairs := make([]string, len(entries))
		for i, entry := range entries {
			pairs[i] = entry.Key + " => " + substitutions.Plain(entry.Value)
		}
		const heading = "    Available Substitutions: "
		fmt.Fprintf(out, "  %s - %d tests\n    Source Root: %s\n    Exec Root  : %s\n    Available Features: %s\n%s%s\n",
			s.Name, count, s.SourceRoot, s.ExecRoot, strings.Join(s.Root.Features.Sorted(), " "),
			heading, strings.Join(pairs, "\n"+strings.Repeat(" ", len(heading))))
	}
}

func (r *run) usedFeatures() []string {
	used := features.NewSet()
	for i := range r.found.Tests {
		test := &r.found.Tests[i]
		if test.Dir.Format.Kind == config.ExecutableFormat {
			continue
		}
		file, err := r.planner.Read(test)
		if err != nil {
			r.log.Warnf("%v", err)
			continue
		}
		for _, condition := range slices.Concat(file.Requires, file.Unsupported, file.XFail) {
			if condition.Expr != nil {
				used.Add(condition.Expr.Names()...)
			}
		}
	}
	return used.Sorted()
}
