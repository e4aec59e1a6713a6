package selection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report"
)

// takeShard keeps one shard. Every machine gets the same division, because local history does not affect it.
func (s *selector) takeShard() {
	index, count := s.options.Shard, s.options.Shards
	all := s.result.Chosen
	slices.SortStableFunc(all, byName)
	var names []string
	for _, item := range all {
		for _, result := range item.Results {
			names = append(names, result.Name())
		}
	}
	s.result.Shard = &report.Shard{Index: index, Count: count, Total: len(names), Digest: report.NamesDigest(names)}

	shardOf := func(position int) int { return position % count }
	rule := fmt.Sprintf("#(%d*k)+%d", count, index)
	if s.from.Balance != nil {
		shards := balance(all, s.from.Balance, count)
		shardOf = func(position int) int { return shards[position] }
		rule = "balanced by time"
	}
	var own []*Item
	var firstPositions []string
	for i, item := range all {
		if shardOf(i) != index-1 {
			s.exclude(item)
			continue
		}
		own = append(own, item)
		if len(firstPositions) < 3 {
			firstPositions = append(firstPositions, fmt.Sprint(i+1))
		}
	}
	if len(own) > len(firstPositions) {
		firstPositions = append(firstPositions, "...")
	}
	s.result.Chosen = own
	s.from.Log.Notef("Selecting shard %d/%d = size %d/%d = tests %s = [%s]",
		index, count, len(own), len(all), rule, strings.Join(firstPositions, ", "))
}

// balance gives each test, longest first, to the shard with the least work so far.
// A new test counts as an average one.
func balance(items []*Item, times Times, shards int) []int {
	var total time.Duration
	for _, elapsed := range times {
		total += elapsed
	}
	average := total / time.Duration(max(len(times), 1))
	costs := make([]time.Duration, len(items))
	longestFirst := make([]int, len(items))
	for i, item := range items {
		elapsed, known := times[item.Name]
		if !known {
			elapsed = average
		}
		costs[i] = max(elapsed, time.Millisecond)
		longestFirst[i] = i
	}
	slices.SortStableFunc(longestFirst, func(a, b int) int { return cmp.Compare(costs[b], costs[a]) })
	loads := make([]time.Duration, min(shards, len(items)))
	shardOf := make([]int, len(items))
	for _, i := range longestFirst {
		shardOf[i] = slices.Index(loads, slices.Min(loads))
		loads[shardOf[i]] += costs[i]
	}
	return shardOf
}

// Times holds how long each test file took, all its devices together, by full name.
type Times map[string]time.Duration

// ReadTimes reads the times of an earlier report. It returns nil if path is empty.
func ReadTimes(path string) (Times, error) {
	if path == "" {
		return nil, nil
	}
	earlier, err := report.Read(path)
	if err != nil {
		return nil, err
	}
	defer earlier.Close()
	times := Times{}
	for _, t := range earlier.WithoutCases() {
		if test := t.Test; t.Elapsed > 0 {
			test.Variant = ""
			times[test.Name()] += t.Elapsed
		}
	}
	return times, nil
}
