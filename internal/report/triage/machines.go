package triage

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
)

func (t *Triage) warnf(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

// checkSources refuses reports that do not belong together, and drops those that are given twice.
func (t *Triage) checkSources(sources []*source) (kept []*source, err error) {
	if err := checkSuites(sources); err != nil {
		return nil, err
	}
	for _, s := range sources {
		at := slices.IndexFunc(kept, s.repeats)
		if at < 0 {
			kept = append(kept, s)
			continue
		}
		first := kept[at]
		sameFile := os.SameFile(s.file, first.file)
		switch {
		case sameFile && s.machine != first.machine:
			return nil, fmt.Errorf("%s is given for both %s and %s; a report is of one machine",
				s.Name(), first.machine, s.machine)
		case sameFile || s.machine == first.machine && !s.Start.IsZero():
			t.warnf("%s is the same run as %s, and counts once", s.Name(), first.Name())
			if s.whole != nil { // of two reports with one time, the later argument was kept
				kept[at] = s
			}
		default: // lit's reports have too little to be sure
			t.warnf("%s looks like a copy of %s, but counts as another run", s.Name(), first.Name())
			kept = append(kept, s)
		}
	}
	return kept, nil
}

func (s *source) repeats(other *source) bool {
	hasTimes := !s.Start.IsZero() || s.elapsed > 0
	sameTimes := hasTimes && s.Start.Equal(other.Start) && s.elapsed == other.elapsed
	return os.SameFile(s.file, other.file) ||
		sameTimes && s.Setup.Host == other.Setup.Host && slices.Equal(s.outcomes, other.outcomes)
}

// checkSuites requires that common suites connect all reports that have tests.
func checkSuites(sources []*source) error {
	others := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return len(s.suites) == 0 })
	if len(others) == 0 {
		return nil
	}
	first := others[0]
	suites := slices.Clone(first.suites)
	for i := 0; i < len(suites); i++ {
		others = slices.DeleteFunc(others, func(s *source) bool {
			connected := slices.Contains(s.suites, suites[i])
			for _, suite := range s.suites {
				if connected && !slices.Contains(suites, suite) {
					suites = append(suites, suite)
				}
			}
			return connected
		})
	}
	if len(others) > 0 {
		return fmt.Errorf("%s is a report of the suite %s, but %s is one of %s; triage each suite by itself",
			others[0].Name(), diag.ListSome(others[0].suites), first.Name(), diag.ListSome(first.suites))
	}
	return nil
}

// addMachines makes each machine's history, in the order in which the machines were first named.
func (t *Triage) addMachines(sources []*source) {
	byMachine := map[string][]*source{}
	for _, s := range sources {
		if byMachine[s.machine] == nil {
			t.Machines = append(t.Machines, &Machine{Name: s.machine})
		}
		byMachine[s.machine] = append(byMachine[s.machine], s)
	}
	for _, m := range t.Machines {
		groups := groupShards(inOrderOfTime(byMachine[m.Name]))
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
	}
	t.warnOfSilentMachines()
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

// groupShards puts consecutive shards of one selection and commit together, until a shard's number repeats.
func groupShards(sources []*source) (groups [][]*source) {
	for _, s := range sources {
		excludes := func(other *source) bool {
			a, b := s.shard, other.shard
			return a == nil || b == nil || a.Index == b.Index || a.Count != b.Count || a.Digest != b.Digest ||
				s.Setup.Commit != other.Setup.Commit
		}
		if last := len(groups) - 1; last >= 0 && !slices.ContainsFunc(groups[last], excludes) {
			groups[last] = append(groups[last], s)
		} else {
			groups = append(groups, []*source{s})
		}
	}
	return groups
}

func (t *Triage) joinShards(group []*source) *Run {
	run := &Run{Start: group[0].Start, buildOnly: group[0].buildOnly, complete: true}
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
