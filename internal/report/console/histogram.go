package console

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/report"
)

const (
	slowestShown   = 20
	histogramWidth = 40
)

var rule = strings.Repeat("-", histogramWidth+34) + "\n"

// writeTimes prints lit's list of the slowest tests and its histogram.
// A length for the list is an option of lit 23, so it also gives that version's headings.
func writeTimes(w io.Writer, r *report.Run, length int) {
	tests := slices.DeleteFunc(r.Scheduled(), func(t *report.Test) bool { return t.Elapsed <= 0 })
	if len(tests) == 0 {
		return
	}
	slices.SortStableFunc(tests, func(a, b *report.Test) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	slices.Reverse(tests)
	slowest := tests[:min(len(tests), cmp.Or(length, slowestShown))]
	listHeading := "Slowest Tests"
	histogramHeading := "Tests Times"
	if length > 0 {
		listHeading = fmt.Sprintf("Slowest Tests (%d of %d)", len(slowest), len(tests))
		histogramHeading = fmt.Sprintf("Test Times (%d)", len(tests))
	}
	fmt.Fprint(w, listHeading, ":\n", rule)
	for _, t := range slowest {
		fmt.Fprintf(w, "%.2fs: %s\n", t.Elapsed.Seconds(), t.Name())
	}
	fmt.Fprint(w, "\n", histogramHeading, ":\n", rule)
	writeHistogram(w, tests)
	fmt.Fprint(w, rule)
}

// writeHistogram takes the tests slowest first.
func writeHistogram(w io.Writer, tests []*report.Test) {
	longest := tests[0].Elapsed.Seconds()
	step, rows := histogramRows(longest)
	counts := make([]int, rows)
	for _, t := range tests {
		counts[min(int(float64(rows)*t.Elapsed.Seconds()/longest), rows-1)]++
	}
	timeWidth := magnitude(longest)
	decimals := max(3-timeWidth, 0)
	if decimals > 0 {
		timeWidth += decimals + 1
	}
	countWidth := magnitude(float64(len(tests)))
	fmt.Fprintf(w, "[%s] :: [%s] :: [%s]\n%s",
		center("Range", 2*timeWidth+5), center("Percentage", histogramWidth), center("Count", 2*countWidth+1), rule)
	for row, count := range slices.Backward(counts) {
		fmt.Fprintf(w, "[%*.*fs,%*.*fs) :: [%-*s] :: [%*d/%*d]\n",
			timeWidth, decimals, float64(row)*step, timeWidth, decimals, float64(row+1)*step,
			histogramWidth, strings.Repeat("*", histogramWidth*count/len(tests)),
			countWidth, count, countWidth, len(tests))
	}
}

// histogramRows returns the largest round step that gives more than ten rows.
func histogramRows(longest float64) (step float64, rows int) {
	for exponent := magnitude(longest); ; exponent-- {
		for _, factor := range []float64{5, 2, 1} {
			step = factor * math.Pow10(exponent)
			rows = int(math.Ceil(longest / step))
			if rows > 10 {
				return step, rows
			}
		}
	}
}

// magnitude returns the smallest n for which x is at most 10 to the n.
func magnitude(x float64) int { return int(math.Ceil(math.Log(x) / math.Ln10)) }
