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
	"github.com/e2elit/e2elit/runner"
)

// execute runs the selected tests. However that ends, the summary and the reports are written.
func (s *Session) execute(
	ctx context.Context, selected *selection.Selection, tracker *prebuilt.Tracker, locks *suite.Locks,
) (*report.Run, error) {
	options := s.options
	compileCache := s.Cache()
	announceSources(compileCache, selected.Chosen)
	runnerOptions, err := s.runnerOptions(compileCache)
	if err != nil {
		return nil, err
	}
	runnerOptions.Workers = fitWorkers(min(runnerOptions.Workers, len(selected.Chosen)), options.log())
	record := newRecord(ctx, s.Found, options)
	record.Workers = runnerOptions.Workers
	record.Selected = selected.Results()
	record.Shard = selected.Shard
	if record.Shard != nil {
		record.Shard.BuildOnly = record.BuildOnly
	}
	defer record.Close()
	queue := newJobQueue(selected.Chosen, s.Planner, tracker, locks)
	out := &recorder{
		options: options, queue: queue, tracker: tracker, cache: compileCache, record: record,
		times: map[*suite.Suite]history.Times{}, warnings: plan.WarningSet{}, quarantine: s.quarantine,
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
	out.end(ctx)
	return record, nil
}

// RunnerOptions returns the options for running the tests on this machine's devices, through the compile cache.
func (s *Session) RunnerOptions() (runner.Options, error) { return s.runnerOptions(s.Cache()) }

func (s *Session) runnerOptions(compileCache *cache.Cache) (runner.Options, error) {
	o := s.options.Runner
	o.Groups = s.Found.Shared.Groups
	o.FreeMemory = hostinfo.FreeMemory
	if compileCache != nil {
		o.Intercept = compileCache.Intercept
	}
	err := addDevices(&o, s.Found, s.options)
	return o, err
}
