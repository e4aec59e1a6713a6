package triage

import (
	"cmp"
	"slices"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// A Breakage is the tests that began to fail in one run of one machine. Runs are named by their reports.
type Breakage struct {
	Machine     string `json:"machine"`
	FirstFailed string `json:"first_failed"`
	RunsAgo     int    `json:"runs_ago"` // 0 if that is the latest run
	// Before is the last run in which the tests passed or, if there is none, the one before FirstFailed.
	// It is empty for fixed tests that failed from the first report on.
	Before string `json:"before,omitempty"`
	// PassedBefore is false for tests that had no result until they failed.
	PassedBefore bool                 `json:"passed_before"`
	Changes      []report.SetupChange `json:"changes"` // from Before to FirstFailed
	FixedIn      string               `json:"fixed_in,omitempty"`
	Tests        []string             `json:"tests"`
	Causes       []string             `json:"causes"` // the signatures in FirstFailed
}

// A Flaky is a test that fails and passes by turns. Its figures are those of the machines where it does.
type Flaky struct {
	Test string `json:"test"`
	Rate
	Machines    []MachineRate `json:"machines"`
	Quarantined bool          `json:"quarantined,omitempty"`
}

// A Rate counts the runs that executed a test, and those in which it failed at least once.
// Each round of --repeat is a run.
type Rate struct {
	Failed int     `json:"failed"`
	Runs   int     `json:"runs"`
	Share  float64 `json:"rate"`
}

func (r *Rate) add(failed, runs int) {
	r.Failed += failed
	r.Runs += runs
	r.Share = float64(r.Failed) / float64(r.Runs)
}

// A MachineRate is the rate on one machine.
type MachineRate struct {
	Machine string `json:"machine"`
	Rate
}

// An episode is a stretch of failures with no pass between them. Its runs are indexes into the machine's.
type episode struct {
	lastPass, first, nextPass int // -1 where there is none
	// spread, unless it is 0, is when the test last began to fail on a device where it had passed in beforeSpread.
	beforeSpread, spread int
	failures             int
	failuresOnDevice     int // those that were not failures of the build
	cause                int32
}

// A history is what one test did on one machine.
type history struct {
	index        *index
	test         int
	machine      *Machine
	episodes     []episode
	runs, failed int // without the runs in which the build failed
	unsteady     bool
	latest       outcome
}

func (t *Triage) historyOf(m *Machine, test int) history {
	h := history{index: t.index, test: test, machine: m, latest: m.Latest().outcomeOf(test)}
	lastPass, lastRun, failing := -1, -1, false
	for i, run := range m.Runs {
		o := run.outcomeOf(test)
		if !o.ran() {
			continue
		}
		if o.failed() && !failing {
			h.episodes = append(h.episodes, episode{lastPass: lastPass, first: i, nextPass: -1})
		}
		if o.failed() {
			e := &h.episodes[len(h.episodes)-1]
			e.add(o)
			if failing && o.failedOn&m.Runs[lastRun].outcomeOf(test).passedOn != 0 {
				e.beforeSpread, e.spread = lastRun, i
			}
		} else if lastPass = i; failing {
			h.episodes[len(h.episodes)-1].nextPass = i
		}
		lastRun, failing = i, o.failed()
		h.count(o)
	}
	return h
}

func (e *episode) add(o outcome) {
	e.failures++
	if !o.inBuild {
		e.failuresOnDevice++
		e.cause = o.cause
	}
}

func (h *history) count(o outcome) {
	h.unsteady = h.unsteady || o.unsteady
	switch {
	case o.inBuild && !o.unsteady:
	case o.rounds > 0:
		h.runs += int(o.rounds)
		h.failed += int(o.failedRounds)
	case o.failed() || o.unsteady:
		h.runs++
		h.failed++
	default:
		h.runs++
	}
}

// longestFlake is how many failures in a row can still be chance.
const longestFlake = 2

// isFlaky applies the rules that docs/reference/triage.md lists.
func (h *history) isFlaky() bool {
	episodes := slices.DeleteFunc(slices.Clone(h.episodes), func(e episode) bool { return e.failuresOnDevice == 0 })
	if h.unsteady || len(episodes) > 2 || slices.ContainsFunc(episodes, h.endedByItself) {
		return true
	}
	return len(episodes) == 2 && episodes[0].cause == episodes[1].cause &&
		max(episodes[0].failuresOnDevice, episodes[1].failuresOnDevice) <= longestFlake
}

// endedByItself reports whether a single failure was followed by a pass at the same commit, with nothing changed.
// A failure that many tests shared, or a missing program, is more likely a bad night of the machine.
func (h *history) endedByItself(e episode) bool {
	if e.failures > 1 || e.nextPass < 0 {
		return false
	}
	failed, passed := h.machine.Runs[e.first], h.machine.Runs[e.nextPass]
	const manyTests = 5
	isOfMachine := h.index.kinds[e.cause] == cause.MissingProgram || failed.testsByCause[e.cause] >= manyTests
	if isOfMachine || passed.outcomeOf(h.test).verdict() != runner.Pass {
		return false
	}
	changes := report.SetupChanges(failed.header(), passed.header())
	changes = slices.DeleteFunc(changes, func(c report.SetupChange) bool { return c.What == report.HostFact })
	return failed.Setup.Commit != "" && failed.Setup.Commit == passed.Setup.Commit && len(changes) == 0
}

// readHistories finds the flaky, new and fixed tests.
func (t *Triage) readHistories() {
	breakages := breakageSet{}
	for _, name := range t.TestNames() {
		flaky := Flaky{Test: name}
		for _, m := range t.Machines {
			h := t.historyOf(m, t.index.numbers[name])
			isFlaky := h.isFlaky()
			if isFlaky {
				rate := MachineRate{Machine: m.Name}
				rate.add(h.failed, h.runs)
				flaky.add(h.failed, h.runs)
				flaky.Machines = append(flaky.Machines, rate)
				flaky.Quarantined = flaky.Quarantined || h.latest.quarantined
			}
			breakages.add(name, &h, isFlaky)
		}
		if len(flaky.Machines) > 0 {
			t.Flaky = append(t.Flaky, flaky)
		}
	}
	slices.SortStableFunc(t.Flaky, func(a, b Flaky) int { return cmp.Compare(b.Share, a.Share) })
	for _, b := range t.sortedBreakages(breakages) {
		if b.FixedIn == "" {
			t.New = append(t.New, b)
		} else {
			t.Fixed = append(t.Fixed, b)
		}
	}
}

type breakageKey struct {
	machine                *Machine
	before, first, fixedIn int
	passedBefore           bool
}

type breakageSet map[breakageKey][]string

// add takes a test's last episode, if it is new or has ended.
func (set breakageSet) add(test string, h *history, isFlaky bool) {
	if len(h.episodes) == 0 {
		return
	}
	e := h.episodes[len(h.episodes)-1]
	key := breakageKey{h.machine, e.lastPass, e.first, e.nextPass, e.lastPass >= 0}
	if e.spread > 0 && e.nextPass < 0 {
		key = breakageKey{h.machine, e.beforeSpread, e.spread, -1, true}
	}
	for i := e.first - 1; i >= 0 && key.before < 0; i-- {
		if h.machine.Runs[i].complete { // so the test was not just left unfinished
			key.before = i
		}
	}
	isFamiliar := h.unsteady || slices.ContainsFunc(h.episodes[:len(h.episodes)-1], func(earlier episode) bool {
		return earlier.cause == e.cause
	})
	mayBeChance := isFlaky && isFamiliar && e.failures <= longestFlake && !h.latest.inBuild
	isNew := h.latest.failed() && key.before >= 0 && !mayBeChance
	isFixed := h.latest.verdict() == runner.Pass && !isFlaky
	if isNew || isFixed {
		set[key] = append(set[key], test)
	}
}

// sortedBreakages returns the most recent first, and of those the largest.
func (t *Triage) sortedBreakages(set breakageSet) (list []Breakage) {
	for key, tests := range set {
		runs := key.machine.Runs
		b := Breakage{
			Machine: key.machine.Name, FirstFailed: runs[key.first].Name(), RunsAgo: len(runs) - 1 - key.first,
			Changes: []report.SetupChange{}, Tests: tests, PassedBefore: key.passedBefore,
		}
		if key.before >= 0 {
			b.Before = runs[key.before].Name()
			b.Changes = report.SetupChanges(runs[key.before].header(), runs[key.first].header())
		}
		if key.fixedIn >= 0 {
			b.FixedIn = runs[key.fixedIn].Name()
		}
		for _, name := range tests {
			b.Causes = append(b.Causes, t.index.signatures[runs[key.first].outcomeOf(t.index.numbers[name]).cause])
		}
		slices.Sort(b.Causes)
		b.Causes = slices.Compact(b.Causes)
		list = append(list, b)
	}
	position := func(b Breakage) int {
		return slices.IndexFunc(t.Machines, func(m *Machine) bool { return m.Name == b.Machine })
	}
	slices.SortFunc(list, func(a, b Breakage) int {
		return cmp.Or(a.RunsAgo-b.RunsAgo, len(b.Tests)-len(a.Tests), position(a)-position(b),
			cmp.Compare(a.Tests[0], b.Tests[0]))
	})
	return list
}
