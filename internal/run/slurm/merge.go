package slurm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// finish merges the shards' results, writes the reports and prints the summary.
// stopped is why the run was cut short, or nil.
func (c *coordinator) finish(ctx context.Context, stopped error) (status int, err error) {
	runs, names, absent := c.readJournals()
	defer func() {
		for _, run := range runs {
			run.Close()
		}
	}()
	stop := c.stopReason(stopped)
	merged := &report.Run{}
	switch {
	case len(runs) > 0:
		merged, err = merge(runs, names, stop.Kind == "")
		if err != nil {
			return 0, errors.Join(err, asError(c.problems()))
		}
	case stop.Kind == report.Infrastructure:
		return 0, errors.New(stop.Message)
	case stop.Kind == "": // the filters left no test, and --allow-empty-runs permits that
		return c.shards[0].exit().Status, nil
	}
	defer merged.Close()
	if stop.Kind != "" {
		merged.Stop = stop
	}
	if missing := c.progress.total - merged.Selected; missing > 0 {
		c.options.Log.Warnf("the reports lack the %d test(s) of %s", missing, nameShards(absent))
	}
	journal, err := c.writeEvents(ctx, merged)
	merged.AddError(err)
	c.options.Reports.Write(ctx, merged, journal)
	c.progress.console.Summary(merged)
	return merged.ExitStatus(), nil
}

func asError(message string) error {
	if message == "" {
		return nil
	}
	return errors.New(message)
}

// readJournals reads each shard's journal. It also returns the numbers of the shards that have none.
func (c *coordinator) readJournals() (runs []*report.Run, names []string, absent []int) {
	for _, s := range c.shards {
		a := s.best()
		if a == nil || a.journal.offset == 0 && !s.finished() {
			absent = append(absent, s.number)
			continue
		}
		run, err := report.Read(a.journal.path)
		if err == nil {
			runs = append(runs, run)
			names = append(names, fmt.Sprint("shard ", s.number))
			continue
		}
		absent = append(absent, s.number)
		if s.problem == "" && !errors.Is(err, fs.ErrNotExist) {
			s.problem = err.Error()
		}
	}
	return runs, names, absent
}

// merge requires that the shards cover the selection, unless the run is already known to be incomplete.
func merge(runs []*report.Run, names []string, complete bool) (*report.Run, error) {
	if !complete {
		for _, run := range runs {
			run.Shard = nil
		}
	}
	return report.Merge(runs, names)
}

// stopReason returns why the run is incomplete.
// A signal or a closed stdout takes precedence over the shards' problems.
func (c *coordinator) stopReason(stopped error) report.Stop {
	return report.StopFor(errors.Join(stopped, asError(c.problems())))
}

// problems returns a line for each different problem, with the shards that had it.
func (c *coordinator) problems() string {
	var lines []string
	shards := map[string][]int{}
	for _, s := range c.shards {
		if s.problem != "" && !slices.Contains(lines, s.problem) {
			lines = append(lines, s.problem)
		}
		shards[s.problem] = append(shards[s.problem], s.number)
	}
	for i, problem := range lines {
		lines[i] = nameShards(shards[problem]) + ": " + problem
	}
	return strings.Join(lines, "\n")
}

// writeEvents writes all but the end of the --events file, if there is one.
// That waits until the end, because a later attempt may replace a result.
func (c *coordinator) writeEvents(ctx context.Context, merged *report.Run) (*report.Journal, error) {
	if c.options.EventsFile == "" {
		return nil, nil
	}
	var planned []runner.Test
	for _, t := range merged.Tests {
		planned = append(planned, t.Test)
	}
	journal, err := report.CreateJournal(ctx, c.options.EventsFile, merged, planned)
	if err != nil {
		return nil, err
	}
	for _, t := range merged.Tests {
		journal.Result(t)
	}
	return journal, nil
}
