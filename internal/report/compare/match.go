package compare

import (
	"slices"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// byName indexes r's tests. Where the other run has one result for a file and r
// has one per device, those are joined, so that --per-device is no change in itself.
func byName(r, other *report.Run) map[string]*report.Test {
	whole := map[string]bool{}
	for _, t := range other.Tests {
		if t.Test.Variant == "" {
			whole[t.Name()] = true
		}
	}
	tests := make(map[string]*report.Test, len(r.Tests))
	for _, t := range r.Tests {
		name := t.Name()
		if file := (runner.Test{Suite: t.Test.Suite, Path: t.Test.Path}).Name(); t.Test.Variant != "" && whole[file] {
			variant := *t
			variant.Devices = []runner.DeviceResult{{Device: t.Test.Variant, Verdict: t.Verdict, Reason: t.Reason}}
			name, t = file, &variant
		}
		if earlier := tests[name]; earlier != nil {
			t = join(earlier, t)
		}
		tests[name] = t
	}
	return tests
}

// gravity orders verdicts by which of them speaks for several results of one file.
var gravity = []runner.Verdict{
	runner.Excluded, runner.Unsupported, runner.Skipped, runner.XFail, runner.Pass, runner.FlakyPass,
	runner.XPass, runner.Unresolved, runner.Timeout, runner.Fail,
}

func join(a, b *report.Test) *report.Test {
	joined := *a
	if slices.Index(gravity, b.Verdict) > slices.Index(gravity, a.Verdict) {
		joined = *b
	}
	joined.Elapsed = a.Elapsed + b.Elapsed
	joined.Devices = slices.Concat(a.Devices, b.Devices)
	return &joined
}
