package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// FailedOn returns the device on which a test failed. It is empty for a failed build, which is no device's failure.
func (t *Test) FailedOn() string {
	switch {
	case t.Cause == nil || t.Cause.Phase == runner.PhaseBuild:
		return ""
	case t.Failure != nil && t.Failure.Device != "":
		return t.Failure.Device
	}
	return t.Test.Variant
}

// A CauseGroup is the failures that have one cause.
type CauseGroup struct {
	Cause *cause.Cause // that of the first test
	Tests []*Test      // by name
}

// GroupByCause groups the failures among the tests, the largest group first.
func GroupByCause(tests []*Test) []CauseGroup {
	failures := slices.DeleteFunc(slices.Clone(tests), func(t *Test) bool { return t.Cause == nil })
	slices.SortStableFunc(failures, func(a, b *Test) int {
		return cmp.Or(cmp.Compare(a.Test.Suite, b.Test.Suite), cmp.Compare(a.Test.Path, b.Test.Path))
	})
	var groups []CauseGroup
	index := map[string]int{}
	for _, t := range failures {
		at, known := index[t.Cause.Key()]
		if !known {
			at = len(groups)
			index[t.Cause.Key()] = at
			groups = append(groups, CauseGroup{Cause: t.Cause})
		}
		groups[at].Tests = append(groups[at].Tests, t)
	}
	sizes := make([]int, len(groups))
	for i, g := range groups {
		sizes[i] = len(g.Files())
	}
	slices.SortStableFunc(groups, func(a, b CauseGroup) int {
		return sizes[index[b.Cause.Key()]] - sizes[index[a.Cause.Key()]]
	})
	return groups
}

// Files returns the tests' names without their devices, each once.
func (g CauseGroup) Files() []string { return slices.Compact(convert(g.Tests, (*Test).FileName)) }

// IsQuarantined reports whether all of the failures are.
func (g CauseGroup) IsQuarantined() bool {
	return !slices.ContainsFunc(g.Tests, func(t *Test) bool { return t.FailsRun() })
}

// Devices returns those on which the tests failed.
func (g CauseGroup) Devices() []string {
	devices := slices.DeleteFunc(convert(g.Tests, (*Test).FailedOn), func(name string) bool { return name == "" })
	slices.Sort(devices)
	return slices.Compact(devices)
}

// MainCauses returns a line for each of the commonest causes, or nothing if the failures are few enough to read.
func (r *Run) MainCauses() (lines []string) {
	const leastFailures, mostCauses = 5, 6
	failures := slices.DeleteFunc(slices.Clone(r.Tests), func(t *Test) bool { return !t.FailsRun() })
	if len(failures) < leastFailures {
		return nil
	}
	groups := GroupByCause(failures)
	for _, g := range groups[:min(len(groups), mostCauses)] {
		where := ""
		if g.Cause.Phase == runner.PhaseBuild {
			where = " in the build"
		} else if devices := g.Devices(); len(devices) > 0 {
			where = " on " + diag.ListSome(devices)
		}
		lines = append(lines, fmt.Sprintf("%s%s: %s (as in %s)",
			Count(len(g.Files()), "test"), where, g.Cause.Signature, g.Tests[0].Test.Path))
	}
	if more := len(groups) - mostCauses; more > 0 {
		lines = append(lines, "and "+Count(more, "other cause")+"; `e2elit triage` finds all in the report of -o")
	}
	return lines
}

// Count puts a number before a noun, as in "1 test" and "2 tests".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
