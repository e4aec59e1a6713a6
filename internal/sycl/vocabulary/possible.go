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

// maxSteps limits the search. An expression that is too large for it counts as possible.
const maxSteps = 20_000

// Possible reports whether some set of features meets all the demands.
func Possible(demands ...Demand) bool { return newSearch(demands, false).solve() }

// PossibleOnDevice is Possible for the sets that one SYCL device can have.
func PossibleOnDevice(demands ...Demand) bool { return newSearch(demands, true).solve() }

// A search gives each name a value in turn, and backtracks when a demand is sure to fail.
type search struct {
	demands  []Demand
	onDevice bool
	pending  []string     // the names that have no value yet
	present  features.Set // the decided names that are true
	decided  features.Set
	steps    int
}

func newSearch(demands []Demand, onDevice bool) *search {
	s := &search{
		demands:  demands,
		onDevice: onDevice,
		present:  features.NewSet(),
		decided:  features.NewSet("true", "false"),
	}
	seen := s.decided.With()
	for _, demand := range demands {
		for _, name := range demand.Expr.Names() {
			if !seen.Has(name) && !strings.Contains(name, "{{") { // a pattern stays undecided
				seen.Add(name)
				s.pending = append(s.pending, name)
			}
		}
	}
	return s
}

func (s *search) solve() bool {
	s.steps += 1 + len(s.pending) + len(s.decided)
	if s.steps > maxSteps {
		return true
	}
	if s.contradicted() {
		return false
	}
	if len(s.pending) == 0 {
		return true
	}
	pending := s.pending
	name := pending[0]
	s.pending = pending[1:]
	s.decided.Add(name)
	if s.solve() {
		return true
	}
	s.present.Add(name)
	if s.solve() {
		return true
	}
	s.pending = pending
	delete(s.present, name)
	delete(s.decided, name)
	return false
}

// contradicted reports whether the values so far already break a demand.
func (s *search) contradicted() bool {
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
	for _, group := range tables().Exclusive {
		members := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			return !slices.ContainsFunc(group, func(pattern string) bool { return matchesPrefixPattern(name, pattern) })
		})
		if len(members) > 1 {
			return false
		}
	}
	return true
}

func withImplied(names []string) []string {
	for i := 0; i < len(names); i++ {
		for pattern, implied := range tables().Implies {
			for _, name := range implied {
				if matchesPrefixPattern(names[i], pattern) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// matchesPrefixPattern reads a final * as any ending.
func matchesPrefixPattern(name, pattern string) bool {
	prefix, isPrefix := strings.CutSuffix(pattern, "*")
	return name == pattern || isPrefix && strings.HasPrefix(name, prefix)
}
