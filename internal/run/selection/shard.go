package selection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report"
)

// takeShard keeps one shard. Every machine gets the same division, because local history has no say in it.
func (s *Selection) takeShard(o Options) {
	all := s.Chosen
	slices.SortStableFunc(all, byName)
	var names []string
	for _, item := range all {
		for _, result := range item.Results {
			names = append(names, result.Name())
		}
	}
	slices.Sort(names)
	s.Shard = &report.Shard{Index: o.Shard, Count: o.Shards, Total: len(names), Digest: report.NamesDigest(names)}

	shardOf := func(position int) int { return position % o.Shards }
	if o.Balance != nil {
		shards := balance(all, o.Balance, o.Shards)
		shardOf = func(position int) int { return shards[position] }
	}
	var positions []string
	s.Chosen = nil
	for i, item := range all {
		if shardOf(i) != o.Shard-1 {
			s.exclude(item)
		} else if s.Chosen = append(s.Chosen, item); len(positions) < 3 {
			positions = append(positions, fmt.Sprint(i+1))
		}
	}
	if len(s.Chosen) > len(positions) {
		positions = append(positions, "...")
	}
	rule := fmt.Sprintf("#(%d*k)+%d", o.Shards, o.Shard)
	if o.Balance != nil {
		rule = "balanced by time"
	}
	o.Log.Notef("Selecting shard %d/%d = size %d/%d = tests %s = [%s]", o.Shard, o.Shards, len(s.Chosen), len(all), rule, strings.Join(positions, ", "))
}

// balance gives each test, longest first, to the shard with the least work so far. A new test counts as an average one.
func balance(items []*Item, times map[string]time.Duration, shards int) []int {
	var total time.Duration
	for _, elapsed := range times {
		total += elapsed
	}
	average := total / time.Duration(max(len(times), 1))
	costs, longestFirst := make([]time.Duration, len(items)), make([]int, len(items))
	for i, item := range items {
		elapsed, known := times[item.Name]
		if !known {
			elapsed = average
		}
		costs[i], longestFirst[i] = max(elapsed, time.Millisecond), i
	}
	slices.SortStableFunc(longestFirst, func(a, b int) int { return cmp.Compare(costs[b], costs[a]) })
	loads, shardOf := make([]time.Duration, min(shards, len(items))), make([]int, len(items))
	for _, i := range longestFirst {
		shardOf[i] = slices.Index(loads, slices.Min(loads))
		loads[shardOf[i]] += costs[i]
	}
	return shardOf
}

// ReadTimes returns how long each test file took in an earlier report, its devices together.
func ReadTimes(path string) (map[string]time.Duration, error) {
	earlier, err := report.Read(path)
	if err != nil {
		return nil, err
	}
	defer earlier.Close()
	times := map[string]time.Duration{}
	for _, t := range earlier.Tests {
		if test := t.Test; t.Elapsed > 0 {
			test.Variant = ""
			times[test.Name()] += t.Elapsed
		}
	}
	return times, nil
}
