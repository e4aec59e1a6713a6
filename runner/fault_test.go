//go:build unix

package runner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/e2elit/e2elit/runner"
)

// A troubledRun has one test that hangs, and one that meets trouble once the first is running.
type troubledRun struct {
	plan    runner.Plan
	job     runner.Job
	options runner.Options
	handle  func(runner.Event)
}

func failProbe(context.Context, runner.Device) error { return errors.New("no answer") }

// troubles holds each place where a run calls out. The function that it gets panics or returns a shortage.
var troubles = map[string]func(r *troubledRun, trouble func() error){
	"planning": func(r *troubledRun, trouble func() error) {
		r.job.Plan = func() []runner.Plan { return []runner.Plan{{Verdict: runner.Unresolved, Err: trouble()}} }
	},
	"a program": func(r *troubledRun, trouble func() error) {
		r.options.Intercept = troubleWithFalse(trouble)
	},
	"a pipeline": func(r *troubledRun, trouble func() error) {
		r.plan.Steps[0].Command = "sleep 600 | not false"
		r.options.Intercept = troubleWithFalse(trouble)
	},
	"a probe": func(r *troubledRun, trouble func() error) {
		r.options.Probe = func(context.Context, runner.Device) error { return trouble() }
	},
	"a reset": func(r *troubledRun, trouble func() error) {
		r.options.Probe = failProbe
		r.options.Reset = func(context.Context, runner.Device) error { return trouble() }
	},
}

func troubleWithFalse(trouble func() error) runner.Interceptor {
	return func(ctx context.Context, cmd runner.Command, next runner.Exec) (int, string, error) {
		if cmd.Args[0] == "false" {
			return 0, "", trouble()
		}
		status, err := next(ctx, cmd)
		return status, "", err
	}
}

// runTroubled requires that both tests are skipped, no device is lost and no process is left. It returns Run's error.
func runTroubled(t *testing.T, prepare func(*troubledRun)) error {
	t.Helper()
	dir := t.TempDir()
	pid := 0
	r := &troubledRun{options: runner.Options{Workers: 2}, handle: func(runner.Event) {}}
	r.plan = newPlan(dir, "b", runner.Step{Command: "false", Phase: runner.PhaseRun, Slots: []string{"gpu"}})
	r.plan.ExpectFailure = true
	r.job = runner.Job{Tests: []runner.Test{{Path: "b"}}, Plan: func() []runner.Plan { return []runner.Plan{r.plan} }}
	r.job.Ready = func() bool {
		text, _ := os.ReadFile(dir + "/pid")
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	}
	prepare(r)
	hangs := newJob("a", newPlan(dir, "a", runner.Step{Command: "sh -c 'echo $$ > pid; exec sleep 600'"}))
	skipped := 0
	err := runner.Run(t.Context(), []runner.Job{hangs, r.job}, r.options, func(event runner.Event) {
		if finished, ok := event.(runner.Finished); ok && finished.Result.Verdict == runner.Skipped {
			skipped++
		}
		if change, ok := event.(runner.DeviceChanged); ok && change.State == runner.DeviceLost {
			t.Errorf("lost: %+v", change)
		}
		r.handle(event)
	})
	if skipped != 2 {
		t.Errorf("%d tests were skipped, want 2", skipped)
	}
	for deadline := time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the other test's process is still there")
		}
	}
	return err
}

func TestShortageStopsTheRun(t *testing.T) {
	for name, place := range troubles {
		t.Run(name, func(t *testing.T) {
			err := runTroubled(t, func(r *troubledRun) { place(r, func() error { return syscall.EMFILE }) })
			if !errors.Is(err, syscall.EMFILE) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func buggyFunction() error { panic("a bug") }

func TestPanicStopsTheRun(t *testing.T) {
	check := func(name string, prepare func(*troubledRun)) {
		t.Run(name, func(t *testing.T) {
			message := fmt.Sprint(runTroubled(t, prepare))
			if !strings.Contains(message, "a bug") || !strings.Contains(message, "buggyFunction") {
				t.Errorf("got %s, want the panic and its stack", message)
			}
		})
	}
	for name, place := range troubles {
		check(name, func(r *troubledRun) { place(r, buggyFunction) })
	}
	check("the handler", func(r *troubledRun) {
		r.plan.Steps[0].Command = "sleep 600"
		r.handle = func(event runner.Event) {
			if started, ok := event.(runner.Started); !ok || started.Test.Path == "b" {
				_ = buggyFunction()
			}
		}
	})
}
