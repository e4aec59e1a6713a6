// Package selection decides which of the discovered tests a run executes, and in which order.
package selection

import (
	"errors"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// An Item is a test file, with those of its results that are meant.
type Item struct {
	Test    *suite.Test
	Name    string
	Results []runner.Test
	Last    history.Entry // zero if it has never run
	// Declined says that it belongs to this shard, whose report must name it, but that --select leaves it out.
	Declined bool
}

// Options are the ways to select.
type Options struct {
	Filter, FilterOut *pyregex.Pattern
	FailedOnly        bool
	Queries           []*Query                                 // all must hold
	Requirements      func(*suite.Test) []directives.Condition // for the queries
	Shard, Shards     int                                      // 0 without sharding
	Balance           map[string]time.Duration                 // by full name; nil to shard by position
	MaxTests          int
	Order             Order
	Workers           int
	Log               *diag.Log
}

// A Selection divides the discovered tests.
type Selection struct {
	Chosen   []*Item // in the order in which to begin them
	Excluded []runner.Test
	Shard    *report.Shard
}

// ErrNoMatch says that the filters left nothing.
var ErrNoMatch = errors.New("filter did not match any tests")

// Select applies the filters, the shard, the order and the limit. The function names a test's results.
func Select(tests []suite.Test, results func(*suite.Test) []runner.Test, o Options) (*Selection, error) {
	s := &Selection{}
	times := map[*suite.Suite]history.Times{}
	items := make([]Item, len(tests))
	for i := range tests {
		t := &tests[i]
		if _, read := times[t.Suite]; !read {
			times[t.Suite] = history.Read(t.Suite.ExecRoot, t.Suite.SourceRoot)
		}
		items[i] = Item{Test: t, Name: t.Name(), Results: results(t), Last: times[t.Suite][t.Path]}
		if err := s.filter(&items[i], o); err != nil {
			return nil, err
		}
	}
	if len(s.Chosen) == 0 {
		return nil, ErrNoMatch
	}
	if o.Shards > 0 {
		s.takeShard(o)
	}
	declined, err := s.decline(o)
	if err != nil {
		return nil, err
	}
	o.Order.sort(s.Chosen)
	if o.MaxTests > 0 && o.MaxTests < len(s.Chosen) {
		s.exclude(s.Chosen[o.MaxTests:]...)
		s.Chosen = s.Chosen[:o.MaxTests]
	}
	if o.Order == Smart && o.Workers > 1 {
		sortByEstimate(s.Chosen)
	}
	s.Chosen = append(s.Chosen, declined...)
	return s, nil
}

// satisfies evaluates the queries that apply before the shard is taken, or those that apply after it. History differs
// between machines and changes as shards finish, so it must have no say in the division.
func (o Options) satisfies(item *Item, afterShard bool) (bool, error) {
	for _, query := range o.Queries {
		if afterShard != (o.Shards > 0 && query.usesHistory()) {
			continue
		}
		if holds, err := query.matches(item, o.Requirements); !holds {
			return false, err
		}
	}
	return true, nil
}

// decline takes out of the shard the tests that a query on history does not want.
func (s *Selection) decline(o Options) (declined []*Item, err error) {
	for _, item := range s.Chosen {
		wanted, err := o.satisfies(item, true)
		if err != nil {
			return nil, err
		}
		if item.Declined = !wanted; item.Declined {
			declined = append(declined, item)
		}
	}
	s.Chosen = slices.DeleteFunc(s.Chosen, func(item *Item) bool { return item.Declined })
	return declined, nil
}

// DeclinedPlans returns the plans of an item that is declined.
func (i *Item) DeclinedPlans() []runner.Plan {
	const reason = "--select leaves it out"
	return slices.Repeat([]runner.Plan{{Verdict: runner.Excluded, Log: reason, Reason: reason}}, len(i.Results))
}

func (s *Selection) exclude(items ...*Item) {
	for _, item := range items {
		s.Excluded = append(s.Excluded, item.Results...)
	}
}

func (s *Selection) filter(item *Item, o Options) (err error) {
	if wanted, err := o.satisfies(item, false); !wanted || o.FailedOnly && !item.Last.Failed {
		s.exclude(item)
		return err
	}
	matches := func(pattern *pyregex.Pattern, result runner.Test) bool {
		found, searchErr := pattern.Search(item.Name)
		if !found && searchErr == nil && result.Variant != "" {
			found, searchErr = pattern.Search(result.Name())
		}
		err = errors.Join(err, searchErr)
		return found
	}
	item.Results = slices.DeleteFunc(item.Results, func(result runner.Test) bool {
		out := o.Filter != nil && !matches(o.Filter, result) || o.FilterOut != nil && matches(o.FilterOut, result)
		if out {
			s.Excluded = append(s.Excluded, result)
		}
		return out
	})
	if len(item.Results) > 0 {
		s.Chosen = append(s.Chosen, item)
	}
	return err
}
