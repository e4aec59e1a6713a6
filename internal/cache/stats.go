package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
)

// maxReasons bounds the statistics, since a reason may name any option or file.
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
	Reasons  []Reason `json:"reasons"`     // why commands went uncached, most frequent first
	Causes   []Reason `json:"miss_causes"` // why they missed, likewise

	Version int `json:"-"` // the facts.Version of the last run that stored an entry
}

// A Reason is why some commands missed or went uncached.
type Reason struct {
	Reason  string `json:"reason"`
	Count   int    `json:"count"`
	Example string `json:"example"`          // the latest such command
	Detail  string `json:"detail,omitempty"` // the file or the like that was concerned in the example
}

// A tally counts one run's commands by their reason.
type tally map[string]Reason

func (t tally) note(reason, detail string, cmd proc.Command) {
	t[reason] = Reason{Reason: reason, Count: t[reason].Count + 1, Example: commandLine(cmd), Detail: detail}
}

// addTo returns the most frequent reasons of the tally and of earlier totals together.
func (t tally) addTo(totals []Reason) []Reason {
	all := maps.Clone(t)
	for _, earlier := range totals {
		if latest, ok := all[earlier.Reason]; ok {
			latest.Count += earlier.Count
			earlier = latest
		}
		all[earlier.Reason] = earlier
	}
	sorted := slices.SortedFunc(maps.Values(all), func(a, b Reason) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Reason, b.Reason))
	})
	return sorted[:min(len(sorted), maxReasons)]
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
	stats.Causes = append([]Reason{}, stats.Causes...)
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

func (s *Stats) add(counts Counts, reasons, causes tally) {
	s.Hits += counts.Hits
	s.Misses += counts.Misses
	s.Uncached += counts.Uncached
	s.Reasons = reasons.addTo(s.Reasons)
	s.Causes = causes.addTo(s.Causes)
	if counts.Misses > 0 {
		s.Version = facts.Version
	}
}

// String renders the statistics as lines of text.
func (s Stats) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Folder:    %s\nEntries:   %d\nSize:      %s\n", s.Dir, s.Entries, formatSize(s.Bytes))
	fmt.Fprintf(&text, "Hits:      %d\nMisses:    %d\nUncached:  %d\n", s.Hits, s.Misses, s.Uncached)
	writeReasons(&text, "Why commands missed", s.Causes, s.Misses)
	writeReasons(&text, "Why commands went uncached", s.Reasons, s.Uncached)
	return text.String()
}

// writeReasons ends with the number of commands whose reason is not on record, so that the list adds up to total.
func writeReasons(text *strings.Builder, title string, reasons []Reason, total int) {
	if total > 0 {
		fmt.Fprintf(text, "\n%s:\n", title)
	}
	unlisted := total
	for _, reason := range reasons {
		unlisted -= reason.Count
		fmt.Fprintf(text, "%7d  %s\n         for example: %s\n", reason.Count, reason.Reason, reason.Example)
		if reason.Detail != "" {
			fmt.Fprintf(text, "         in that case: %s\n", reason.Detail)
		}
	}
	if unlisted > 0 {
		fmt.Fprintf(text, "%7d  for other reasons, which are not on record\n", unlisted)
	}
}

// Clean empties the cache in dir and resets its statistics. Other files in dir are left alone.
func Clean(dir string) error {
	if err := store.At(dir).Clean(); err != nil {
		return fmt.Errorf("cannot clean the compile cache in %s: %w", dir, err)
	}
	return nil
}
