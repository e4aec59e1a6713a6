package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/e2elit/e2elit/internal/base/panics"
)

// A scheduler holds what all the tests of one call of Run share.
type scheduler struct {
	options  Options
	pool     *pool
	stop     context.CancelCauseFunc
	events   chan queuedEvent
	failures atomic.Int64 // results that fail the run

	faulted    atomic.Bool // the runner has had trouble of its own
	firstPanic atomic.Pointer[panics.Error]

	recovering sync.Mutex // held during the recovery of a device
}

// A queuedEvent is an event on its way to the handler.
type queuedEvent struct {
	event     Event
	execution *execution // the running test that it is about, if any
}

// runJobs runs the jobs, reports those that a stopped run did not start, and closes the channel of events.
func (s *scheduler) runJobs(ctx context.Context, jobs []Job) {
	defer close(s.events)
	started := s.pool.runAll()
	for index := started; index < len(jobs); index++ {
		s.skipTests(ctx, index, jobs[index].Tests)
	}
}

// skipTests reports tests of a job that have no result, because the run was stopped.
func (s *scheduler) skipTests(ctx context.Context, index int, tests []Test) {
	for _, test := range tests {
		result := &Result{Test: test}
		markStopped(ctx, result)
		s.finish(index, nil, result)
	}
}

const readyInterval = 100 * time.Millisecond

// awaitReady returns true once the job is ready and has a worker, or false if the run is stopped first.
func (s *scheduler) awaitReady(ctx context.Context, job Job, worker *jobWorker) bool {
	if job.Ready == nil || job.Ready() {
		return true
	}
	s.pool.releaseWorker(worker)
	for ready := false; !ready; ready = job.Ready() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(readyInterval):
		}
	}
	return s.pool.acquire(worker, request{}) != nil
}

// deliverEvents passes events to the handler one at a time, and adds the Slow events.
func (s *scheduler) deliverEvents(handle func(Event)) {
	slowAfter := s.options.SlowAfter
	var tick <-chan time.Time
	if slowAfter > 0 {
		ticker := time.NewTicker(max(slowAfter/10, time.Millisecond))
		defer ticker.Stop()
		tick = ticker.C
	}
	nextSlow := map[*execution]time.Duration{} // for each running test, the elapsed time of its next Slow event
	for {
		select {
		case queued, open := <-s.events:
			if !open {
				return
			}
			if _, started := queued.event.(Started); started {
				nextSlow[queued.execution] = slowAfter
			} else {
				delete(nextSlow, queued.execution)
			}
			handle(queued.event)
		case <-tick:
			for x, due := range nextSlow {
				if elapsed := x.clock.elapsed(); elapsed >= due {
					nextSlow[x] += slowAfter
					handle(Slow{x.test, elapsed})
				}
			}
		}
	}
}

// runJob reports a result for each test of a job, even after a panic.
func (s *scheduler) runJob(ctx context.Context, index int, job Job, worker *jobWorker) {
	reported := 0
	s.stopOnPanic(func() {
		s.runTests(ctx, job, worker, func(x *execution, result *Result) {
			s.finish(index, x, result)
			reported++
		})
	})
	if ctx.Err() != nil {
		s.skipTests(ctx, index, job.Tests[reported:])
	}
}

// runTests plans a job and takes its tests, one after another, to their results. If the run is stopped,
// it may leave some out.
func (s *scheduler) runTests(ctx context.Context, job Job, worker *jobWorker, report func(*execution, *Result)) {
	if !s.awaitReady(ctx, job, worker) {
		return
	}
	if job.Context != nil {
		ctx = job.Context(ctx)
	}
	start := time.Now()
	plans := job.Plan()
	var builds *buildRecords
	if len(plans) > 1 || s.options.RetryRuns > 0 || s.options.Repeat > 1 {
		builds = &buildRecords{}
	}
	fast := &fastBuilds{}
	for i := range plans {
		plan := &plans[i]
		if plan.Err != nil {
			s.stopForFault(job.Tests[i].Name(), plan.Err)
			return
		}
		result := &Result{Test: job.Tests[i], Start: start, Worker: worker.number, Quarantined: plan.Quarantined}
		var x *execution
		var flakyOn []string
		var timeOn map[string]time.Duration
		if plan.Verdict != "" {
			copyPlannedVerdict(plan, result)
			result.Elapsed = time.Since(start)
		} else {
			x = &execution{
				scheduler: s, test: result.Test, plan: plan, result: result, worker: worker, builds: builds, fast: fast,
			}
			flakyOn = x.execute(ctx)
			timeOn = x.timeOn
		}
		result.Devices = deviceResults(plan, result, flakyOn, timeOn)
		report(x, result)
		start = time.Now()
	}
}

// finish reports a result. It is the one place that counts failures and stops the run at Options.MaxFailures.
//
// It counts on the test's worker, before the worker is released. If deliverEvents
// counted instead, more tests could start while the last failure waited in the channel.
func (s *scheduler) finish(job int, x *execution, result *Result) {
	finished := Finished{Job: job, Result: result}
	if result.FailsRun() {
		finished.StopsRun = s.failures.Add(1) == int64(s.options.MaxFailures)
	}
	if finished.StopsRun {
		s.stop(ErrMaxFailures)
	}
	s.events <- queuedEvent{finished, x}
}
