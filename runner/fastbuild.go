package runner

import (
	"context"
	"os"

	"github.com/e2elit/e2elit/internal/base/fastbuild"
)

// fastBuilds is what the tests of one job, which share their files, know of builds that bypassed the driver.
type fastBuilds struct {
	permit    fastbuild.Permit
	withdrawn bool // the files have been built normally since, and stay so
}

func (f *fastBuilds) areInUse() bool { return f.permit.Used() && !f.withdrawn }

// runConfirmedAttempt is runAttempt, except that a failure or an unexpected pass after a fast build does not count.
// The test is then built normally and run again, so that a fast build cannot decide a verdict of that kind.
func (x *execution) runConfirmedAttempt(ctx context.Context, options attemptOptions) attemptResult {
	if !x.plan.AllowsFastBuilds || x.fast.withdrawn {
		return x.runAttempt(ctx, options)
	}
	tempPrefix := x.plan.TempBase + ".tmp"
	before := entriesUnder(tempPrefix)
	first := x.runAttempt(fastbuild.Allow(ctx, &x.fast.permit), options)
	hasFailed := first.verdict.IsFailure() && first.cause == testFailed
	isUnexpectedPass := first.verdict == Pass && x.plan.ExpectFailure
	mayBeWrong := x.fast.areInUse() && (hasFailed || isUnexpectedPass)
	// Waiting for the proof or a server, or compiling twice, takes the test's time too.
	mayBeLate := x.fast.permit.Tried() && first.verdict == Timeout && first.cause == testFailed
	if !mayBeWrong && !mayBeLate {
		return first
	}
	x.fast.withdrawn = true
	removeNewEntries(tempPrefix, before)
	second := x.runAttempt(ctx, attemptOptions{exclusive: options.exclusive})
	if !second.verdict.Executed() {
		return second
	}
	second.log += "\nThis was a second attempt, with a normal build. With --fast-compile, the commands ended in " +
		string(first.verdict) + ".\n"
	if second.verdict != first.verdict && mayBeWrong {
		x.result.FastVerdict = first.verdict
		second.log += first.log
	}
	return second
}

// removeNewEntries keeps the files that one attempt made from deciding the next.
func removeNewEntries(prefix string, before fileStates) {
	for path := range entriesUnder(prefix) {
		if before[path] == nil {
			_ = os.RemoveAll(path) // what stays is as after an earlier run
		}
	}
}
