package report

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

var start = time.Date(2026, 3, 4, 10, 0, 0, 123456789, time.UTC)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func result(path string, verdict runner.Verdict) *Test {
	test := runner.Test{Suite: "s", Path: path}
	return &Test{Result: runner.Result{Test: test, Verdict: verdict, Start: start, Attempts: 1}}
}

func runOf(tests ...*Test) *Run {
	r := &Run{Start: start, Workers: 2, Selected: len(tests)}
	for i, t := range tests {
		t.Order = i
		r.Add(t)
	}
	return r
}

// fullRun sets every field that is stored.
func fullRun() *Run {
	r := runOf(result("skipped", runner.Skipped), &Test{Part: 1, Rerun: "e2elit a", Result: runner.Result{
		Test:    runner.Test{Suite: "s :: é", Path: "d/a [1].cpp", File: "/src/d/a [1].cpp", Variant: "gpu"},
		Verdict: runner.Fail, Log: "<😀>\x00\n", Reason: "why", Unmet: []string{"a && b"},
		Start: start, Elapsed: 1234567891, Worker: 1,
		Attempts: 2, MaxAttempts: 3, Repeats: 5, FailedRepeats: 4, Quarantined: true,
		Failure: &runner.Failure{Line: 3, Phase: runner.PhaseRun, Device: "gpu"},
		Devices: []runner.DeviceResult{{Device: "gpu", Verdict: runner.Fail, Reason: "r", Elapsed: 9}},
		Spans:   []runner.Span{{Phase: runner.PhaseWait, Device: "gpu 0", Worker: -1, Start: start, Elapsed: 7}},
		Leaks:   []string{"pid 12 (sleep 60)"},

		FastBuild:   true,
		FastVerdict: runner.Timeout,
		Extras: &runner.Extras{
			Code:    &runner.Code{Name: "TOO_SLOW", Label: "Too | Slow"},
			Metrics: []runner.Metric{{Name: "time", Text: "nan", JSON: "NaN"}},
			MicroResults: []runner.MicroResult{{
				Name: "part", Code: "FAIL", Failed: true, Log: "log", Seconds: new(0.5),
				Metrics: []runner.Metric{{Name: "size", Text: "7", JSON: "7"}},
			}},
		},
	}})
	r.Elapsed = time.Hour + 1
	r.Shard = &Shard{Index: 1, Count: 2, Total: 4, Digest: "digest"}
	r.Stop = Stop{Signal, 15, "message"}
	r.Strict = true
	r.BuildOnly = true
	r.IgnoreFail = true
	r.StrictFindings = []string{"finding"}
	r.Errors = []string{"error"}
	r.Warnings = []string{"warning"}
	r.LeastStatus = 143
	r.Devices = []Device{{"gpu", "Arc", "intel_gpu_acm_g10", "1.6", 2, "level_zero:1"}}
	r.Tests[1].BuildProblems = []string{"not built: why"}
	r.Tests[1].Cause = &cause.Cause{Phase: runner.PhaseRun, Kind: cause.Signal, Signature: "sign", Message: "text"}
	r.Tests[1].XFails = []XFail{{"gpu", "d/a.cpp", 2, "URT-1", true}}
	r.Tests[1].QuarantinedBy = []QuarantineEntry{{"d/*", "flaky.txt", 4}}
	r.Setup = Setup{"host", "linux", "clang 22", "abc", map[string]string{"a": "b"}}
	r.GaveUp = start
	r.Counters = []Counter{{"Compile Cache", []Part{{"hits", 3}}}}
	r.AddDeviceChange(runner.DeviceChanged{
		Device: "gpu 0", State: runner.DeviceLost, Cause: "hung", Suspect: "s :: a",
	})
	return r
}

func wantSameRun(t *testing.T, got, want *Run) {
	t.Helper()
	a, b := *got, *want
	a.Tests, b.Tests = got.Scheduled(), want.Scheduled()
	a.logs, b.logs = nil, nil
	if !reflect.DeepEqual(a, b) {
		t.Errorf("got %s\nwant %s", render(t, got, JSON), render(t, want, JSON))
	}
}

func contents(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// write fails the test if a report cannot be written.
func write(t *testing.T, files Files, r *Run) {
	t.Helper()
	before := len(r.Errors)
	files.Write(t.Context(), r, nil)
	if len(r.Errors) > before {
		t.Fatal(r.Errors)
	}
}

func render(t *testing.T, r *Run, format Format) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report")
	write(t, Files{Outputs: []Output{{format, path}}}, r)
	return contents(t, path)
}

func readText(t *testing.T, text string) (*Run, error) {
	path := filepath.Join(t.TempDir(), "in.json")
	check(t, os.WriteFile(path, []byte(text), 0o666))
	return Read(path)
}
