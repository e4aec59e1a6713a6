//go:build unix

package runner_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

func job(dir, name string, steps ...runner.Step) runner.Job {
	plan := runner.Plan{Steps: steps, Dir: dir, TempBase: filepath.Join(dir, name), Env: os.Environ(), Timeout: time.Minute}
	return runner.Job{Tests: []runner.Test{{Suite: "demo", Path: name}}, Plan: func() []runner.Plan { return []runner.Plan{plan} }}
}

func Example() {
	jobs := []runner.Job{
		job(os.TempDir(), "good", runner.Step{Command: "echo hello | grep hello"}),
		job(os.TempDir(), "bad", runner.Step{Command: "not true"}),
	}
	err := runner.Run(context.Background(), jobs, runner.Options{}, func(event runner.Event) {
		if finished, ok := event.(runner.Finished); ok {
			fmt.Println(finished.Result.Verdict, finished.Result.Test.Name())
		}
	})
	fmt.Println(err)
	// Output:
	// PASS demo :: good
	// FAIL demo :: bad
	// <nil>
}

// A meter answers for every program, and notes how many at once had each of their arguments.
type meter struct {
	mu        sync.Mutex
	now, peak map[string]int
}

func (m *meter) intercept(_ context.Context, cmd runner.Command, _ runner.Exec) (int, string, error) {
	add := func(change int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, name := range cmd.Args[1:] {
			m.now[name] += change
			m.peak[name] = max(m.peak[name], m.now[name])
		}
	}
	add(1)
	time.Sleep(200 * time.Microsecond)
	add(-1)
	if slices.Contains(cmd.Args, "fails") {
		return 1, "", nil
	}
	return 0, "", nil
}

func drawStep(t *rapid.T) runner.Step {
	ending := rapid.SampledFrom([]string{"", "", "", " fails"}).Draw(t, "ending")
	return rapid.SampledFrom([]runner.Step{
		{Phase: runner.PhaseBuild, Compiles: true, Command: "true worker build" + ending},
		{Phase: runner.PhaseRun, Command: "true worker a" + ending, Slots: []string{"a"}},
		{Phase: runner.PhaseRun, Command: "true worker b" + ending, Slots: []string{"b"}},
		{Phase: runner.PhaseRun, Command: "true worker a b" + ending, Slots: []string{"a", "b"}},
		{Phase: runner.PhaseRun, Device: "either", Placements: []runner.Placement{{Slot: "a", Command: "true worker a" + ending}, {Slot: "b", Command: "true worker b"}}},
	}).Draw(t, "step")
}

// Whatever the mix of steps, retries, lost devices and stops, each test ends once and no limit is passed.
func TestLimitsHoldAndEveryTestEnds(t *testing.T) {
	dir := t.TempDir()
	testenv.Property(t, func(t *rapid.T) {
		m := &meter{now: map[string]int{}, peak: map[string]int{}}
		var jobs []runner.Job
		for i := range rapid.IntRange(0, 25).Draw(t, "tests") {
			jobs = append(jobs, job(dir, fmt.Sprint(i), rapid.SliceOfN(rapid.Custom(drawStep), 1, 4).Draw(t, "steps")...))
		}
		options := runner.Options{
			Workers: rapid.IntRange(1, 6).Draw(t, "workers"), Devices: []runner.Device{{ID: "a", Jobs: 1}, {ID: "b", Jobs: 2}},
			RetryRuns: rapid.IntRange(0, 1).Draw(t, "retries"), MaxFailures: rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "most"),
			Intercept: m.intercept, FreeMemory: func() uint64 { return 0 },
		}
		addFlakyHealth(t, &options)
		ended := map[string]int{}
		_ = runner.Run(context.Background(), jobs, options, func(event runner.Event) {
			if finished, ok := event.(runner.Finished); ok && finished.Result.Verdict != runner.Unresolved {
				ended[finished.Result.Test.Path]++
			}
		})
		for _, j := range jobs {
			if ended[j.Tests[0].Path] != 1 {
				t.Fatalf("results by test: %v", ended)
			}
		}
		if m.peak["worker"] > options.Workers || m.peak["a"] > 1 || m.peak["b"] > 2 || m.peak["build"] > 1 {
			t.Fatalf("at once: %v", m.peak)
		}
	})
}

func init() { runner.ShortenProbePause() }

// addFlakyHealth makes every third probe find its device down, until it is reset.
func addFlakyHealth(t *rapid.T, options *runner.Options) {
	var mu sync.Mutex
	down, probes := map[string]bool{}, 0
	options.Probe = func(_ context.Context, d runner.Device) error {
		mu.Lock()
		defer mu.Unlock()
		isDown, seen := down[d.ID]
		if probes++; seen && !isDown {
			delete(down, d.ID)
		} else if seen || probes%3 == 0 {
			down[d.ID] = true
			return os.ErrNotExist
		}
		return nil
	}
	if rapid.Bool().Draw(t, "reset") {
		options.Reset = func(_ context.Context, d runner.Device) error {
			mu.Lock()
			defer mu.Unlock()
			down[d.ID] = false
			return nil
		}
	}
}
