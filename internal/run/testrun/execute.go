package testrun

import (
	"context"
	"time"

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
	options *Options,
) (status int, err error) {
	compileCache := w.Cache()
	runnerOptions, err := newRunnerOptions(w.Found, compileCache, options)
	if err != nil {
		return 0, err
	}
	runnerOptions.Workers = min(runnerOptions.Workers, len(selected.Chosen))
	record := &report.Run{
		Start:          time.Now(),
		Workers:        runnerOptions.Workers,
		Selected:       selected.Results(),
		Shard:          selected.Shard,
		Strict:         options.Strict,
		IgnoreFail:     options.IgnoreFail,
		StrictFindings: strictFindings(w.Found, options),
		DropLogs:       len(options.Reports.Outputs) == 0 && !options.Console.GitHub,
	}
	defer record.Close()
	queue := newJobQueue(selected.Chosen, w.Planner)
	out := &recorder{
		options: options, queue: queue, tracker: tracker, cache: compileCache, record: record,
		times: map[*suite.Suite]history.Times{}, warnings: plan.WarningSet{},
	}
	if err := out.openJournal(); err != nil {
		return 0, err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out.stop = stop
	out.console = console.New(options.Stdout, options.Stderr, options.Console, func() { stop(report.ErrOutputClosed) })
	defer context.AfterFunc(ctx, out.console.Stopping)()
	writeDirectly := options.log().Redirect(out.console.Message)
	defer options.log().Redirect(writeDirectly)
	if options.MaxTime > 0 {
		defer time.AfterFunc(options.MaxTime, func() { stop(report.ErrMaxTime) }).Stop()
	}

	out.begin(selected.Excluded)
	cause := runner.Run(ctx, queue.jobs(), runnerOptions, out.handle)
	record.Stop = report.StopFor(cause)
	if cause != nil {
		stop(cause)
	}
	record.Elapsed = time.Since(record.Start)
	return out.end(ctx)
}

func newRunnerOptions(found *suite.Found, compileCache *cache.Cache, options *Options) (runner.Options, error) {
	o := options.Runner
	o.Groups = found.Shared.Groups
	o.FreeMemory = hostinfo.FreeMemory
	if compileCache != nil {
		o.Intercept = compileCache.Intercept
	}
	err := addDevices(&o, found.Machines(), options)
	return o, err
}

// strictFindings returns what is known before the first test, and fails a run with --strict.
func strictFindings(found *suite.Found, options *Options) (findings []string) {
	if options.Workspace.Plan.NoExecute && options.Strict {
		findings = append(findings, "--no-execute executes no test")
	}
	for _, machine := range found.Machines() {
		for _, selector := range machine.Unmatched {
			findings = append(findings, selector.String()+" matched no device")
		}
	}
	return findings
}
