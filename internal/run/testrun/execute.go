package testrun

import (
	"context"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/workspace"
	"github.com/e2elit/e2elit/runner"
)

// execute runs the selected tests. However that ends, the summary and the reports are written.
func execute(
	ctx context.Context, w *workspace.Workspace, selected *selection.Selection, tracker *prebuilt.Tracker,
	locks *suite.Locks, quarantine *quarantine, options *Options,
) (status int, err error) {
	compileCache := w.Cache()
	announceSources(compileCache, selected.Chosen)
	runnerOptions, err := newRunnerOptions(w.Found, compileCache, options)
	if err != nil {
		return 0, err
	}
	runnerOptions.Workers = fitWorkers(min(runnerOptions.Workers, len(selected.Chosen)), options.log())
	record := newRecord(ctx, w.Found, options)
	record.Workers = runnerOptions.Workers
	record.Selected = selected.Results()
	record.Shard = selected.Shard
	if record.Shard != nil {
		record.Shard.BuildOnly = record.BuildOnly
	}
	defer record.Close()
	queue := newJobQueue(selected.Chosen, w.Planner, tracker, locks)
	out := &recorder{
		options: options, queue: queue, tracker: tracker, cache: compileCache, record: record,
		times: map[*suite.Suite]history.Times{}, warnings: plan.WarningSet{}, quarantine: quarantine,
	}

	// The archive is packed after any stop except a signal.
	signalCtx := ctx
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out.stop = stop
	out.console = console.New(options.Stdout, options.Stderr, options.Console, func() { stop(report.ErrOutputClosed) })
	defer context.AfterFunc(ctx, out.console.Stopping)()
	writeDirectly := options.log().Redirect(out.console.Message)
	defer options.log().Redirect(writeDirectly)
	if options.MaxTime > 0 {
		defer activetime.AfterFunc(options.MaxTime, func() { stop(report.ErrMaxTime) })()
	}

	journalErr := out.openJournal(ctx)
	if journalErr != nil {
		stop(journalErr)
	}
	out.begin(selected)
	cause := runner.Run(ctx, queue.jobs(), runnerOptions, out.handle)
	record.Stop = report.StopFor(cause)
	record.AddError(journalErr)
	if cause != nil && record.Stop.Kind != report.MaxFailures { // which is no reason to hurry the reports
		stop(cause)
	}
	record.Elapsed = time.Since(record.Start)
	endBuilds(signalCtx, tracker, record)
	return out.end(ctx), nil
}

func newRunnerOptions(found *suite.Found, compileCache *cache.Cache, options *Options) (runner.Options, error) {
	o := options.Runner
	o.Groups = found.Shared.Groups
	o.FreeMemory = hostinfo.FreeMemory
	if compileCache != nil {
		o.Intercept = compileCache.Intercept
	}
	err := addDevices(&o, found, options)
	return o, err
}
