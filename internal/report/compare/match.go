package compare

import (
	"slices"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// byName indexes r's tests. Where the other run has one result for a file and r
// has one per device, those are joined, so that --per-device is no change in itself.
func byName(r, other *report.Run) map[string]*report.Test {
	otherHasFile := map[string]bool{}
	for _, t := range other.Tests {
		if t.Test.Variant == "" {
			otherHasFile[t.Name()] = true
		}
	}
	tests := make(map[string]*report.Test, len(r.Tests))
	for _, t := range r.Tests {
		name := t.Name()
		fileName := t.FileName()
		if t.Test.Variant != "" && otherHasFile[fileName] {
			name = fileName
			t = asFileResult(t)
		}
		if earlier := tests[name]; earlier != nil {
			t = join(earlier, t)
		}
		tests[name] = t
	}
	return tests
}

// asFileResult returns a result on one device as the result of a file that has only that device.
func asFileResult(t *report.Test) *report.Test {
	result := *t
	result.Devices = []runner.DeviceResult{{Device: t.Test.Variant, Verdict: t.Verdict, Reason: t.Reason}}
	return &result
}

// join returns one result for two of the same file, with the more severe verdict.
// A SKIPPED device does not make the file SKIPPED if another device executed it: the whole file
// would count as not executed, and its other changes would be missed. [Diff.compareDevices] reports that device.
func join(a, b *report.Test) *report.Test {
	more, less := a, b
	if report.MoreSevere(b.Verdict, a.Verdict) {
		more, less = b, a
	}
	joined := *more
	if more.Verdict == runner.Skipped && less.Verdict.Executed() {
		joined = *less
	}
	joined.Elapsed = a.Elapsed + b.Elapsed
	joined.Devices = slices.Concat(a.Devices, b.Devices)
	return &joined
}
