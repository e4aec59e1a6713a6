package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
)

// killedStatus is what lit reports for a test that it had to kill.
const killedStatus = -9

// attemptOptions are what differs between the attempts of one test.
type attemptOptions struct {
	exclusive   bool           // no other test may use its devices at the same time
	reuseBuilds bool           // build steps whose outputs are unchanged are left out
	progress    deviceProgress // steps that have passed on other devices than the one that failed are left out
	isRetry     bool
}

// An attemptResult is how one attempt ended.
type attemptResult struct {
	verdict     Verdict // before XFAIL is applied
	log         string
	skipReason  string // set if it is Skipped because a device is lost
	failure     *Failure
	crash       *crash
	cause       failureCause
	outcome     *Outcome // of Plan.Executor
	missingTool bool     // the machine lacks a program that it ought to have
	usageError  bool     // a builtin or a redirection was used wrongly, so its command checked nothing

	progress     deviceProgress
	retryRefused bool     // Options.RetryOn does not accept its output
	flakyOn      []string // the failedDevice of each attempt before it
}

// An attempt is one pass through a plan's commands, with a process tree and a time limit of its own.
type attempt struct {
	execution    *execution
	plan         *Plan
	options      attemptOptions
	shellOptions shell.Options

	timeUsed   time.Duration  // counts toward Plan.Timeout
	placements map[string]int // the index into Step.Placements that was chosen for each Step.Device
	treeClosed bool
	leftovers  map[*device][]proc.Gone // the commands that outlived their step, by the device that it used
	keptLease  *lease                  // of the last step on a device, if it left a process running
	printed    programOutput           // for Options.RetryOn
	// programFailed says that a program of the present step had a status other than 0, whatever the line made of it.
	programFailed atomic.Bool

	output attemptOutput
	result attemptResult
}

// runAttempt executes the plan once.
func (x *execution) runAttempt(ctx context.Context, options attemptOptions) attemptResult {
	// Checking first saves the build of a test that could not run afterwards.
	if lost := x.lostDevice(); lost != nil {
		return attemptResult{verdict: Skipped, skipReason: lost.health.lossMessage}
	}
	a := newAttempt(x, options)
	err := a.runCommands(ctx)
	if proc.IsHostFault(err) && awaitStop(ctx) == nil { // a signal to the whole job may have ended a keeper
		x.scheduler.stopForFault(x.test.Name(), err)
	}
	a.setVerdict(ctx, err)
	if retryOn := x.scheduler.options.RetryOn; retryOn != nil && a.result.verdict == Fail {
		a.result.retryRefused = !retryOn(a.printed.ofFailure())
	}
	if outcome := a.result.outcome; outcome != nil {
		a.result.log = logWithNotes(outcome.Log, a.output.notes)
	} else {
		a.result.log = formatLog(a.plan, a.result.verdict, a.output)
	}
	if a.result.verdict.IsFailure() && a.result.cause != deviceFailed {
		a.stopIfDiskFull()
	}
	return a.result
}

// lostDevice returns a lost device that one of the plan's steps needs, or nil.
func (x *execution) lostDevice() *device {
	return x.scheduler.pool.lostDeviceFor(x.plan.Steps)
}

func newAttempt(x *execution, options attemptOptions) *attempt {
	runOptions := &x.scheduler.options
	a := &attempt{execution: x, plan: x.plan, options: options, placements: map[string]int{}}
	a.shellOptions = shell.Options{
		Dir:        x.plan.Dir,
		Env:        x.plan.Env,
		Pipefail:   x.plan.Pipefail,
		Tree:       proc.NewTree(),
		Intercept:  runOptions.Intercept,
		HasTimeout: x.plan.Timeout > 0,
	}
	if runOptions.Probe != nil {
		a.shellOptions.Intercept = a.noteFailedProgram
	}
	if runOptions.NotFound != nil {
		a.shellOptions.NotFound = func(name string) string {
			advice := runOptions.NotFound(name)
			a.result.missingTool = advice != ""
			return advice
		}
	}
	if runOptions.RetryOn != nil {
		a.shellOptions.Output = &a.printed
	}
	if runOptions.UpdateTests && !x.plan.ExpectFailure {
		a.shellOptions.UpdateTest = x.test.File
	}
	return a
}

// noteFailedProgram is an Interceptor that sets programFailed.
func (a *attempt) noteFailedProgram(ctx context.Context, cmd Command, next Exec) (status int, note string, err error) {
	if intercept := a.execution.scheduler.options.Intercept; intercept != nil {
		status, note, err = intercept(ctx, cmd, next)
	} else {
		status, err = next(ctx, cmd)
	}
	if status != 0 {
		a.programFailed.Store(true)
	}
	return status, note, err
}

// runCommands hands the plan to its interpreter.
func (a *attempt) runCommands(ctx context.Context) error {
	if a.plan.Interpreter == Delegated {
		return a.runExecutor(ctx)
	}
	if a.plan.Interpreter == Executable {
		return a.runProgram(ctx, func(ctx context.Context) (string, string, int, error) {
			return shell.RunProgram(ctx, a.shellOptions, a.execution.test.File)
		})
	}
	if err := os.MkdirAll(filepath.Dir(a.plan.TempBase), 0o777); err != nil {
		return err
	}
	if a.plan.Interpreter == InternalShell {
		return a.runSteps(ctx)
	}
	lines := make([]shell.ScriptLine, len(a.plan.Steps))
	for i, step := range a.plan.Steps {
		lines[i] = shell.ScriptLine{Label: step.Label, Command: step.Command}
	}
	return a.runProgram(ctx, func(ctx context.Context) (string, string, int, error) {
		return shell.RunExternal(ctx, a.shellOptions, a.plan.ShellCommand, a.plan.TempBase+".script", lines)
	})
}

// A program runs a whole test as one command.
type program func(context.Context) (stdout, stderr string, status int, err error)

func (a *attempt) runProgram(ctx context.Context, run program) error {
	defer a.closeTree(ctx)
	return a.withTimeLimit(ctx, Span{Phase: PhaseRun}, func(ctx context.Context) (err error) {
		a.output.stdout, a.output.stderr, a.output.status, err = run(ctx)
		if err == nil {
			a.explainFailedScript()
		}
		return err
	})
}

var errTimeout = errors.New("the test's time is up")

// withTimeLimit runs work within what is left of the attempt's time limit, and records it as a span.
// Time spent outside such work, as in waiting for a device, does not count toward the limit.
func (a *attempt) withTimeLimit(ctx context.Context, span Span, work func(context.Context) error) error {
	if a.plan.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = activetime.WithTimeoutCause(ctx, a.plan.Timeout-a.timeUsed, errTimeout)
		defer cancel()
	}
	span.Worker = a.execution.worker.number
	span.Start = time.Now()
	started := activetime.Now()
	err := work(ctx)
	span.Elapsed = time.Since(span.Start)
	a.timeUsed += activetime.Now() - started
	a.execution.addSpan(span)
	if proc.IsHostFault(err) {
		return err
	}
	if err == nil && proc.DiedOfOutsideSignal(a.output.status) {
		err = awaitStop(ctx)
	}
	if err != nil && errors.Is(context.Cause(ctx), errTimeout) {
		return errTimeout
	}
	return err
}

// awaitStop waits a moment to see whether the run is being stopped. A batch system signals every process
// of a job, so a test may die before e2elit gets its own signal. That test is Skipped, not a failure.
func awaitStop(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(200 * time.Millisecond):
		return nil
	}
}

const leakNote = "Leaked process, now killed: "

// closeTree kills the processes that the attempt left running, and reports them as leaks.
func (a *attempt) closeTree(ctx context.Context) {
	if a.treeClosed {
		return
	}
	a.treeClosed = true
	leaked, unkillable := closeTree(a.shellOptions.Tree)
	if len(unkillable) > 0 {
		a.blockDevices(ctx, unkillable)
	}
	if a.keptLease != nil {
		a.execution.scheduler.pool.release(a.keptLease)
	}
	for _, process := range leaked {
		a.output.addNote(leakNote + process)
	}
	for _, process := range unkillable {
		a.output.addNote("Leaked process that could not be killed: " + process)
	}
	result := a.execution.result
	result.Leaks = slices.Concat(result.Leaks, leaked, unkillable)
}

// setVerdict derives the verdict from the exit status and from the error of runCommands.
func (a *attempt) setVerdict(ctx context.Context, err error) {
	switch {
	case a.result.verdict != "": // a step found its device lost
	case a.result.cause == causeUnknown:
		a.result.verdict = Skipped
		a.result.failure = nil
	case errors.Is(err, errTimeout):
		a.result.verdict = Timeout
		a.output.status = killedStatus
	case err != nil && ctx.Err() != nil:
		a.result.verdict = Skipped
		a.result.failure = nil
		a.output.status = killedStatus
	case err != nil:
		a.result.verdict = Unresolved
		a.output.status = 1
		a.output.addNote(err.Error())
	case a.result.outcome != nil:
		a.result.verdict = a.result.outcome.Verdict
	case a.output.status != 0:
		a.result.verdict = Fail
	default:
		a.result.verdict = Pass
	}
	if failure := a.result.failure; failure != nil && failure.Device != "" {
		a.output.addNote("Failed on device: " + failure.Device)
	}
}

// stopIfDiskFull stops the run and skips the test if a full disk explains the attempt's failure.
func (a *attempt) stopIfDiskFull() {
	dir := fullDisk(a.plan, a.result.log)
	if dir == "" {
		return
	}
	a.execution.scheduler.stop(fmt.Errorf("%w under %s", ErrDiskFull, dir))
	a.result.verdict = Skipped
	a.result.failure = nil
}
