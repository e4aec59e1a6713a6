package testrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/affected"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
)

// Choices are the ways to choose tests that need more than the tests themselves.
type Choices struct {
	Names    []string // as a run prints them
	FailedIn []string // reports
	Changes  affected.Changes
	Balance  string // a report

	areRead bool
	failed  []string
	times   selection.Times
}

// ReadChoices takes the names out of the paths, finds their suite if no path is left, and reads the reports that
// choose tests. [Open] calls it, unless a caller that may overwrite those reports has done so earlier.
func (o *Options) ReadChoices() (err error) {
	c := &o.Choices
	if c.areRead {
		return nil
	}
	c.areRead = true
	o.Paths, c.Names = selection.SplitArguments(o.Paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
	if c.times, err = selection.ReadTimes(c.Balance); err != nil {
		return fmt.Errorf("--balance: %w", err)
	}
	for _, path := range c.FailedIn {
		names, err := selection.FailedIn(path)
		if err != nil {
			return fmt.Errorf("--failed-in: %w", err)
		}
		c.failed = append(c.failed, names...)
	}
	if len(o.Paths) > 0 {
		return nil
	}
	inSuite := ""
	if names := slices.Concat(c.Names, c.failed); len(names) > 0 {
		_, inSuite, _ = strings.Cut(names[0], " :: ")
		inSuite, _, _ = strings.Cut(inSuite, " [")
	}
	home, err := suite.Locate(inSuite, o.Workspace.Suite)
	o.Paths = []string{home}
	return err
}

// Select applies every option that chooses tests. It returns nil if the filters match nothing and that is allowed.
func (s *Session) Select(ctx context.Context) (_ *selection.Selection, err error) {
	log := s.options.log()
	options := s.options.Selection
	if options.Named, err = s.namedTests(); err != nil {
		return nil, err
	}
	if options.Affected, err = s.Affected(ctx); err != nil {
		return nil, err
	}
	selected, err := selection.Select(s.source(), options)
	discovered := len(s.Found.Tests)
	switch {
	case errors.Is(err, selection.ErrNoMatch) && s.options.AllowEmptyRuns:
		log.Warnf("%v (of %d discovered), which --allow-empty-runs permits", err, discovered)
		return nil, nil
	case errors.Is(err, selection.ErrNoMatch):
		return nil, fmt.Errorf("%w (of %d discovered); use --allow-empty-runs if that is fine", err, discovered)
	case err != nil:
		return nil, err
	}
	if len(selected.Chosen) == 0 {
		log.Warnf("shard does not contain any tests; consider decreasing the number of shards")
	} else if options.Affected != nil && selected.Chosen[0].Declined {
		log.Notef("no test of this shard is affected by the changes")
	}
	return selected, nil
}

// Filtered returns the tests that the names and the filters leave, in the order in which they were found.
func (s *Session) Filtered() ([]*selection.Item, error) { return s.filter(s.options.Selection) }

func (s *Session) filter(options selection.Options) (_ []*selection.Item, err error) {
	if options.Named, err = s.namedTests(); err != nil {
		return nil, err
	}
	return selection.Filter(s.source(), options)
}

func (s *Session) source() selection.Source {
	o := s.options
	return selection.Source{
		Tests: s.Found.Tests, Planner: s.Planner, Balance: o.Choices.times, Workers: o.Runner.Workers, Log: o.log(),
	}
}

// namedTests returns nil unless names or --failed-in were given.
func (s *Session) namedTests() (map[*suite.Test]bool, error) {
	c := &s.options.Choices
	if len(c.Names)+len(c.FailedIn) == 0 {
		return nil, nil
	}
	if len(c.Names)+len(c.failed) == 0 {
		return nil, selection.NothingChosen("no test failed in " + diag.ListSome(c.FailedIn))
	}
	paths := strings.Join(s.options.Paths, ", ")
	named, unknown := selection.Named(s.Found.Tests, slices.Concat(c.Names, c.failed))
	if at := slices.IndexFunc(unknown, func(name string) bool { return slices.Contains(c.Names, name) }); at >= 0 {
		var known []string
		for i := range s.Found.Tests {
			known = append(known, s.Found.Tests[i].Name())
		}
		return nil, fmt.Errorf("there is no test %q in %s%s", unknown[at], paths, diag.Hint(unknown[at], known))
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("--failed-in: none of the failing tests is in %s: %s", paths, diag.ListSome(unknown))
	}
	if len(unknown) > 0 {
		s.options.log().Warnf("--failed-in: these failing tests are not in %s: %s", paths, diag.ListSome(unknown))
	}
	return named, nil
}

// Affected returns nil if the run is not limited to affected tests.
func (s *Session) Affected(ctx context.Context) (affected.Tests, error) {
	changes := s.options.Choices.Changes
	if s.limit != nil || !changes.AreGiven() {
		return s.limit, nil
	}
	changed, err := changes.Files(ctx, s.Found.Suites, s.options.log())
	if err != nil {
		return nil, err
	}
	return s.Index().Affected(changed), nil
}

// LimitTo replaces --affected-by and --affected-since.
func (s *Session) LimitTo(tests affected.Tests) { s.limit = tests }
