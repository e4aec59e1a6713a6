// Package runner executes test plans in parallel, shares workers and devices among them,
// and reports what happens as events. It knows commands and resources, not SYCL.
package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
)

// A Command is one program that a test is about to start.
type Command = proc.Command

// An Exec runs a command and returns its exit status, or -N for death by signal N.
type Exec = proc.Exec

// An Interceptor may answer for a command, or call next. A note goes into the test's log.
type Interceptor = proc.Interceptor

// A Device is a physical device that steps can occupy.
type Device struct {
	ID   string // as in Step.Slots
	Name string // for messages
	Jobs int    // how many steps may use it at once; 0 for any number
}

// Options configure a run. The zero value runs one test at a time.
type Options struct {
	Workers int
	Groups  map[string]int // how many tests of each parallelism group may run at once
	Devices []Device

	// Probe, if set, is asked after a step has failed or timed out whether its device still works.
	Probe func(ctx context.Context, device Device) error
	// Reset, if set, tries to bring back a device that failed its probe. Nothing is running on it by then.
	Reset func(ctx context.Context, device Device) error

	// FreeMemory, if set, returns the bytes that are available. Compiles wait while they are few.
	FreeMemory func() uint64

	MaxFailures int           // stops the run at that many; 0 for no limit
	RetryRuns   int           // further attempts, alone on the device, after a failure in PhaseRun
	Repeat      int           // rounds of each test
	SlowAfter   time.Duration // between Slow events; 0 for none
	UpdateTests bool          // a failing diff updates its reference file

	Intercept Interceptor
	// NotFound, if set, advises on a program that a test could not find. If it has advice,
	// the program is one that the machine ought to have, and XFAIL does not excuse the failure.
	NotFound func(name string) string
}

// The causes for which a run stops itself.
var (
	ErrMaxFailures = errors.New("reached maximum number of test failures")
	ErrDiskFull    = errors.New("the disk is full")
)

// Run executes the jobs, beginning them in order, and calls handle for each event on the calling goroutine.
// If ctx ends or the run stops itself, all processes are killed, the unfinished tests are
// Skipped, and Run returns the cause. Failing tests are not an error.
func Run(ctx context.Context, jobs []Job, options Options, handle func(Event)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{Options: options, stop: stop, events: make(chan notice, 32)}
	r.pool = newPool(ctx, options, len(jobs), func(job int, worker *seat) { r.runJob(ctx, job, jobs[job], worker) })
	go func() {
		for job := r.pool.drain(); job < len(jobs); job++ {
			for _, test := range jobs[job].Tests {
				r.finish(job, nil, skipped(ctx, &Result{Test: test}))
			}
		}
		close(r.events)
	}()
	r.deliver(handle)
	return context.Cause(ctx)
}

type run struct {
	Options
	pool     *pool
	stop     context.CancelCauseFunc
	events   chan notice
	failures atomic.Int64

	recovering sync.Mutex
}

// A notice is an event, and the running test that it is about, if any.
type notice struct {
	event Event
	about *execution
}

// deliver is the one place where events get their order.
func (r *run) deliver(handle func(Event)) {
	var tick <-chan time.Time
	if r.SlowAfter > 0 {
		ticker := time.NewTicker(max(r.SlowAfter/10, time.Millisecond))
		defer ticker.Stop()
		tick = ticker.C
	}
	nextSlow := map[*execution]time.Duration{}
	for {
		select {
		case n, open := <-r.events:
			if !open {
				return
			}
			if _, started := n.event.(Started); started {
				nextSlow[n.about] = r.SlowAfter
			} else {
				delete(nextSlow, n.about)
			}
			handle(n.event)
		case <-tick:
			for x, due := range nextSlow {
				if elapsed := x.clock.elapsed(); elapsed >= due {
					nextSlow[x] += r.SlowAfter
					handle(Slow{x.test, elapsed})
				}
			}
		}
	}
}

func (r *run) runJob(ctx context.Context, index int, job Job, worker *seat) {
	start := time.Now()
	plans := job.Plan()
	var built *buildMemo
	if len(plans) > 1 || r.RetryRuns > 0 || r.Repeat > 1 {
		built = &buildMemo{}
	}
	for i := range plans {
		plan := &plans[i]
		result := &Result{Test: job.Tests[i], Start: start, Worker: worker.number, Quarantined: plan.Quarantined}
		var x *execution
		if plan.Verdict != "" {
			result.Verdict, result.Log, result.Reason, result.Unmet = plan.Verdict, plan.Log, plan.Reason, plan.Unmet
			result.Failure = plan.Failure
			result.Elapsed = time.Since(start)
		} else {
			x = &execution{run: r, test: result.Test, plan: plan, result: result, seat: worker, built: built}
			x.execute(ctx)
		}
		result.Devices = deviceResults(plan, result)
		r.finish(index, x, result)
		start = time.Now()
	}
}

// finish is called while the test still has its worker, so that no test starts past the limit of failures.
func (r *run) finish(job int, x *execution, result *Result) {
	if result.FailsRun() && r.failures.Add(1) == int64(r.MaxFailures) {
		r.stop(ErrMaxFailures)
	}
	r.events <- notice{Finished{job, result}, x}
}

func skipped(ctx context.Context, result *Result) *Result {
	result.Verdict, result.Reason = Skipped, "the run was stopped: "+context.Cause(ctx).Error()
	if result.Repeats > 0 {
		result.Reason += fmt.Sprintf(", after %d rounds without a failure", result.Repeats)
	}
	return result
}

// deviceResults shares out the one verdict of a script among the devices that it ran for.
func deviceResults(plan *Plan, result *Result) []DeviceResult {
	list := append([]DeviceResult(nil), plan.Devices...)
	for i := range list {
		switch d, failure := &list[i], result.Failure; {
		case d.Verdict != "":
		case plan.Verdict != "": // no step ran, so no device has passed
			d.Verdict, d.Reason = result.Verdict, result.Reason
		case failure == nil || failure.Device == "" || failure.Device == d.Device:
			d.Verdict, d.Reason = result.Verdict, result.Reason
		case finishedBefore(plan.Steps, d.Device, failure.step):
			d.Verdict = Pass
		default:
			d.Verdict, d.Reason = Skipped, "the test had already failed on "+failure.Device
		}
	}
	return list
}

// finishedBefore reports whether no step from the given one on concerns the device.
func finishedBefore(steps []Step, device string, step int) bool {
	for _, later := range steps[step:] {
		if later.Device == device || later.Device == "" {
			return false
		}
	}
	return true
}
