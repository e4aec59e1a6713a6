//go:build unix

package runner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

func init() { runner.ShortenProbePause() }

// How a step ends. The word is one of its command's arguments.
const (
	passes    = "passes"
	fails     = "fails"
	failsOnce = "fails-once"
)

// fakePrograms stands in for every program. The first argument of a command is unique to its step,
// the second says how it ends, and the rest name the resources that it uses.
type fakePrograms struct {
	mu      sync.Mutex
	inUse   map[string]int // by resource
	peakUse map[string]int
	calls   map[string]int // by step
}

func newFakePrograms() *fakePrograms {
	return &fakePrograms{inUse: map[string]int{}, peakUse: map[string]int{}, calls: map[string]int{}}
}

func (f *fakePrograms) intercept(_ context.Context, cmd runner.Command, _ runner.Exec) (int, string, error) {
	step := cmd.Args[1]
	ending := cmd.Args[2]
	resources := cmd.Args[3:]
	f.changeUse(resources, 1)
	time.Sleep(200 * time.Microsecond)
	f.changeUse(resources, -1)

	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[step]++
	if ending == fails || ending == failsOnce && f.calls[step] == 1 {
		return 1, "", nil
	}
	return 0, "", nil
}

func (f *fakePrograms) changeUse(resources []string, change int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range resources {
		f.inUse[name] += change
		f.peakUse[name] = max(f.peakUse[name], f.inUse[name])
	}
}

// A modelTest is a generated test, and how each of its steps ends.
type modelTest struct {
	name    string
	plan    runner.Plan
	endings []string
}

func drawTest(t *rapid.T, dir, name string, endings []string) modelTest {
	test := modelTest{name: name, plan: newPlan(dir, name)}
	test.plan.ExpectFailure = rapid.SampledFrom([]bool{false, false, true}).Draw(t, "xfail")
	test.plan.Retries = rapid.SampledFrom([]int{0, 0, 1}).Draw(t, "retries")
	for i := range rapid.IntRange(1, 4).Draw(t, "steps") {
		ending := rapid.SampledFrom(endings).Draw(t, "ending")
		step := drawStep(t, fmt.Sprintf("true %s.%d %s worker", name, i, ending))
		step.Line = i + 1
		test.plan.Steps = append(test.plan.Steps, step)
		test.endings = append(test.endings, ending)
	}
	return test
}

// drawStep returns a step that compiles, or that runs on the devices a and b in some way.
func drawStep(t *rapid.T, command string) runner.Step {
	placements := []runner.Placement{{Slot: "a", Command: command + " a"}, {Slot: "b", Command: command + " b"}}
	return rapid.SampledFrom([]runner.Step{
		{Phase: runner.PhaseBuild, Compiles: true, Command: command + " memory"},
		{Phase: runner.PhaseRun, Command: command + " a", Slots: []string{"a"}},
		{Phase: runner.PhaseRun, Command: command + " b", Slots: []string{"b"}},
		{Phase: runner.PhaseRun, Command: command + " a b", Slots: []string{"a", "b"}},
		{Phase: runner.PhaseRun, Device: "either", Placements: placements},
	}).Draw(t, "step")
}

// predict returns the verdict that the test must get unless it is skipped, and the line that fails, or 0.
func (m modelTest) predict(retryRuns int) (verdict runner.Verdict, line int) {
	retries := m.plan.Retries
	verdict = runner.Pass
	for i, ending := range m.endings {
		switch {
		case ending == passes:
			continue
		case ending == failsOnce && retries > 0:
			retries--
		case ending == failsOnce && retryRuns > 0 && m.plan.Steps[i].Phase == runner.PhaseRun && !m.plan.ExpectFailure:
			retryRuns--
		case m.plan.ExpectFailure:
			return runner.XFail, i + 1
		default:
			return runner.Fail, i + 1
		}
		verdict = runner.FlakyPass
	}
	if verdict == runner.Pass && m.plan.ExpectFailure {
		return runner.XPass, 0
	}
	return verdict, 0
}

// A runRecord is what a run reported.
type runRecord struct {
	results    map[string][]*runner.Result // by test
	failures   int
	deviceLost bool
	err        error
}

func recordRun(tests []modelTest, options runner.Options) runRecord {
	var jobs []runner.Job
	for _, test := range tests {
		jobs = append(jobs, newJob(test.name, test.plan))
	}
	record := runRecord{results: map[string][]*runner.Result{}}
	record.err = runner.Run(context.Background(), jobs, options, func(event runner.Event) {
		switch event := event.(type) {
		case runner.Finished:
			name := event.Result.Test.Path
			record.results[name] = append(record.results[name], event.Result)
			if event.Result.FailsRun() {
				record.failures++
			}
		case runner.DeviceChanged:
			record.deviceLost = record.deviceLost || event.State == runner.DeviceLost
		}
	})
	return record
}

// Whatever the mix of steps, retries, lost devices and stops, no limit
// is exceeded, and each test ends once with the verdict that the model predicts.
func TestLimitsHoldAndVerdictsMatchTheModel(t *testing.T) {
	dir := t.TempDir()
	testenv.Property(t, func(t *rapid.T) {
		programs := newFakePrograms()
		options := runner.Options{
			Workers:     rapid.IntRange(1, 6).Draw(t, "workers"),
			Devices:     []runner.Device{{ID: "a", Jobs: 1}, {ID: "b", Jobs: 2}},
			RetryRuns:   rapid.IntRange(0, 1).Draw(t, "retry runs"),
			MaxFailures: rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "max failures"),
			Intercept:   programs.intercept,
			FreeMemory:  func() uint64 { return 0 },
			Probe:       func(context.Context, runner.Device) error { return nil },
		}
		endings := []string{passes, passes, passes, fails}
		if rapid.Bool().Draw(t, "devices fail") {
			makeDevicesFail(t, &options)
		} else { // with failing devices, timing would decide whether a single failure counts
			endings = append(endings, failsOnce)
		}
		var tests []modelTest
		for i := range rapid.IntRange(0, 25).Draw(t, "tests") {
			tests = append(tests, drawTest(t, dir, fmt.Sprint(i), endings))
		}

		record := recordRun(tests, options)
		for _, test := range tests {
			checkResult(t, test, record, options.RetryRuns)
		}
		var wantErr error
		if options.MaxFailures > 0 && record.failures >= options.MaxFailures {
			wantErr = runner.ErrMaxFailures
		}
		if !errors.Is(record.err, wantErr) {
			t.Fatalf("after %d failures the run ended with %v, want %v", record.failures, record.err, wantErr)
		}
		for resource, limit := range map[string]int{"worker": options.Workers, "a": 1, "b": 2, "memory": 1} {
			if peak := programs.peakUse[resource]; peak > limit {
				t.Fatalf("%d steps used %s at once; the limit is %d", peak, resource, limit)
			}
		}
	})
}

func checkResult(t *rapid.T, test modelTest, record runRecord, retryRuns int) {
	results := record.results[test.name]
	if len(results) != 1 {
		t.Fatalf("test %s has %d results", test.name, len(results))
	}
	result := results[0]
	if result.Verdict == runner.Skipped && (record.err != nil || record.deviceLost) {
		return
	}
	line := 0
	if result.Failure != nil {
		line = result.Failure.Line
	}
	wantVerdict, wantLine := test.predict(retryRuns)
	if result.Verdict != wantVerdict || line != wantLine {
		t.Fatalf("test %s is %s at line %d, want %s at line %d", test.name, result.Verdict, line, wantVerdict, wantLine)
	}
}

// makeDevicesFail makes every third probe find its device down. It stays down until it is reset, if there is a reset.
func makeDevicesFail(t *rapid.T, options *runner.Options) {
	var mu sync.Mutex
	down := map[string]bool{}
	justReset := map[string]bool{}
	probes := 0
	options.Probe = func(_ context.Context, d runner.Device) error {
		mu.Lock()
		defer mu.Unlock()
		probes++
		if justReset[d.ID] {
			justReset[d.ID] = false
			return nil
		}
		if down[d.ID] || probes%3 == 0 {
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
			justReset[d.ID] = true
			return nil
		}
	}
}
