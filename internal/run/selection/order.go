package selection

import (
	"bytes"
	"cmp"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"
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

func bySmartOrder(a, b *Item) int {
	switch {
	case a.Last.Failed && !b.Last.Failed:
		return -1
	case b.Last.Failed && !a.Last.Failed:
		return 1
	}
	return cmp.Or(cmp.Compare(b.Last.Elapsed, a.Last.Elapsed), byName(a, b))
}

const (
	// With more new tests than this, the last one to start hardly decides when the run ends.
	maxEstimates = 5000

	typicalCompile = 4 * time.Second
	timePerByte    = 100 * time.Microsecond
	directivesSize = 64 << 10 // RUN lines stand near the top
)

// sortByEstimate puts the SYCL tests that have no history where their likely length belongs.
func sortByEstimate(items []*Item) {
	unknown := slices.DeleteFunc(slices.Clone(items), func(item *Item) bool {
		return item.Last.Elapsed != 0 || item.Test.Suite.Machine == nil || item.Test.Dir.Unsupported
	})
	if len(unknown) < 2 || len(unknown) > maxEstimates {
		return
	}
	head := make([]byte, directivesSize)
	for _, item := range unknown {
		item.Last.Elapsed = estimate(item.Test.Source(), head)
	}
	slices.SortFunc(items, bySmartOrder)
}

// estimate counts a test's compiles, which take most of its time. An unreadable test is left to planning.
func estimate(path string, head []byte) time.Duration {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	size, _ := io.ReadFull(file, head)
	_ = file.Close()
	compiles := bytes.Count(head[:size], []byte("%{build")) + bytes.Count(head[:size], []byte("%clang")) - bytes.Count(head[:size], []byte("-###"))
	return time.Duration(max(compiles, 0)) * (typicalCompile + time.Duration(size)*timePerByte)
}
