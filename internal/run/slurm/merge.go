package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	merged := &report.Run{}
	switch stop := c.stopReason(stopped); {
	case len(runs) > 0:
		merged, err = merge(runs, names, stop.Kind == "")
		if err != nil && stop.Kind == "" { // the shards do not add up to one run, but their results are still of use
			stopped = err
			if merged, err = merge(runs, names, false); err != nil {
				return 0, stopped
			}
		}
		if err != nil {
			return 0, errors.Join(err, asError(c.problems()))
		}
	case stop.Kind == report.Infrastructure:
		return 0, errors.New(stop.Message)
	case stop.Kind == "": // the filters left no test, which fails a shard only under --strict
		merged.Strict = slices.ContainsFunc(c.shards, func(s *shard) bool { return s.exit().Status != 0 })
	}
	defer merged.Close()
	c.addStop(merged, stopped)
	if missing := c.progress.total - merged.Selected; missing > 0 {
		c.options.Log.Warnf("the reports lack the %d test(s) of %s", missing, nameShards(absent))
	}
	c.shareWarnings(merged, runs)
	journal, err := c.writeEvents(ctx, merged)
	merged.AddError(err)
	c.options.Reports.Write(ctx, merged, journal)
	c.progress.console.Summary(merged)
	c.keepFolder = len(merged.Errors) > 0
	return merged.ExitStatus(), nil
}

// addStop records why the run is incomplete, if it is. A reason that another one outranks becomes an error.
func (c *coordinator) addStop(merged *report.Run, stopped error) {
	stop, ofShards := c.stopReason(stopped), merged.Stop
	if stop.Kind == "" {
		return
	}
	merged.Stop = stop
	merged.LeastStatus = 0 // the signal that ended a shard is not the whole run's, whose status is now at least 2
	if ofShards.Kind == report.Infrastructure {
		merged.AddError(asError(ofShards.Message))
	}
	if stop.Kind != report.Infrastructure {
		merged.AddError(asError(c.problems()))
	}
}

// shareWarnings puts this process's warnings into the reports, and prints those that the merge has added.
// The shards' own warnings were printed as they came.
func (c *coordinator) shareWarnings(merged *report.Run, runs []*report.Run) {
	printed := map[string]bool{}
	for _, run := range runs {
		for _, warning := range run.Warnings {
			printed[warning] = true
		}
	}
	own := c.options.Log.Warnings()
	for _, warning := range merged.Warnings {
		_, afterShardNames, _ := strings.Cut(warning, ": ")
		if !printed[warning] && !printed[afterShardNames] {
			c.options.Log.Warnf("%s", warning)
		}
	}
	merged.Warnings = append(merged.Warnings, own...)
}

// requireStatusAtMost gives a finished shard a problem if it ended worse than its results show.
func (s *shard) requireStatusAtMost(shown int) {
	if s.problem == "" && s.finished() && s.exit().Status > shown {
		s.problem = fmt.Sprintf("it exited with status %d, which the results do not show; its last message: %s",
			s.exit().Status, cmp.Or(s.latest().lastMessage, "none"))
	}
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
			s.requireStatusAtMost(run.ExitStatus())
			runs = append(runs, run)
			names = append(names, fmt.Sprint("shard ", s.number))
			continue
		}
		absent = append(absent, s.number)
		selectedNothing := c.options.AllowEmptyRuns && s.finished() && s.exit().NoEvents && s.exit().Status <= 1
		if s.problem == "" && !selectedNothing {
			s.problem = "its results cannot be read: " + err.Error()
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
