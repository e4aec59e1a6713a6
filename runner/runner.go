// Package runner executes test plans in parallel, shares workers and devices among them,
// and reports what happens as events. It knows commands and resources, not SYCL.
package runner

import (
	"context"
	"errors"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
)

// A Command is one program that a test is about to start.
type Command = proc.Command

// An Exec runs a command and returns its exit status, or -N for death by signal N.
type Exec = proc.Exec

// An Interceptor may return a result in place of a command, or call next to run it.
// A note goes into the test's log.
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

	// Probe, if set, checks whether a device still works, after a step has failed or timed out on it.
	Probe func(ctx context.Context, device Device) error
	// Reset, if set, tries to bring back a device that failed its probe, or that a process
	// which cannot be killed still holds. No step is running on it by then.
	Reset func(ctx context.Context, device Device) error

	// FreeMemory, if set, returns the bytes that are available. Compiles wait while memory is short.
	FreeMemory func() uint64

	MaxFailures int           // stops the run after this many failures; 0 for no limit
	RetryRuns   int           // further attempts after a failure in PhaseRun, alone on the device that failed
	Repeat      int           // rounds of each test
	SlowAfter   time.Duration // between Slow events; 0 for none
	UpdateTests bool          // a failing diff updates its reference file

	// RetryOn, if set, limits RetryRuns to the failures whose output it accepts. That is what the programs of
	// the attempt printed, without the command lines, and without the output of devices that passed.
	RetryOn func(output string) bool

	// Debugger, if set, runs a program that crashed again once its test has failed, and the log gets the stack.
	Debugger Debugger

	// Intercept, if set, is called for each program that a test starts.
	Intercept Interceptor
	// NotFound, if set, returns advice on a program that a test could not find. If there is advice,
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
//
// A run also stops itself if it lacks the descriptors, memory or processes to start a program,
// and if handle or a function of the jobs or options panics. The error then holds the stack.
func Run(ctx context.Context, jobs []Job, options Options, handle func(Event)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &scheduler{options: options, stop: stop, events: make(chan queuedEvent, 32)}
	s.pool = newPool(ctx, options, len(jobs), func(index int, worker *jobWorker) {
		s.runJob(ctx, index, jobs[index], worker)
	})
	s.pool.memory.freeBytes = s.freeMemory
	go s.runJobs(ctx, jobs)
	s.deliverEvents(func(event Event) { s.stopOnPanic(func() { handle(event) }) })
	return s.stopCause(ctx)
}
