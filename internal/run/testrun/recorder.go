package testrun

import (
	"context"
	"errors"
	"fmt"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// A recorder hands the runner's events to the console, the event file, the reports, the manifest and the history.
type recorder struct {
	options *Options
	queue   *jobQueue
	cache   *cache.Cache // may be nil
	fast    fastCounts
	stop    context.CancelCauseFunc

	quarantine *quarantine

	record   *report.Run
	console  *console.Console
	journal  *report.Journal // nil without --events
	tracker  *prebuilt.Tracker
	times    map[*suite.Suite]history.Times
	warnings plan.WarningSet
}

func (r *recorder) openJournal(ctx context.Context) (err error) {
	if r.options.EventsFile == "" {
		return nil
	}
	var planned []runner.Test
	for _, item := range r.queue.items {
		planned = append(planned, item.Results...)
	}
	r.journal, err = report.CreateJournal(ctx, r.options.EventsFile, r.record, planned)
	return err
}

func (r *recorder) begin(selected *selection.Selection) {
	discovered := r.record.Selected + len(selected.Excluded) + selected.ExcludedShards
	r.console.Begin(r.record.Selected, discovered, r.record.Workers)
	for i, test := range selected.Excluded {
		result := runner.Result{Test: test, Verdict: runner.Excluded}
		t := &report.Test{Result: result, Order: len(r.queue.items) + i}
		if r.record.Shard == nil {
			r.store(t)
		} else {
			r.record.Add(t) // for the summary; in the event file, every shard would list the whole suite
		}
	}
}

func (r *recorder) store(t *report.Test) {
	if r.journal != nil {
		r.journal.Result(t)
		if err := r.journal.Err(); err != nil {
			r.stop(err)
		}
	}
	r.record.Add(t)
}

func (r *recorder) handle(event runner.Event) {
	switch event := event.(type) {
	case runner.Finished:
		r.handleResult(event)
		return
	case runner.DeviceChanged:
		r.record.AddDeviceChange(event)
	}
	if r.journal != nil {
		r.journal.Event(event)
	}
	r.console.Event(event)
}

func (r *recorder) handleResult(finished runner.Finished) {
	item := r.queue.items[finished.Job]
	t := &report.Test{Result: *finished.Result, Order: finished.Job}
	p := r.queue.nextPlan(finished.Job)
	r.describe(t, item.Test, p)
	r.storeCases(t)
	r.noteFastBuild(finished.Result)
	if finished.StopsRun {
		r.console.Stopping() // do not block on a stalled stdout after the last allowed failure
	}
	if !item.Declined {
		r.noteTime(item.Test, t)
		r.tracker.Finished(item.Test, p, finished.Result)
	}
	if p != nil {
		r.warnings.Add(p)
		r.queue.inputs.AddResult(item.Test, p, finished.Result)
		r.queue.dropPlan(finished.Job)
	}
	// The result is stored first, because the console may block.
	// Storing takes the log away, so the console gets a copy.
	shown := *t
	r.store(t)
	r.console.Result(&shown)
}

// storeCases must come before their test is stored, so that an event file which has the test has its cases too.
func (r *recorder) storeCases(t *report.Test) {
	for _, result := range t.Cases {
		r.store(r.describeCase(result, t))
	}
	t.Cases = nil
}

// noteTime keeps one entry for a file, whatever the number of its devices.
func (r *recorder) noteTime(test *suite.Test, t *report.Test) {
	if r.options.SkipHistory || r.options.Workspace.Plan.NoExecute || t.Verdict == runner.Skipped {
		return
	}
	if r.times[test.Suite] == nil {
		r.times[test.Suite] = history.Times{}
	}
	times := r.times[test.Suite]
	times[test.Path] = times[test.Path].With(t.Verdict, t.Elapsed)
}

// end writes the files before the summary, because a slow reader of the console can block us.
func (r *recorder) end(ctx context.Context) {
	log := r.options.log()
	r.warnings.Report(log)
	r.record.AddError(r.summarizeCache())
	r.summarizeFastBuilds()
	r.record.Warnings = log.Warnings()
	r.options.Reports.Write(ctx, r.record, r.journal)
	for s, times := range r.times {
		if err := history.Record(s.ExecRoot, s.SourceRoot, times); err != nil {
			log.Warnf("could not save test times: %v", err)
		}
	}
	if err := r.queue.inputs.Save(); err != nil {
		log.Warnf("could not save what the tests' compiles have read: %v", err)
	}
	if r.record.Stop.Kind == report.Restart {
		r.console.Close()
		return
	}
	r.console.Summary(r.record)
	if count := log.Count(diag.Warning); count > 0 && log.Shown() >= diag.Warning {
		r.console.Message(fmt.Sprintf("\n%d warning(s) in tests", count))
	}
	r.console.Close()
	if r.record.ExitStatus() == 0 && errors.Is(context.Cause(ctx), report.ErrOutputClosed) {
		r.record.Stop = report.StopFor(report.ErrOutputClosed)
	}
}
