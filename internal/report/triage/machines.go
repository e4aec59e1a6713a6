package triage

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// addMachines makes each machine's history, in the order in which the machines were first named.
func (t *Triage) addMachines(sources []*source) {
	settleNames(sources)
	byMachine := map[string][]*source{}
	for _, s := range sources {
		if byMachine[s.machine] == nil {
			t.Machines = append(t.Machines, &Machine{Name: s.machine})
		}
		byMachine[s.machine] = append(byMachine[s.machine], s)
	}
	for _, m := range t.Machines {
		groups := groupShards(inOrderOfTime(byMachine[m.Name]))
		t.warnIfSeveralMachines(groups)
		for _, group := range groups {
			m.Runs = append(m.Runs, t.joinShards(group))
		}
		for _, s := range groups[len(groups)-1] {
			if s.whole != nil { // always, unless the shards of two runs overlapped in time
				m.Tests = append(m.Tests, s.whole.Tests...)
			}
		}
		// --ignore-fail is for a job whose verdict comes later, which is now.
		m.Red = m.Latest().ExitStatus != 0 || m.Latest().Failures > 0
		t.warnOfVanishedFailures(m)
	}
	t.warnOfSilentMachines()
}

// settleNames corrects the machines' names that one report cannot decide by itself.
func settleNames(sources []*source) {
	for _, s := range sources {
		// A run that could not start has seen no device.
		isOfSameHost := func(other *source) bool { return !other.couldNotStart && other.Setup.Host == s.Setup.Host }
		var names []string
		for _, other := range sources {
			if s.couldNotStart && !s.isNamed && isOfSameHost(other) {
				names = appendNew(names, other.machine)
			}
		}
		if len(names) == 1 {
			s.machine = names[0]
		}
	}
	// A run of the tests is not the next night of their build, and must not hide its failures.
	runsTests := features.NewSet()
	for _, s := range sources {
		if !s.buildOnly && !s.couldNotStart {
			runsTests.Add(s.machine)
		}
	}
	for _, s := range sources {
		if s.buildOnly && runsTests.Has(s.machine) {
			s.machine += " (build)"
		}
	}
}

// warnIfSeveralMachines takes the runs of one machine.
func (t *Triage) warnIfSeveralMachines(runs [][]*source) {
	for i := 1; i < len(runs); i++ {
		earlier, later := runs[i-1][0], runs[i][0]
		overlap := !later.Start.IsZero() && later.Start.Before(earlier.Start.Add(earlier.elapsed))
		if !earlier.isNamed && !later.isNamed && (later.machine == unnamed || overlap && later.shard == nil) {
			t.warnf("%s and %s are taken for an earlier and a later run of one machine; if they are of two, "+
				"put MACHINE= before each", earlier.Name(), later.Name())
			return
		}
	}
}

// lastOutcome returns that of the last run in which a machine ran the test.
func (m *Machine) lastOutcome(test int) outcome {
	for _, run := range slices.Backward(m.Runs) {
		if o := run.outcomeOf(test); o.ran() {
			return o
		}
	}
	return outcome{}
}

func (t *Triage) warnOfVanishedFailures(m *Machine) {
	var vanished []string
	for test, name := range t.index.names {
		now := m.Latest().outcomeOf(test).verdict()
		if (now == "" || now == runner.Excluded) && !m.Red && m.lastOutcome(test).failed() {
			vanished = append(vanished, name)
		}
	}
	if len(vanished) > 0 {
		slices.Sort(vanished)
		t.warnf("%s is green, but %s lacks %s that failed when last run there: %s",
			m.Name, m.Latest().Name(), report.Count(len(vanished), "test"), diag.ListSome(vanished))
	}
}

// inOrderOfTime sorts the reports that have a time. The others keep their places.
func inOrderOfTime(sources []*source) []*source {
	timed := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.Start.IsZero() })
	slices.SortFunc(timed, byTime)
	for i, s := range sources {
		if !s.Start.IsZero() {
			sources[i], timed = timed[0], timed[1:]
		}
	}
	return sources
}

// longestRun is how far apart the shards of one run may start.
const longestRun = 12 * time.Hour

// groupShards puts consecutive shards of one selection and commit together, until a shard's number repeats.
// It begins with the newest, so that a shard which was run again joins the others in place of its first attempt.
func groupShards(sources []*source) (groups [][]*source) {
	for _, s := range slices.Backward(sources) {
		excludes := func(other *source) bool {
			a, b := s.shard, other.shard
			return a == nil || b == nil || a.Index == b.Index || a.Count != b.Count || a.Digest != b.Digest ||
				s.Setup.Commit != other.Setup.Commit || other.Start.Sub(s.Start) > longestRun
		}
		if last := len(groups) - 1; last >= 0 && !slices.ContainsFunc(groups[last], excludes) {
			groups[last] = slices.Insert(groups[last], 0, s)
		} else {
			groups = append(groups, []*source{s})
		}
	}
	slices.Reverse(groups)
	return groups
}

func (t *Triage) joinShards(group []*source) *Run {
	run := &Run{Start: group[0].Start, buildOnly: group[0].buildOnly, complete: true, testsByCause: map[int32]int{}}
	for _, s := range group {
		run.Reports = append(run.Reports, s.Name())
		run.ExitStatus = max(run.ExitStatus, s.ExitStatus)
		run.complete = run.complete && s.complete
		run.Setup.Add(s.Setup)
		run.Devices = appendNew(run.Devices, s.Devices...)
		run.Problems = appendNew(run.Problems, s.Problems...)
		for test, o := range s.outcomes {
			run.addOutcome(test, o)
		}
		if s.failuresOnly {
			t.warnf("%s lists failures only, so its other tests do not count as passes", s.Name())
		} else if !s.complete {
			t.warnf("%s is of a run that did not finish, so its missing tests do not count as passes", s.Name())
		}
	}
	if shard := group[0].shard; shard != nil && len(group) < shard.Count {
		var present []string
		for _, s := range group {
			present = append(present, strconv.Itoa(s.shard.Index))
		}
		problem := fmt.Sprintf("of %d shards, there are only the reports of %s", shard.Count, diag.ListSome(present))
		t.warnf("%s is of an incomplete run: %s", run.Name(), problem)
		run.Problems = append(run.Problems, "Error: "+problem)
		run.ExitStatus = max(run.ExitStatus, 2)
		run.complete = false
	}
	for _, o := range run.outcomes {
		run.testsByCause[o.cause]++
		if o.failed() && !o.quarantined {
			run.Failures++
		}
	}
	return run
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// warnOfSilentMachines names those that have missed a night, because their last word may be an old green.
func (t *Triage) warnOfSilentMachines() {
	const nightAndAHalf = 36 * time.Hour
	newest := slices.MaxFunc(t.Machines, func(a, b *Machine) int { return a.Latest().Start.Compare(b.Latest().Start) })
	for _, m := range t.Machines {
		start := m.Latest().Start
		if age := newest.Latest().Start.Sub(start); !start.IsZero() && age > nightAndAHalf {
			days := report.Count(int(age.Round(24*time.Hour).Hours()/24), "day")
			t.warnf("the latest report of %s is %s older than that of %s", m.Name, days, newest.Name)
		}
	}
}
