// Package selection decides which of the discovered tests a run executes, and in which order.
package selection

import (
	"errors"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/affected"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// An Item is a test file, with those of its results that the filters let through.
type Item struct {
	Test    *suite.Test
	Name    string
	Results []runner.Test
	Last    history.Entry // zero if it has never run
	// Declined says that it belongs to this shard, whose report must name it, but that it is left out there.
	Declined bool

	estimate time.Duration // of a test that has never run
}

// Options are the ways to select.
type Options struct {
	Filter, FilterOut *pyregex.Pattern
	FailedOnly        bool
	Queries           []*Query             // all must hold
	Named             map[*suite.Test]bool // nil, or the only tests that are wanted
	Affected          affected.Tests       // applied within the shard
	Shard, Shards     int                  // 0 without sharding
	MaxTests          int
	Order             Order
}

// A Source holds the tests to select from, and what else selecting needs to know.
type Source struct {
	Tests   []suite.Test
	Planner Planner
	Balance Times // nil to shard by position
	Workers int
	Log     *diag.Log
}

// A Planner is the part of [plan.Planner] that selecting uses.
type Planner interface {
	Tests(*suite.Test) []runner.Test
	Requirements(*suite.Test) []directives.Condition
	Plans(*suite.Test) []*plan.Plan
}

// A Selection divides the discovered tests.
type Selection struct {
	Chosen   []*Item // in the order in which to begin them
	Excluded []runner.Test
	// ExcludedShards counts those of GoogleTest programs. Their cases are unknown, so as in lit no report has them.
	ExcludedShards int
	Shard          *report.Shard
}

// Results returns the number of results that the chosen tests give.
func (s *Selection) Results() (count int) {
	for _, item := range s.Chosen {
		count += len(item.Results)
	}
	return count
}

// ErrNoMatch says that the filters left nothing.
var ErrNoMatch = errors.New("filter did not match any tests")

// A NothingChosen error says that there is rightly no test to run.
type NothingChosen string

func (e NothingChosen) Error() string { return string(e) }

// ErrNoneAffected says that the filters left tests, but none that is affected.
const ErrNoneAffected NothingChosen = "no test is affected by the changes"

// Filter applies the filters alone, and keeps the order.
func Filter(from Source, options Options) ([]*Item, error) {
	s := &selector{from: from, options: options, result: &Selection{}}
	if err := s.filterAll(); err != nil {
		return nil, err
	}
	if len(s.result.Chosen) == 0 {
		return nil, ErrNoMatch
	}
	return s.result.Chosen, nil
}

// Select applies the filters, the shard, the order and the limit.
func Select(from Source, options Options) (*Selection, error) {
	s := &selector{from: from, options: options, result: &Selection{}}
	if err := s.filterAll(); err != nil {
		return nil, err
	}
	result := s.result
	if len(result.Chosen) == 0 {
		return nil, ErrNoMatch
	}
	if options.Shards > 0 {
		s.takeShard()
	}
	declined, err := s.decline()
	if err != nil {
		return nil, err
	}
	if options.Shards == 0 { // so no report has to name them
		s.exclude(declined...)
		if declined = nil; len(result.Chosen) == 0 {
			return nil, ErrNoneAffected
		}
	}
	options.Order.sort(result.Chosen)
	if limit := options.MaxTests; limit > 0 && limit < len(result.Chosen) {
		s.exclude(result.Chosen[limit:]...)
		result.Chosen = result.Chosen[:limit]
	}
	if options.Order == Smart && from.Workers > 1 {
		sortByEstimate(result.Chosen, from.Planner)
	}
	result.Chosen = append(result.Chosen, declined...)
	return result, nil
}

// A selector holds the state of one call of [Select].
type selector struct {
	from    Source
	options Options
	result  *Selection
}

func (s *selector) filterAll() error {
	times := map[*suite.Suite]history.Times{}
	items := make([]Item, len(s.from.Tests))
	for i := range s.from.Tests {
		t := &s.from.Tests[i]
		if _, read := times[t.Suite]; !read {
			times[t.Suite] = history.Read(t.Suite.ExecRoot, t.Suite.SourceRoot)
		}
		items[i] = Item{Test: t, Name: t.Name(), Results: s.from.Planner.Tests(t), Last: times[t.Suite][t.Path]}
		if err := s.filter(&items[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *selector) filter(item *Item) error {
	wanted, err := s.satisfiesQueries(item, false)
	isUnnamed := s.options.Named != nil && !s.options.Named[item.Test]
	if !wanted || isUnnamed || s.options.FailedOnly && !item.Last.Failed {
		s.exclude(item)
		return err
	}
	matches := func(pattern *pyregex.Pattern, result runner.Test) bool {
		found, searchErr := pattern.Search(item.Name)
		err = errors.Join(err, searchErr)
		if found || result.Variant == "" {
			return found
		}
		for _, alias := range plan.Aliases(item.Test, result) {
			inAlias, searchErr := pattern.Search(alias.Name())
			err = errors.Join(err, searchErr)
			found = found || inAlias
		}
		return found
	}
	keep, drop := s.options.Filter, s.options.FilterOut
	item.Results = slices.DeleteFunc(item.Results, func(result runner.Test) bool {
		leftOut := keep != nil && !matches(keep, result) || drop != nil && matches(drop, result)
		if leftOut {
			s.excludeResults(item, result)
		}
		return leftOut
	})
	if len(item.Results) > 0 {
		s.result.Chosen = append(s.result.Chosen, item)
	}
	return err
}

// satisfiesQueries evaluates the queries that apply before the shard is taken, or those that apply after it.
// Queries on history apply after it: history differs between machines, and every machine must divide alike.
func (s *selector) satisfiesQueries(item *Item, afterShard bool) (bool, error) {
	for _, query := range s.options.Queries {
		appliesAfterShard := s.options.Shards > 0 && query.usesHistory()
		if appliesAfterShard != afterShard {
			continue
		}
		if holds, err := query.matches(item, s.from.Planner.Requirements); !holds {
			return false, err
		}
	}
	return true, nil
}

// decline takes out of the shard, and returns, the tests that a query on history rejects or that are not
// affected. Both depend on what this machine has recorded.
func (s *selector) decline() (declined []*Item, err error) {
	for _, item := range s.result.Chosen {
		wanted, err := s.satisfiesQueries(item, true)
		if err != nil {
			return nil, err
		}
		if !wanted || !s.options.Affected.Include(item.Test) {
			item.Declined = true
			declined = append(declined, item)
		}
	}
	s.result.Chosen = slices.DeleteFunc(s.result.Chosen, func(item *Item) bool { return item.Declined })
	return declined, nil
}

func (s *selector) exclude(items ...*Item) {
	for _, item := range items {
		s.excludeResults(item, item.Results...)
	}
}

func (s *selector) excludeResults(item *Item, results ...runner.Test) {
	if plan.IsShard(item.Test) {
		s.result.ExcludedShards += len(results)
	} else {
		s.result.Excluded = append(s.result.Excluded, results...)
	}
}

// DeclinedPlans returns the plans of an item that is declined.
func (i *Item) DeclinedPlans() []runner.Plan {
	const reason = "--select or --affected-* leaves it out"
	return slices.Repeat([]runner.Plan{{Verdict: runner.Excluded, Log: reason, Reason: reason}}, len(i.Results))
}
