package testrun

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// A recorder hands the runner's events to the console, the journal, the reports and the history.
type recorder struct {
	*run
	record  *report.Run
	console *console.Console
	journal *report.Journal // nil without --events
	times   map[*suite.Suite]history.Times
	stop    context.CancelCauseFunc

	failures int
}

func (r *recorder) openJournal(jobs []runner.Job) (err error) {
	if r.EventsFile == "" {
		return nil
	}
	var planned []runner.Test
	for _, job := range jobs {
		planned = append(planned, job.Tests...)
	}
	r.journal, err = report.CreateJournal(r.EventsFile, r.record, planned)
	return err
}

func (r *recorder) begin() {
	excluded := r.selected.Excluded
	r.console.Begin(r.record.Selected, r.record.Selected+len(excluded), r.record.Workers)
	for i, test := range excluded {
		r.add(&report.Test{Result: runner.Result{Test: test, Verdict: runner.Excluded}, Order: len(r.selected.Chosen) + i})
	}
}

func (r *recorder) add(t *report.Test) {
	if r.journal != nil {
		if r.journal.Result(t); r.journal.Err() != nil {
			r.stop(r.journal.Err())
		}
	}
	r.record.Add(t)
}

func (r *recorder) handle(event runner.Event) {
	finished, isResult := event.(runner.Finished)
	if !isResult {
		if change, ok := event.(runner.DeviceChanged); ok {
			r.record.AddDeviceChange(change)
		}
		if r.journal != nil {
			r.journal.Event(event)
		}
		r.console.Event(event)
		return
	}
	test := r.selected.Chosen[finished.Job].Test
	t := &report.Test{Result: *finished.Result, Order: finished.Job}
	if t.Verdict.IsFailure() {
		t.Rerun = r.rerunCommand(test, t.Test.Variant)
	}
	if !r.selected.Chosen[finished.Job].Declined {
		if t.FailsRun() {
			if r.failures++; r.failures == r.Runner.MaxFailures {
				r.console.Stopping() // this log may be the one that nobody reads
			}
		}
		r.noteTime(test, t)
		if stage := r.stageOf(test); stage != nil {
			stage.finished(test, finished.Result)
		}
	}
	shown := *t // Add takes the log, and the journal must not wait for a slow console
	r.add(t)
	r.console.Result(&shown)
}

func (r *recorder) rerunCommand(test *suite.Test, variant string) string {
	command := append(slices.Clone(r.Rerun), "-v")
	if variant != "" {
		command = append(command, "--filter", pyregex.Escape("["+variant+"]"))
	}
	return words.JoinForUser(append(command, filepath.Join(test.Suite.Home, filepath.FromSlash(test.Path))))
}

// noteTime keeps one entry for a file, whatever the number of its devices.
func (r *recorder) noteTime(test *suite.Test, t *report.Test) {
	if r.SkipHistory || t.Verdict == runner.Skipped {
		return
	}
	if r.times[test.Suite] == nil {
		r.times[test.Suite] = history.Times{}
	}
	r.times[test.Suite][test.Path] = r.times[test.Suite][test.Path].With(t.Verdict, t.Elapsed)
}

// end writes what is stored before what is shown, because a reader of the console can hold us up.
func (r *recorder) end(ctx context.Context) (status int, err error) {
	stale := r.noteCache()
	if r.journal != nil {
		err = r.journal.Close(r.record)
	}
	err = errors.Join(err, r.endStages(), r.Reports.Write(r.record))
	for s, times := range r.times {
		if err := history.Record(s.ExecRoot, s.SourceRoot, times); err != nil {
			r.log.Warnf("could not save test times: %v", err)
		}
	}
	r.console.Summary(r.record)
	if count := r.log.Count(diag.Warning); count > 0 && r.log.Shown() >= diag.Warning {
		r.console.Message(fmt.Sprintf("\n%d warning(s) in tests", count))
	}
	r.console.Close()
	if status = r.record.ExitStatus(); status == 0 && errors.Is(context.Cause(ctx), report.ErrOutputClosed) {
		r.record.Stop = report.StopFor(report.ErrOutputClosed)
		status = r.record.ExitStatus()
	}
	if stale > 0 {
		err = errors.Join(err, fmt.Errorf("the compile cache had %d stale result(s); please report this", stale))
	}
	return status, err
}

// noteCache puts the compile cache into the summary, and returns the number of stale entries.
func (r *recorder) noteCache() (stale int) {
	counts, used := r.workspace.CacheCounts()
	if !used {
		return 0
	}
	parts := []report.Part{{Name: "hits", Count: counts.Hits}, {Name: "misses", Count: counts.Misses}, {Name: "uncached", Count: counts.Uncached}}
	if r.Workspace.Cache.Verify {
		parts = append(parts, report.Part{Name: "verified", Count: counts.Verified}, report.Part{Name: "stale", Count: len(counts.Stale)},
			report.Part{Name: "not reproducible", Count: len(counts.NotReproducible)})
	}
	r.record.Counters = append(r.record.Counters, report.Counter{Title: "Compile Cache", Parts: parts})
	for _, command := range counts.Stale {
		r.log.Warnf("stale cache entry for: %s", command)
	}
	for _, command := range counts.NotReproducible {
		r.log.Notef("this build is not reproducible, so its cache entry cannot be verified: %s", command)
	}
	return len(counts.Stale)
}
