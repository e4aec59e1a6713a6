package slurm

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// conclude merges, writes the reports and sums up. Unless it is nil, stopped is why the run was cut short.
func (r *run) conclude(stopped error) (status int, err error) {
	runs, names, absent := r.readJournals()
	defer func() {
		for _, run := range runs {
			run.Close()
		}
	}()
	stop := r.stopReason(stopped)
	merged := &report.Run{}
	switch {
	case len(runs) > 0:
		if merged, err = merge(runs, names, stop.Kind == ""); err != nil {
			return 0, errors.Join(err, asError(r.problems()))
		}
	case stop.Kind == report.Infrastructure:
		return 0, errors.New(stop.Message)
	case stop.Kind == "": // the filters left no test, and --allow-empty-runs permits that
		return r.shards[0].outcome().Status, nil
	}
	defer merged.Close()
	if stop.Kind != "" {
		merged.Stop = stop
	}
	if missing := r.progress.total - merged.Selected; missing > 0 {
		r.Log.Warnf("the reports lack the %d test(s) of %s", missing, named(absent))
	}
	err = errors.Join(r.Reports.Write(merged), r.writeEvents(merged))
	r.progress.console.Summary(merged)
	return merged.ExitStatus(), err
}

func asError(message string) error {
	if message == "" {
		return nil
	}
	return errors.New(message)
}

// readJournals also returns the numbers of the shards that have none.
func (r *run) readJournals() (runs []*report.Run, names []string, absent []int) {
	for _, s := range r.shards {
		a := s.best()
		if a == nil || a.journal.offset == 0 && !s.finished() {
			absent = append(absent, s.number)
			continue
		}
		run, err := report.Read(a.journal.path)
		if err == nil {
			runs, names = append(runs, run), append(names, fmt.Sprint("shard ", s.number))
			continue
		}
		if absent = append(absent, s.number); s.problem == "" && !errors.Is(err, fs.ErrNotExist) {
			s.problem = err.Error()
		}
	}
	return runs, names, absent
}

// merge insists that the shards cover the selection, unless the run is already known to be incomplete.
func merge(runs []*report.Run, names []string, complete bool) (*report.Run, error) {
	if !complete {
		for _, run := range runs {
			run.Shard = nil
		}
	}
	return report.Merge(runs, names)
}

// stopReason prefers a signal or a closed output to the shards' problems, which those cause.
func (r *run) stopReason(stopped error) report.Stop {
	return report.StopFor(errors.Join(stopped, asError(r.problems())))
}

// problems has a line for each different problem, with the shards that had it.
func (r *run) problems() string {
	var lines []string
	shards := map[string][]int{}
	for _, s := range r.shards {
		if s.problem != "" && !slices.Contains(lines, s.problem) {
			lines = append(lines, s.problem)
		}
		shards[s.problem] = append(shards[s.problem], s.number)
	}
	for i, problem := range lines {
		lines[i] = named(shards[problem]) + ": " + problem
	}
	return strings.Join(lines, "\n")
}

// writeEvents comes last, because until then a result may be replaced by that of another attempt.
func (r *run) writeEvents(merged *report.Run) error {
	if r.EventsFile == "" {
		return nil
	}
	var planned []runner.Test
	for _, t := range merged.Tests {
		planned = append(planned, t.Test)
	}
	journal, err := report.CreateJournal(r.EventsFile, merged, planned)
	if err != nil {
		return err
	}
	for _, t := range merged.Tests {
		journal.Result(t)
	}
	return journal.Close(merged)
}
