package triage

import (
	"fmt"
	"os"
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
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
