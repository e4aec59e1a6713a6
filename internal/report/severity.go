package report

import (
	"slices"

	"github.com/e2elit/e2elit/runner"
)

// BySeverity lists every verdict, the most severe first. Where a test file has
// one result for each device, its verdict is the most severe of them.
//
//   - Failures come first, so that nothing hides one. FAIL leads, because it is
//     the plainest evidence of a defect. XPASS is last, because its commands succeeded.
//   - SKIPPED comes before every success, because an unfinished test fails the run too.
//   - PASS comes before XFAIL and UNSUPPORTED, so that the file has the verdict that it
//     gets without --per-device, where such devices are left out and the others decide.
var BySeverity = []runner.Verdict{
	runner.Fail, runner.Timeout, runner.Unresolved, runner.XPass,
	runner.Skipped,
	runner.FlakyPass, runner.Pass, runner.XFail,
	runner.Unsupported, runner.Excluded,
}

// MoreSevere reports whether a comes before b in [BySeverity]. The empty verdict is the least severe.
func MoreSevere(a, b runner.Verdict) bool {
	if a == "" || b == "" {
		return a != ""
	}
	return slices.Index(BySeverity, a) < slices.Index(BySeverity, b)
}
