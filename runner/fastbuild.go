package runner

import (
	"context"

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
	first := x.runAttempt(fastbuild.Allow(ctx, &x.fast.permit), options)
	hasFailed := first.verdict.IsFailure() && first.cause == testFailed
	isUnexpectedPass := first.verdict == Pass && x.plan.ExpectFailure
	if !hasFailed && !isUnexpectedPass || !x.fast.areInUse() {
		return first
	}
	x.fast.withdrawn = true
	second := x.runAttempt(ctx, attemptOptions{exclusive: options.exclusive})
	if second.verdict != first.verdict && second.verdict.Executed() {
		x.result.FastVerdict = first.verdict
		second.log += "\nAfter a fast build, the commands ended in " + string(first.verdict) + ":\n" + first.log
	}
	return second
}
