package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/substitutions"
)

// A Listing is what to show in place of running tests.
type Listing struct{ Suites, Tests, UsedFeatures bool }

// List shows what Options.Listing asks for. As in lit, it ignores --filter and the shards.
func List(ctx context.Context, options *Options) error {
	s, err := Open(ctx, options)
	if err != nil {
		return err
	}
	defer s.Close()
	for _, test := range s.Found.Tests {
		if test.IsGuessed() {
			return test.Dir.Unavailable
		}
	}
	items, err := s.filter(selection.Options{Queries: options.Selection.Queries})
	nothing, isFine := errors.AsType[selection.NothingChosen](err)
	if err != nil && !isFine && !errors.Is(err, selection.ErrNoMatch) {
		return err
	}
	affected, err := s.Affected(ctx)
	if err != nil {
		return err
	}
	var tests []suite.Test
	for _, item := range items {
		if affected.Include(item.Test) {
			tests = append(tests, *item.Test)
		}
	}
	if len(tests) == 0 && len(items) > 0 {
		nothing = selection.ErrNoneAffected
	}
	if nothing != "" {
		options.log().Notef("%s", nothing)
	}
	return list(tests, options)
}

func list(tests []suite.Test, options *Options) error {
	out := &strings.Builder{}
	slices.SortStableFunc(tests, func(a, b suite.Test) int {
		return cmp.Or(strings.Compare(a.Suite.Name, b.Suite.Name), strings.Compare(a.Suite.Home, b.Suite.Home),
			strings.Compare(strings.ReplaceAll(a.Path, "/", "\x00"), strings.ReplaceAll(b.Path, "/", "\x00")))
	})
	if options.Listing.Suites {
		listSuites(out, tests)
	}
	if options.Listing.Tests {
		fmt.Fprintln(out, "-- Available Tests --")
		for i := range tests {
			fmt.Fprintln(out, " ", tests[i].Name())
		}
	}
	if !options.Listing.Suites && !options.Listing.Tests {
		fmt.Fprintln(out, strings.Join(usedFeatures(tests, options.log()), " "))
	}
	text := out.String()
	if options.Console.GitHub {
		text = github.Defuse(text)
	}
	_, err := io.WriteString(options.Stdout, text)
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
		fmt.Fprintf(out, "  %s - %d tests\n", s.Name, count)
		fmt.Fprintf(out, "    Source Root: %s\n    Exec Root  : %s\n", s.SourceRoot, s.ExecRoot)
		fmt.Fprintf(out, "    Available Features: %s\n", strings.Join(s.Root.Features.Sorted(), " "))
		fmt.Fprintf(out, "%s%s\n", heading, strings.Join(pairs, "\n"+strings.Repeat(" ", len(heading))))
		if s.Machine != nil { // the output for other suites stays lit's
			listOrigins(out, s)
		}
	}
}

// listOrigins prints a line for each kind of value and each origin.
func listOrigins(out io.Writer, s *suite.Suite) {
	fmt.Fprintln(out, "    Origins:")
	for _, kind := range []config.ValueKind{config.Feature, config.Substitution, config.Variable} {
		byOrigin := map[string][]string{}
		for _, name := range s.Root.Names(kind) {
			origin := s.Origin(s.Root, kind, name)
			byOrigin[origin] = append(byOrigin[origin], name)
		}
		for _, origin := range slices.Sorted(maps.Keys(byOrigin)) {
			fmt.Fprintf(out, "      %ss from %s: %s\n", kind, origin, strings.Join(byOrigin[origin], " "))
		}
	}
}

func usedFeatures(tests []suite.Test, log *diag.Log) []string {
	used := features.NewSet()
	for i := range tests {
		file, err := plan.Read(&tests[i])
		if err != nil {
			log.Warnf("%v", err)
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
