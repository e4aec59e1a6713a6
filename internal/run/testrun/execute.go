package testrun

import (
	"context"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// execute runs the selected tests. However that ends, the summary and the reports are written.
func (r *run) execute(ctx context.Context) (status int, err error) {
	options, err := r.runnerOptions()
	if err != nil {
		return 0, err
	}
	jobs, count := r.jobs()
	options.Workers = min(options.Workers, len(jobs))
	record := &report.Run{
		Start: time.Now(), Workers: options.Workers, Selected: count, Shard: r.selected.Shard,
		Strict: r.Strict, IgnoreFail: r.IgnoreFail, StrictFindings: r.strictFindings(),
		DropLogs: len(r.Reports.Outputs) == 0 && !r.Console.GitHub,
	}
	defer record.Close()
	out := &recorder{run: r, record: record, times: map[*suite.Suite]history.Times{}}
	if err := out.openJournal(jobs); err != nil {
		return 0, err
	}

	ctx, out.stop = context.WithCancelCause(ctx)
	defer out.stop(nil)
	out.console = console.New(r.Stdout, r.Stderr, r.Console, func() { out.stop(report.ErrOutputClosed) })
	defer context.AfterFunc(ctx, out.console.Stopping)()
	direct := r.log.Redirect(out.console.Message)
	defer r.log.Redirect(direct)
	if r.MaxTime > 0 {
		defer time.AfterFunc(r.MaxTime, func() { out.stop(report.ErrMaxTime) }).Stop()
	}

	out.begin()
	cause := runner.Run(ctx, jobs, options, out.handle)
	if record.Stop = report.StopFor(cause); cause != nil {
		out.stop(cause)
	}
	record.Elapsed = time.Since(record.Start)
	return out.end(ctx)
}

func (r *run) runnerOptions() (options runner.Options, err error) {
	options = r.Runner
	options.Groups, options.Intercept = r.found.Groups, r.workspace.Interceptor()
	options.FreeMemory, options.UpdateTests = hostinfo.FreeMemory, r.Workspace.Settings.UpdateTests
	return options, r.addDevices(&options)
}

// jobs returns the selected tests for the runner, and how many results they give.
func (r *run) jobs() (jobs []runner.Job, results int) {
	jobs = make([]runner.Job, len(r.selected.Chosen))
	for i, item := range r.selected.Chosen {
		jobs[i] = runner.Job{Tests: item.Results, Plan: func() []runner.Plan { return r.plansOf(item) }}
		results += len(item.Results)
	}
	return jobs, results
}

func (r *run) plansOf(item *selection.Item) []runner.Plan {
	if item.Declined {
		return item.DeclinedPlans()
	}
	plans := make([]runner.Plan, 0, len(item.Results))
	for _, p := range r.planner.Plans(item.Test) {
		if slices.Contains(item.Results, p.Test) {
			if stage := r.stageOf(item.Test); stage != nil {
				stage.planned(item.Test, p)
			}
			plans = append(plans, p.Plan)
		}
	}
	return plans
}
