package selection

import (
	"testing"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
)

func FuzzQuery(f *testing.F) {
	f.Add(`"gpu" in requires && verdict in ["PASS"] || duration > 1`, "!(a || !b) && c")
	f.Fuzz(func(t *testing.T, text, requires string) {
		condition, err := directives.NewCondition(directives.Requires, requires, "t.cpp", 1)
		if err != nil {
			return
		}
		query, err := ParseQuery(text)
		if err != nil {
			return
		}
		requirements := func(*suite.Test) []directives.Condition { return []directives.Condition{condition} }
		holds, err := query.matches(&Item{Test: &suite.Test{Path: "t.cpp"}}, requirements)
		if holds && err != nil {
			t.Errorf("%q holds despite %v", text, err)
		}
	})
}
