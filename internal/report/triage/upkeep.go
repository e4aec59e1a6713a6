package triage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// A PassingXFail is an XFAIL entry whose test passes on every machine where the entry holds.
// The entry is zero if the reports do not name it, as lit's do not.
type PassingXFail struct {
	Test string `json:"test"`
	report.XFail
	Machines []string `json:"machines"`
}

func (t *Triage) flakyNames() features.Set {
	names := features.NewSet()
	for _, flaky := range t.Flaky {
		names.Add(flaky.Test)
	}
	return names
}

// isInDoubt reports whether a machine's latest run did not get to a test that was not passing there before.
func (t *Triage) isInDoubt(name string) bool {
	test := t.index.numbers[name]
	return slices.ContainsFunc(t.Machines, func(m *Machine) bool {
		now, last := m.Latest().outcomeOf(test), m.lastOutcome(test).verdict()
		wasNotPassing := last == runner.XFail || last.IsFailure() && last != runner.XPass
		return !now.ran() && now.verdict() != runner.Unsupported && wasNotPassing
	})
}

func (t *Triage) findPassingXFails() {
	type key struct {
		test, condition string // not the line, which differs if the machines are at different commits
	}
	passing := map[key]*PassingXFail{}
	needed := map[key]bool{} // it fails or was not tried
	neededByTest := features.NewSet()
	for _, m := range t.Machines {
		for _, test := range m.Tests {
			entries := test.XFails
			if len(entries) == 0 && (test.Verdict == runner.XPass || test.Verdict == runner.XFail) {
				entries = []report.XFail{{}}
			}
			for _, entry := range entries {
				k := key{test.FileName(), entry.Condition}
				switch {
				case entry.LeftOut && m.Latest().buildOnly: // says nothing of a device
				case entry.LeftOut || test.Verdict != runner.XPass:
					needed[k] = true
					neededByTest.Add(k.test)
				default:
					passing[k] = cmp.Or(passing[k], &PassingXFail{Test: k.test, XFail: entry})
					passing[k].Machines = appendNew(passing[k].Machines, m.Name)
				}
			}
		}
	}
	flaky := t.flakyNames()
	for k, found := range passing {
		mayBeNeeded := needed[key{test: k.test}] || k.condition == "" && neededByTest.Has(k.test) // an unnamed entry
		if !needed[k] && !mayBeNeeded && !flaky.Has(k.test) && !t.isInDoubt(k.test) {
			t.XFails = append(t.XFails, *found)
		}
	}
	slices.SortFunc(t.XFails, func(a, b PassingXFail) int {
		return cmp.Or(cmp.Compare(a.Test, b.Test), a.Line-b.Line, cmp.Compare(a.Condition, b.Condition))
	})
}

// An UnneededEntry is a line of a quarantine file whose tests all pass, and are not flaky.
type UnneededEntry struct {
	report.QuarantineEntry
	Tests  []string `json:"tests"`
	Passes int      `json:"passes"` // the fewest that one of the tests has had in a row on a machine
}

func (t *Triage) findUnneededEntries() {
	unneeded := map[string]*UnneededEntry{}
	needed := features.NewSet()
	flaky := t.flakyNames()
	for _, m := range t.Machines {
		for _, test := range m.Tests {
			entries := test.QuarantinedBy
			if test.Quarantined && len(entries) == 0 { // the first release names no entry
				entries = []report.QuarantineEntry{{Text: test.FileName()}}
			}
			for _, entry := range entries {
				switch name := test.FileName(); {
				case test.Verdict.IsFailure() || test.Verdict == runner.Skipped || flaky.Has(name) || t.isInDoubt(name):
					needed.Add(entry.Text)
				case test.Verdict.Executed() && !m.Latest().buildOnly:
					passes := t.passesInARow(m, name)
					found := cmp.Or(unneeded[entry.Text], &UnneededEntry{QuarantineEntry: entry, Passes: passes})
					found.Tests = append(found.Tests, name)
					found.Passes = min(found.Passes, passes)
					unneeded[entry.Text] = found
				}
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(unneeded)) {
		if entry := unneeded[text]; !needed.Has(text) {
			slices.Sort(entry.Tests)
			entry.Tests = slices.Compact(entry.Tests)
			t.Quarantine = append(t.Quarantine, *entry)
		}
	}
}

func (t *Triage) passesInARow(m *Machine, name string) (passes int) {
	for _, verdict := range slices.Backward(t.History(m, name)) {
		if verdict.IsFailure() {
			break
		}
		if verdict.Executed() {
			passes++
		}
	}
	return passes
}

// A NotRun is a test that no machine executed in its latest run.
type NotRun struct {
	Test   string `json:"test"`
	Reason string `json:"reason"` // that of the first machine which has the test
}

// emptyScript is the log, ours and lit's, of a test that has no line for the run's mode.
const emptyScript = "Lit script is empty"

// findNotRun counts a build as a run only if the test has nothing else to do, or no machine runs tests.
func (t *Triage) findNotRun() {
	onlyBuilds := !slices.ContainsFunc(t.Machines, func(m *Machine) bool { return !m.Latest().buildOnly })
	ran, built, needsOnlyBuild := features.NewSet(), features.NewSet(), features.NewSet()
	reasons := map[string]string{}
	for _, m := range t.Machines {
		isBuild := m.Latest().buildOnly && !onlyBuilds
		for _, test := range m.Tests {
			switch name, executed := test.FileName(), test.Verdict.Executed() || test.Verdict.IsFailure(); {
			case executed && isBuild:
				built.Add(name)
			case executed:
				ran.Add(name)
			default:
				reasons[name] = cmp.Or(reasons[name], "on "+m.Name+": "+test.WhyNotRun())
				if log, _ := test.Output(); strings.HasPrefix(log, emptyScript) && !isBuild {
					needsOnlyBuild.Add(name)
				}
			}
		}
	}
	for _, name := range t.TestNames() {
		if !ran.Has(name) && (!built.Has(name) || !needsOnlyBuild.Has(name)) {
			reason := cmp.Or(reasons[name], "it is in the latest run of no machine that runs tests")
			t.NotRun = append(t.NotRun, NotRun{name, reason})
		}
	}
}
