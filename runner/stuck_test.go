//go:build unix

package runner_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/runner"
)

func TestUnkillableProcessBlocksItsDevice(t *testing.T) {
	const (
		// The process runs until the file "free" is there, and removes "held" as it ends.
		leave  = "sh -c 'touch held started; (until test -e free; do sleep 0.01; done; rm held) >/dev/null 2>&1 &'"
		onTime = time.Minute
		late   = 50 * time.Millisecond
	)
	recovered := []runner.DeviceState{runner.DeviceDown, runner.DeviceRecovered}
	lost := []runner.DeviceState{runner.DeviceDown, runner.DeviceLost}
	for _, c := range []struct {
		name, command string
		wait          time.Duration
		reset         string // the file that a reset makes; "" for no reset
		states        []runner.DeviceState
		second        runner.Verdict
	}{
		{"it ends in time", leave, onTime, "", recovered, runner.Pass},
		{"it stays after a pass", leave, late, "", lost, runner.Skipped},
		{"it stays after a failure", leave + " && false", late, "", lost, runner.Skipped},
		{"a reset does not end it", leave, late, "other", lost, runner.Skipped},
		{"a reset ends it", leave, 3 * time.Second, "free", recovered, runner.Pass},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			runner.MakeUnkillable(t, c.wait)
			create := func(name string) error { return os.WriteFile(dir+"/"+name, nil, 0o666) }
			onDevice := func(name, command, slot string) runner.Job {
				return newJob(name, newPlan(dir, name, runner.Step{Command: command, Slots: []string{slot}}))
			}
			jobs := []runner.Job{
				onDevice("first", c.command, "gpu"),
				onDevice("second", "not test -e held", "gpu"),
				onDevice("elsewhere", "true", "cpu"),
			}
			jobs[1].Ready = func() bool {
				_, err := os.Stat(dir + "/started")
				return err == nil
			}
			options := runner.Options{
				Workers: 2, Devices: []runner.Device{{ID: "gpu", Name: "gpu", Jobs: 1}},
				Probe: func(context.Context, runner.Device) error { return nil },
			}
			if c.reset != "" {
				options.Reset = func(context.Context, runner.Device) error { return create(c.reset) }
			}
			var states []runner.DeviceState
			verdicts := map[string]runner.Verdict{}
			err := runner.Run(t.Context(), jobs, options, func(event runner.Event) {
				switch event := event.(type) {
				case runner.DeviceChanged:
					states = append(states, event.State)
					checkProcessIsNamed(t, event)
				case runner.Finished:
					verdicts[event.Result.Test.Path] = event.Result.Verdict
				}
				if c.wait == onTime && len(states) == 1 {
					_ = create("free")
				}
			})
			if err != nil || !slices.Equal(states, c.states) {
				t.Errorf("got %v and %v, want %v", err, states, c.states)
			}
			if verdicts["second"] != c.second || verdicts["elsewhere"] != runner.Pass {
				t.Errorf("got %v", verdicts)
			}
		})
	}
}

func checkProcessIsNamed(t *testing.T, change runner.DeviceChanged) {
	t.Helper()
	if change.State != runner.DeviceRecovered && !strings.Contains(change.Cause, "pid 1 (stuck)") {
		t.Errorf("the process is not named: %+v", change)
	}
}
