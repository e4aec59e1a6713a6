package selection

import (
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
)

func TestWantedLeavesOutNegatedFeatures(t *testing.T) {
	for text, want := range map[string]string{
		"gpu":                       "gpu",
		"!gpu && gpu-intel-dg2":     "gpu-intel-dg2",
		"!(a || !b) && c":           "b c",
		"!!a || !(b && (c || !d))":  "a d",
		"!arch-{{(x|y)!}} || cpu":   "cpu",
		"(!(a)) && {{[)]}} && !(a)": "{{[)]}}",
	} {
		condition, err := directives.NewCondition(directives.Requires, text, "t.cpp", 1)
		if err != nil {
			t.Fatal(err)
		}
		if got := wanted(condition); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s wants %q, not %q", text, got, want)
		}
	}
}

func FuzzQuery(f *testing.F) {
	f.Add(`"gpu" in requires && verdict in ["PASS"] || duration > 1`, "!(a || !b) && c")
	f.Fuzz(func(t *testing.T, text, requires string) {
		condition, err := directives.NewCondition(directives.Requires, requires, "t.cpp", 1)
		if err != nil {
			return
		}
		for _, name := range wanted(condition) {
			if !slices.Contains(condition.Expr.Names(), name) {
				t.Errorf("%q is not in %q", name, requires)
			}
		}
		query, err := ParseQuery(text)
		if err != nil {
			return
		}
		holds, err := query.matches(&Item{Test: &suite.Test{Path: "t.cpp"}}, func(*suite.Test) []directives.Condition { return []directives.Condition{condition} })
		if holds && err != nil {
			t.Errorf("%q holds despite %v", text, err)
		}
	})
}
