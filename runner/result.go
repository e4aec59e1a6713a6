package runner

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// copyPlannedVerdict fills in the result of a test that needs no execution.
func copyPlannedVerdict(plan *Plan, result *Result) {
	result.Verdict = plan.Verdict
	result.Log = plan.Log
	result.Reason = plan.Reason
	result.Unmet = plan.Unmet
	result.Failure = plan.Failure
}

// markStopped makes a result Skipped because the run was stopped.
func markStopped(ctx context.Context, result *Result) {
	result.Verdict = Skipped
	result.Reason = "the run was stopped: " + context.Cause(ctx).Error()
	if result.Repeats > 0 {
		result.Reason += fmt.Sprintf(", after %d rounds without a failure", result.Repeats)
	}
}

// deviceResults derives each device's verdict from the single verdict of the script that ran for all of them.
// flakyOn has the device of each failure that was retried, or "" for a failure on none.
func deviceResults(plan *Plan, result *Result, flakyOn []string, timeOn map[string]time.Duration) []DeviceResult {
	list := append([]DeviceResult(nil), plan.Devices...)
	failure := result.Failure
	failedOnOneDevice := plan.Verdict == "" && failure != nil && failure.Device != ""
	for i := range list {
		d := &list[i]
		d.Elapsed = timeOn[d.Device]
		switch {
		case d.Verdict != "": // the plan left it out
		case result.Verdict == FlakyPass && !slices.Contains(flakyOn, "") && !slices.Contains(flakyOn, d.Device):
			d.Verdict = Pass
		case !failedOnOneDevice || failure.Device == d.Device:
			d.Verdict = result.Verdict
			d.Reason = result.Reason
		case hasStepFor(plan.Steps[failure.step:], d.Device):
			d.Verdict = Skipped
			d.Reason = "the test had already failed on " + failure.Device
		case slices.Contains(flakyOn, d.Device):
			d.Verdict = FlakyPass
		default: // all its steps came before the failure
			d.Verdict = Pass
		}
	}
	return list
}

// hasStepFor reports whether any of the steps is for the device, or for all devices.
func hasStepFor(steps []Step, device string) bool {
	return slices.ContainsFunc(steps, func(step Step) bool { return step.Device == device || step.Device == "" })
}
