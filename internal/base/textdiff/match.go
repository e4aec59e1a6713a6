package textdiff

import (
	"cmp"
	"slices"
)

// A span is a range of lines on each side: [start[0], end[0]) and [start[1], end[1]).
type span struct{ start, end [2]int }

func (s span) size(side int) int { return s.end[side] - s.start[side] }

// maxSteps bounds the search, which is quadratic at worst. What it has
// not matched by then is shown as changed: the diff is longer, but still correct.
const maxSteps = 50_000_000

// A matcher finds common runs as difflib does: the longest first, then on either side of it.
type matcher struct {
	a, b   []int   // equal lines have equal numbers
	places [][]int // where each number occurs in b
	runs   []run   // for each line of b, the latest common run that ends there
	row    int     // counts the lines of a that were visited, over all searches
	steps  int
}

type run struct{ row, length int }

func newMatcher(a, b []string) *matcher {
	numbers := make(map[string]int, len(b))
	number := func(lines []string) []int {
		result := make([]int, len(lines))
		for i, line := range lines {
			n, seen := numbers[line]
			if !seen {
				n = len(numbers)
				numbers[line] = n
			}
			result[i] = n
		}
		return result
	}
	m := &matcher{a: number(a), b: number(b), runs: make([]run, len(b)+1)}
	m.places = make([][]int, len(numbers))
	for j, n := range m.b {
		m.places[n] = append(m.places[n], j)
	}
	// In a long input, a line that makes up more than a hundredth of it does not start a match.
	for n, places := range m.places {
		if len(b) >= 200 && len(places) > len(b)/100+1 {
			m.places[n] = nil
		}
	}
	return m
}

// changes returns the spans in which a and b differ, in order.
func changes(a, b []string) []span {
	if slices.Equal(a, b) {
		return nil
	}
	m := newMatcher(a, b)
	var changed []span
	pending := []span{{end: [2]int{len(a), len(b)}}}
	for len(pending) > 0 {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if common := m.longest(s); common.size(0) > 0 {
			pending = append(pending, span{s.start, common.start}, span{common.end, s.end})
		} else if s.start != s.end {
			changed = append(changed, s)
		}
	}
	slices.SortFunc(changed, func(x, y span) int { return cmp.Compare(x.start[0], y.start[0]) })
	return changed
}

// longest returns the longest common run within s, the earliest of several.
func (m *matcher) longest(s span) span {
	best := span{s.start, s.start}
	m.row++ // no run continues from the search before
	for i := s.start[0]; i < s.end[0] && m.steps < maxSteps; i++ {
		m.row++
		places := m.places[m.a[i]]
		from, _ := slices.BinarySearch(places, s.start[1])
		to, _ := slices.BinarySearch(places, s.end[1])
		m.steps += 1 + to - from
		// Going backwards leaves the previous row's runs in place until they are read.
		for _, j := range slices.Backward(places[from:to]) {
			length := 1
			if before := m.runs[j]; before.row == m.row-1 {
				length += before.length
			}
			m.runs[j+1] = run{m.row, length}
			if length > best.size(0) || length == best.size(0) && best.end[0] == i+1 {
				best = span{[2]int{i + 1 - length, j + 1 - length}, [2]int{i + 1, j + 1}}
			}
		}
	}
	return m.extend(best, s)
}

// extend grows a run over the frequent lines next to it.
func (m *matcher) extend(r, within span) span {
	for r.start[0] > within.start[0] && r.start[1] > within.start[1] && m.a[r.start[0]-1] == m.b[r.start[1]-1] {
		r.start = shift(r.start, -1)
	}
	for r.end[0] < within.end[0] && r.end[1] < within.end[1] && m.a[r.end[0]] == m.b[r.end[1]] {
		r.end = shift(r.end, 1)
	}
	return r
}

func shift(position [2]int, by int) [2]int { return [2]int{position[0] + by, position[1] + by} }
