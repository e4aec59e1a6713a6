package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/store"
)

// maxReasons bounds the statistics, since a reason may name any option.
const maxReasons = 100

// Counts says how one run's compiler commands were handled.
type Counts struct {
	Hits     int `json:"hits"`
	Misses   int `json:"misses"`
	Uncached int `json:"uncached"`

	// Under Options.Verify, each hit is also one of these. The lists hold command lines.
	Verified        int      `json:"verified,omitempty"`
	Stale           []string `json:"stale,omitempty"`
	NotReproducible []string `json:"not_reproducible,omitempty"`
}

// Stats describes a cache folder, with totals since it was last cleaned.
type Stats struct {
	Dir      string   `json:"dir"`
	Entries  int      `json:"entries"`
	Bytes    int64    `json:"bytes"`
	Hits     int      `json:"hits"`
	Misses   int      `json:"misses"`
	Uncached int      `json:"uncached"`
	Reasons  []Reason `json:"reasons"` // most frequent first
}

// A Reason is why some commands went uncached.
type Reason struct {
	Reason  string `json:"reason"`
	Count   int    `json:"count"`
	Example string `json:"example"` // the latest such command
}

// ReadStats describes the cache in dir. A folder that does not exist is an empty cache.
func ReadStats(dir string) (Stats, error) {
	stored := store.At(dir)
	stats, err := readTotals(stored)
	if err == nil {
		stats.Entries, stats.Bytes, err = stored.Usage()
	}
	if err != nil {
		return Stats{}, fmt.Errorf("cannot read the compile cache in %s: %w", dir, err)
	}
	stats.Dir = dir
	stats.Reasons = append([]Reason{}, stats.Reasons...) // a list in JSON, even when empty
	return stats, nil
}

// readTotals starts again from zero when the record is missing or damaged.
func readTotals(stored store.Store) (Stats, error) {
	var stats Stats
	err := store.Read(stored.Record("stats"), &stats)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrDamaged) {
		return Stats{}, nil
	}
	return stats, err
}

func (s *Stats) add(counts Counts, reasons map[string]Reason) {
	s.Hits += counts.Hits
	s.Misses += counts.Misses
	s.Uncached += counts.Uncached
	for _, reason := range reasons {
		if i := slices.IndexFunc(s.Reasons, func(r Reason) bool { return r.Reason == reason.Reason }); i >= 0 {
			reason.Count += s.Reasons[i].Count
			s.Reasons[i] = reason
		} else {
			s.Reasons = append(s.Reasons, reason)
		}
	}
	slices.SortFunc(s.Reasons, func(a, b Reason) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Reason, b.Reason))
	})
	s.Reasons = s.Reasons[:min(len(s.Reasons), maxReasons)]
}

// String renders the statistics as lines of text.
func (s Stats) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Folder:    %s\nEntries:   %d\nSize:      %s\n", s.Dir, s.Entries, formatSize(s.Bytes))
	fmt.Fprintf(&text, "Hits:      %d\nMisses:    %d\nUncached:  %d\n", s.Hits, s.Misses, s.Uncached)
	if len(s.Reasons) > 0 {
		text.WriteString("\nWhy commands went uncached:\n")
	}
	for _, reason := range s.Reasons {
		fmt.Fprintf(&text, "%7d  %s\n         for example: %s\n", reason.Count, reason.Reason, reason.Example)
	}
	return text.String()
}

// Clean empties the cache in dir and resets its statistics. Other files in dir are left alone.
func Clean(dir string) error {
	if err := store.At(dir).Clean(); err != nil {
		return fmt.Errorf("cannot clean the compile cache in %s: %w", dir, err)
	}
	return nil
}
