package runner_test

import (
	"slices"
	"testing"

	"github.com/e2elit/e2elit/runner"
)

func TestPlannedVerdictKeepsItsFailure(t *testing.T) {
	failure := runner.Failure{Line: 3, Phase: runner.PhaseRun, Device: "gpu"}
	plan := runner.Plan{
		Verdict: runner.Unresolved,
		Failure: &failure,
		Devices: []runner.DeviceResult{{Device: "cpu"}, {Device: "gpu"}, {Device: "fpga", Verdict: runner.Unsupported}},
	}
	jobs := []runner.Job{{Tests: []runner.Test{{Path: "a"}}, Plan: func() []runner.Plan { return []runner.Plan{plan} }}}
	var result *runner.Result
	err := runner.Run(t.Context(), jobs, runner.Options{}, func(event runner.Event) {
		result = event.(runner.Finished).Result
	})
	if err != nil {
		t.Fatal(err)
	}
	if result.Failure == nil || *result.Failure != failure {
		t.Errorf("the failure is %v, want %v", result.Failure, failure)
	}
	want := []runner.DeviceResult{
		{Device: "cpu", Verdict: runner.Unresolved},
		{Device: "gpu", Verdict: runner.Unresolved},
		{Device: "fpga", Verdict: runner.Unsupported},
	}
	if !slices.Equal(result.Devices, want) {
		t.Errorf("the devices are %v, want %v", result.Devices, want)
	}
}
