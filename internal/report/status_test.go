package report

import (
	"testing"

	"github.com/e2elit/e2elit/runner"
)

func TestExitStatus(t *testing.T) {
	change := func(state runner.DeviceState) func(*Run) {
		return func(r *Run) { r.AddDeviceChange(runner.DeviceChanged{State: state}) }
	}
	stop := func(s Stop) func(*Run) { return func(r *Run) { r.Stop = s } }
	strict := func(r *Run) { r.Strict = true }
	ignore := func(r *Run) { r.IgnoreFail = true }
	leak := func(r *Run) { r.Tests[0].Leaks = []string{"pid 1"} }
	quarantine := func(r *Run) { r.Tests[0].Quarantined = true }
	finding := func(r *Run) { r.StrictFindings = []string{"x"} }
	ownError := func(r *Run) { r.Errors = []string{"x"} }
	warning := func(r *Run) { r.Warnings = []string{"x"} }
	assumed := func(r *Run) { r.Tests[0].Attempts = 0 }
	lost := change(runner.DeviceLost)
	down := change(runner.DeviceDown)
	emptyShard := func(r *Run) {
		r.Shard = &Shard{}
		r.Selected = 0
	}
	type setup = []func(*Run)
	for name, c := range map[string]struct {
		verdict runner.Verdict
		setup   setup
		want    int
	}{
		"pass":                     {runner.Pass, setup{strict}, 0},
		"unexpected pass":          {runner.XPass, nil, 1},
		"ignored failure":          {runner.Fail, setup{ignore}, 0},
		"quarantined failure":      {runner.Fail, setup{quarantine}, 0},
		"skipped":                  {runner.Skipped, setup{ignore}, 1},
		"cut short":                {runner.Pass, setup{ignore, stop(Stop{Kind: MaxTime})}, 1},
		"truncated":                {runner.Pass, setup{stop(Stop{Kind: Truncated})}, 1},
		"infrastructure":           {runner.Fail, setup{stop(Stop{Kind: Infrastructure})}, 2},
		"closed output":            {runner.Pass, setup{stop(Stop{Kind: OutputClosed})}, 141},
		"signal after a loss":      {runner.Fail, setup{lost, stop(Stop{Kind: Signal, Signal: 15})}, 143},
		"lost device":              {runner.Fail, setup{ignore, lost}, 2},
		"recovered device":         {runner.Pass, setup{down, change(runner.DeviceRecovered)}, 0},
		"nothing executed":         {runner.Unsupported, nil, 0},
		"strict, nothing executed": {runner.Unsupported, setup{strict}, 1},
		"strict, empty shard":      {runner.Excluded, setup{strict, emptyShard}, 0},
		"own error":                {runner.Pass, setup{ignore, ownError}, 2},
		"strict, warning":          {runner.Pass, setup{strict, warning}, 0},
		"--no-execute":             {runner.Pass, setup{assumed}, 0},
		"strict, --no-execute":     {runner.Pass, setup{strict, assumed}, 1},
		"leak":                     {runner.Pass, setup{leak}, 0},
		"strict, leak":             {runner.Pass, setup{strict, ignore, leak}, 1},
		"strict, finding":          {runner.Pass, setup{strict, finding}, 1},
	} {
		r := runOf(result("a", c.verdict))
		for _, apply := range c.setup {
			apply(r)
		}
		if got := r.ExitStatus(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
