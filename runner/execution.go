package runner

import (
	"context"
	"time"
)

// maxDeviceReruns limits how often a test is run again because its device failed.
const maxDeviceReruns = 2

// An execution takes one plan through its rounds and attempts to a verdict.
type execution struct {
	scheduler *scheduler
	test      Test
	plan      *Plan
	result    *Result
	worker    *jobWorker
	builds    *buildRecords // nil if no build could be reused
	fast      *fastBuilds
	clock     stopwatch
	timeOn    map[string]time.Duration // by Step.Device
}

// execute runs the test and fills in its result. It returns the devices of the failures that were retried.
func (x *execution) execute(ctx context.Context) (flakyOn []string) {
	if _, limited := x.scheduler.options.Groups[x.plan.Group]; limited {
		if place := x.acquire(request{group: x.plan.Group}); place != nil {
			defer x.scheduler.pool.leaveGroup(x.plan.Group)
		}
	}
	result := x.result
	if ctx.Err() != nil {
		markStopped(ctx, result)
		return nil
	}
	result.Start = time.Now()
	result.Worker = x.worker.number
	x.clock.resume()
	x.scheduler.events <- queuedEvent{Started{x.test, result.Start}, x}

	reported := x.runRounds(ctx)
	result.Verdict = reported.verdict
	result.Log = reported.log
	result.Reason = reported.skipReason
	result.Failure = reported.failure
	result.FastBuild = x.fast.areInUse()
	result.Elapsed = x.clock.elapsed()
	if reported.outcome != nil && reported.verdict != Skipped {
		reported.outcome.copyTo(result)
	}
	if reported.verdict == Skipped && reported.skipReason == "" {
		markStopped(ctx, result)
	}
	if reported.verdict == Fail && reported.crash != nil && x.scheduler.options.Debugger != nil {
		if reported.cause == testBrokeDevice {
			result.Log += "No backtrace: the test broke its device, and is not run again\n"
		} else {
			result.Log += x.backtrace(ctx, reported.crash, result.Elapsed)
		}
	}
	if x.plan.FailureHint != "" && reported.verdict.commandsFailed() {
		result.Log = x.plan.FailureHint + "\n\n" + result.Log
	}
	return reported.flakyOn
}

// runRounds runs the rounds of Options.Repeat. It returns the first that
// failed, or else the last, except that a pass does not replace a flaky pass.
func (x *execution) runRounds(ctx context.Context) (reported attemptResult) {
	rounds := max(x.scheduler.options.Repeat, 1)
	for range rounds {
		round := x.runWithRetries(ctx)
		round.verdict = applyXFail(x.plan, round)
		wouldHideFlake := reported.verdict == FlakyPass && round.verdict == Pass
		if !reported.verdict.IsFailure() && !wouldHideFlake {
			reported = round
		}
		if !round.verdict.Executed() {
			break
		}
		if rounds > 1 {
			x.result.Repeats++
			if round.verdict.IsFailure() || round.verdict == FlakyPass {
				x.result.FailedRepeats++
			}
		}
		if round.cause == testBrokeDevice {
			break
		}
	}
	return reported
}

// runWithRetries runs the test until it passes or its retries are used up.
func (x *execution) runWithRetries(ctx context.Context) attemptResult {
	var (
		logs       earlierLogs
		lastFailed *attemptResult
		used       retryCounts
		failedOn   []string
	)
	retryRuns := x.scheduler.options.RetryRuns
	x.result.MaxAttempts = 1 + x.plan.Retries + retryRuns
	options := attemptOptions{reuseBuilds: true}
	for {
		result := x.runConfirmedAttempt(ctx, options)
		x.result.Attempts = 1 + used.scriptRetries + used.runRetries
		if result.cause == deviceFailed && used.deviceReruns < maxDeviceReruns {
			used.deviceReruns++
			logs.addUncounted(result.log)
			options = attemptOptions{reuseBuilds: true, exclusive: true}
			continue
		}
		switch {
		case result.canRetry() && used.scriptRetries < x.plan.Retries:
			used.scriptRetries++
			options = attemptOptions{}
		case result.canRetryRun() && used.runRetries < retryRuns && !x.plan.ExpectFailure:
			used.runRetries++
			options = attemptOptions{reuseBuilds: true, exclusive: true, progress: result.progress}
			options.progress.failedDevice = result.failedDevice()
		case result.verdict == Skipped && result.skipReason != "" && lastFailed != nil:
			return *lastFailed // the device was lost before the retry could run
		default:
			if result.verdict == Pass && lastFailed != nil {
				result.verdict = FlakyPass
			}
			result.flakyOn = failedOn
			result.log = logs.withLast(x.result.Attempts, result.log)
			return result
		}
		options.isRetry = true
		lastFailed = &result
		failedOn = append(failedOn, result.failedDevice())
		if retryRuns > 0 { // otherwise only the last log is kept, as in lit
			logs.addFailed(x.result.Attempts, result.log)
		}
	}
}

// retryCounts counts a test's further attempts by their reason.
type retryCounts struct {
	scriptRetries int // allowed by Plan.Retries
	runRetries    int // allowed by Options.RetryRuns
	deviceReruns  int // the device failed; these are not counted in Result.Attempts
}

func (r attemptResult) canRetry() bool { return r.verdict == Fail && r.cause != testBrokeDevice }

// canRetryRun is canRetry for Options.RetryRuns, which does not apply to a failed build.
func (r attemptResult) canRetryRun() bool {
	return r.canRetry() && !r.retryRefused && (r.failure == nil || r.failure.Phase == PhaseRun)
}

// failedDevice returns "" unless the attempt failed on a step for one device.
func (r attemptResult) failedDevice() string {
	if r.failure == nil {
		return ""
	}
	return r.failure.Device
}

// acquire is pool.acquire with the test's clock paused.
func (x *execution) acquire(r request) *lease {
	endWait := x.beginWait()
	granted := x.scheduler.pool.acquire(x.worker, r)
	deviceName := ""
	if granted != nil && len(granted.devices) > 0 {
		deviceName = granted.devices[0].spec.Name
	}
	endWait(deviceName)
	return granted
}

// awaitWithoutWorker waits until done is closed, and gives up the test's worker unless it is closed already.
// It reports false if the run is stopped first.
func (x *execution) awaitWithoutWorker(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
	}
	x.scheduler.pool.releaseWorker(x.worker)
	endWait := x.beginWait()
	defer endWait("")
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}
