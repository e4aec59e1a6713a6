package selection

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// An Order is a value of --order.
type Order string

// The orders.
const (
	Smart   Order = "smart" // earlier failures first, then the longest
	Lexical Order = "lexical"
	Random  Order = "random"
)

func (o Order) sort(items []*Item) {
	switch o {
	case Random:
		rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	case Lexical:
		slices.SortFunc(items, byName)
	default:
		slices.SortFunc(items, bySmartOrder)
	}
}

func byName(a, b *Item) int { return strings.Compare(a.Name, b.Name) }

func (i *Item) expectedTime() time.Duration { return cmp.Or(i.Last.Elapsed, i.estimate) }

func bySmartOrder(a, b *Item) int {
	switch {
	case a.Last.Failed && !b.Last.Failed:
		return -1
	case b.Last.Failed && !a.Last.Failed:
		return 1
	}
	return cmp.Or(cmp.Compare(b.expectedTime(), a.expectedTime()), byName(a, b))
}

const (
	// With more new tests than this, the last one to start hardly decides when the run ends.
	maxEstimates = 5000

	typicalCompile = 4 * time.Second
	timePerByte    = 100 * time.Microsecond // of the source, for each compile
	mostBytes      = 64 << 10               // a larger source is mostly data
)

// sortByEstimate orders the SYCL tests that have no history by the time that their compiles will probably take.
func sortByEstimate(items []*Item, planner Planner) {
	var unknown []*Item
	for _, item := range items {
		machine := item.Test.Suite.Machine
		if item.Last.Elapsed == 0 && machine != nil && machine.Mode != sycl.RunOnly {
			unknown = append(unknown, item)
		}
	}
	if len(unknown) < 2 || len(unknown) > maxEstimates {
		return
	}
	for _, item := range unknown {
		item.estimate = estimate(item.Test, planner)
	}
	slices.SortFunc(items, bySmartOrder)
}

func estimate(t *suite.Test, planner Planner) time.Duration {
	info, err := os.Stat(t.Source())
	if err != nil {
		return 0
	}
	compiles := 0
	for _, p := range planner.Plans(t) {
		compiles = max(compiles, p.Compiles()) // the plans of one file reuse each other's builds
	}
	return time.Duration(compiles) * (typicalCompile + time.Duration(min(info.Size(), mostBytes))*timePerByte)
}
