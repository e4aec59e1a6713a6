package vocabulary

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
)

// A Demand is a value that an expression has to take.
type Demand struct {
	Expr  *features.Expr
	Holds bool
}

// maxSteps ends the search for a huge expression, which then gets the benefit of the doubt.
const maxSteps = 20_000

// Possible reports whether some set of features meets all the demands.
func Possible(demands ...Demand) bool { return newSearch(demands, false).solve() }

// PossibleOnDevice is Possible for the sets that one SYCL device can have.
func PossibleOnDevice(demands ...Demand) bool { return newSearch(demands, true).solve() }

// A search gives each name a value in turn, and backs up when a demand is sure to fail.
type search struct {
	demands  []Demand
	onDevice bool
	open     []string
	present  features.Set
	decided  features.Set
	steps    int
}

func newSearch(demands []Demand, onDevice bool) *search {
	s := &search{demands: demands, onDevice: onDevice, present: features.NewSet(), decided: features.NewSet("true", "false")}
	seen := s.decided.With()
	for _, demand := range demands {
		for _, name := range demand.Expr.Names() {
			if !seen.Has(name) && !strings.Contains(name, "{{") { // a pattern stays undecided
				seen.Add(name)
				s.open = append(s.open, name)
			}
		}
	}
	return s
}

func (s *search) solve() bool {
	if s.steps += 1 + len(s.open) + len(s.decided); s.steps > maxSteps {
		return true
	}
	if s.refuted() {
		return false
	}
	if len(s.open) == 0 {
		return true
	}
	open, name := s.open, s.open[0]
	s.open = open[1:]
	s.decided.Add(name)
	if s.solve() {
		return true
	}
	s.present.Add(name)
	if s.solve() {
		return true
	}
	s.open = open
	delete(s.present, name)
	delete(s.decided, name)
	return false
}

func (s *search) refuted() bool {
	for _, demand := range s.demands {
		// Only a pattern can fail to evaluate, and those are undecided.
		truth, _ := demand.Expr.EvalPartial(s.present, func(name string) bool { return !s.decided.Has(name) })
		if truth != features.Unknown && (truth == features.True) != demand.Holds {
			return true
		}
	}
	return s.onDevice && !s.fitsOneDevice()
}

func (s *search) fitsOneDevice() bool {
	all := withImplied(s.present.Sorted())
	if slices.ContainsFunc(all, func(name string) bool { return s.decided.Has(name) && !s.present.Has(name) }) {
		return false
	}
	for _, group := range data().Exclusive {
		members := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			return !slices.ContainsFunc(group, func(pattern string) bool { return fits(name, pattern) })
		})
		if len(members) > 1 {
			return false
		}
	}
	return true
}

func withImplied(names []string) []string {
	for i := 0; i < len(names); i++ {
		for pattern, implied := range data().Implies {
			for _, name := range implied {
				if fits(names[i], pattern) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

func fits(name, pattern string) bool {
	prefix, open := strings.CutSuffix(pattern, "*")
	return name == pattern || open && strings.HasPrefix(name, prefix)
}
