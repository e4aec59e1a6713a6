package diag

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Nearest returns the first of the known names closest to name, or "" if none is close.
func Nearest(name string, known []string) string { return cmp.Or(closeNames(name, known)...) }

// Hint returns `; did you mean "x"?` for the end of a message, or "". It lists all names that are equally close.
func Hint(name string, known []string) string { return DidYouMean(closeNames(name, known)) }

// DidYouMean returns `; did you mean "x" or "y"?` for the end of a message, or "" if there are no names.
func DidYouMean(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	switch last := len(quoted) - 1; last {
	case -1:
		return ""
	case 0:
		return "; did you mean " + quoted[0] + "?"
	default:
		return "; did you mean " + strings.Join(quoted[:last], ", ") + " or " + quoted[last] + "?"
	}
}

func closeNames(name string, known []string) []string {
	limit := min(len(name)/3, 3)
	return closest(known, func(candidate string) (int, bool) {
		if max(len(candidate)-len(name), len(name)-len(candidate)) > limit {
			return 0, false
		}
		edits := distance(strings.ToLower(name), strings.ToLower(candidate))
		return edits, edits <= limit
	})
}

// Typos returns the known names of which name is most likely a slip of the keyboard. It is stricter than [Hint],
// for sets whose names share long parts: only the words that differ count, so gen9 is no slip for gen11.
// Nor is one number a slip for another.
func Typos(name string, known []string) []string {
	words := wordsOf(name)
	return closest(known, func(candidate string) (int, bool) {
		written, meant := differingParts(words, wordsOf(candidate))
		if isNumber(written) && isNumber(meant) && written != meant {
			return 0, false
		}
		limit := 1
		switch length := max(len(written), len(meant)); {
		case length < 3 && len(words) == 1:
			limit = 0
		case length >= 8:
			limit = 2
		}
		if max(len(written)-len(meant), len(meant)-len(written)) > limit {
			return 0, false
		}
		edits := distance(written, meant)
		return edits, edits <= limit
	})
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// wordsOf ignores case, and whether - or _ stands between the words.
func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' })
}

// differingParts joins the words that are left of two names without those that both begin or end with.
func differingParts(a, b []string) (string, string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return strings.Join(a, ""), strings.Join(b, "")
}

// closest returns each of the names that are close enough and have the fewest edits, once and in order.
func closest(known []string, measure func(candidate string) (edits int, isClose bool)) (best []string) {
	fewest := math.MaxInt
	for _, candidate := range known {
		switch edits, isClose := measure(candidate); {
		case !isClose || edits > fewest || slices.Contains(best, candidate):
		case edits < fewest:
			fewest = edits
			best = []string{candidate}
		default:
			best = append(best, candidate)
		}
	}
	return best
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	// The last three rows of the table of distances.
	older := make([]int, len(b)+1)
	previous := make([]int, len(b)+1)
	current := make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			current[j] = min(replace, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
