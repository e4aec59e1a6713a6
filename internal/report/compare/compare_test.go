package compare

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// test returns the test "s :: a". It takes the verdict, then one for each of the devices cpu and gpu.
func test(verdicts ...runner.Verdict) *report.Test {
	t := &report.Test{Result: runner.Result{
		Test: runner.Test{Suite: "s", Path: "a"}, Verdict: verdicts[0], Elapsed: time.Second,
	}}
	for i, verdict := range verdicts[1:] {
		t.Devices = append(t.Devices, runner.DeviceResult{Device: []string{"cpu", "gpu"}[i], Verdict: verdict})
	}
	return t
}

func with(t *report.Test, edit func(*report.Test)) *report.Test {
	edit(t)
	return t
}

func on(device string, t *report.Test) *report.Test {
	t.Test.Variant = device
	return t
}

type tests = []*report.Test

func diffOf(t *testing.T, before, after tests) (*Diff, string) {
	t.Helper()
	d, err := Runs(&report.Run{Tests: before}, &report.Run{Tests: after})
	var text strings.Builder
	if err == nil {
		err = d.WriteText(&text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d, text.String()
}

func TestChanges(t *testing.T) {
	const pass, fail, unsupported = runner.Pass, runner.Fail, runner.Unsupported
	a := func(verdicts ...runner.Verdict) tests { return tests{test(verdicts...)} }
	perDevice := func(cpu, gpu runner.Verdict) tests { return tests{on("cpu", test(cpu)), on("gpu", test(gpu))} }
	taking := func(d time.Duration) tests {
		return tests{with(test(pass), func(t *report.Test) { t.Elapsed = d })}
	}
	for _, c := range []struct {
		before, after tests
		want          string
		findings      int
	}{
		{a(fail), a(fail), "", 0},
		{nil, a(runner.Excluded), "", 0},
		{a(pass), a(runner.Timeout), "New failures (1):\n  s :: a: PASS -> TIMEOUT", 1},
		{nil, a(fail), "New failures (1):\n  s :: a: absent -> FAIL", 1},
		{
			a(pass), tests{with(test(fail), func(t *report.Test) { t.Quarantined = true })},
			"New failures (1):\n  s :: a: PASS -> FAIL (quarantined)", 0,
		},
		{a(fail), a(pass), "Fixed (1):\n  s :: a: FAIL -> PASS", 0},
		{a(fail), a(runner.XFail), "Other changes (1):\n  s :: a: FAIL -> XFAIL", 0},
		{a(unsupported), a(pass), "Started running (1):\n  s :: a: UNSUPPORTED -> PASS", 0},
		{a(fail), nil, "Stopped running (1):\n  not in the new report\n    s :: a: FAIL -> absent", 1},
		{
			a(pass), tests{with(test(unsupported), func(t *report.Test) { t.Log = "needs gpu\nmore" })},
			"Stopped running (1):\n  needs gpu\n    s :: a: PASS -> UNSUPPORTED", 1,
		},
		{
			a(pass, pass, pass),
			tests{with(test(pass, pass, unsupported), func(t *report.Test) { t.Devices[1].Reason = "no fp64" })},
			"Stopped running (1):\n  no fp64\n    s :: a on gpu: PASS -> UNSUPPORTED", 1,
		},
		{
			a(pass, pass, pass), a(pass, pass),
			"Stopped running (1):\n  the device is not in the new run\n    s :: a on gpu: PASS -> absent", 1,
		},
		{a(pass, pass, pass), a(fail, fail, runner.Skipped), "New failures (1):\n  s :: a: PASS -> FAIL", 1},
		{a(fail, pass, fail), a(fail, fail, runner.Skipped), "New failures (1):\n  s :: a on cpu: PASS -> FAIL", 1},
		{a(pass, pass, pass), a(pass), "", 0},
		{a(pass), perDevice(unsupported, pass), "", 0},
		{a(pass), perDevice(pass, fail), "New failures (1):\n  s :: a: PASS -> FAIL", 1},
		{
			tests{on("gpu", test(pass))}, tests{on("gpu", test(fail))},
			"New failures (1):\n  s :: a [gpu]: PASS -> FAIL", 1,
		},
		{a(pass), perDevice(runner.XPass, fail), "New failures (1):\n  s :: a: PASS -> FAIL", 1},
		{a(pass, pass, unsupported), perDevice(pass, runner.XFail), "", 0},
		{a(runner.XFail, unsupported, runner.XFail), perDevice(unsupported, runner.XFail), "", 0},
		{a(pass, pass, unsupported), perDevice(pass, runner.Skipped), "", 0},
		{
			a(pass, pass, pass), perDevice(pass, runner.Skipped),
			"Stopped running (1):\n  skipped\n    s :: a on gpu: PASS -> SKIPPED", 1,
		},
		{
			a(pass), perDevice(pass, runner.Skipped),
			"Stopped running (1):\n  skipped\n    s :: a on gpu: PASS -> SKIPPED", 1,
		},
		{
			a(pass), perDevice(unsupported, runner.Skipped),
			"Stopped running (1):\n  skipped\n    s :: a: PASS -> SKIPPED", 1,
		},
		{
			perDevice(pass, runner.Skipped), a(unsupported),
			"Stopped running (1):\n  unsupported\n    s :: a: PASS -> UNSUPPORTED", 1,
		},
		{taking(time.Millisecond), taking(time.Second), "", 0},
		{taking(20 * time.Second), taking(30 * time.Second), "", 0},
		{taking(2 * time.Second), taking(5 * time.Second), "Much slower (1):\n  s :: a: 2.00s -> 5.00s (2.5 times)", 0},
	} {
		d, text := diffOf(t, c.before, c.after)
		got, _, _ := strings.Cut(text, "Tests compared: 1;")
		if strings.TrimSpace(got) != c.want || d.Findings() != c.findings {
			t.Errorf("got %d findings in\n%s\nwant %d in\n%s", d.Findings(), text, c.findings, c.want)
		}
	}
}

func TestJSON(t *testing.T) {
	d, _ := diffOf(t, tests{test(runner.Pass)}, tests{test(runner.Fail)})
	got, err := json.Marshal(d.Document())
	want := `{"format_version":1,"findings":1,"setup_changes":[],` +
		`"new_failures":[{"name":"s :: a","old":"PASS","new":"FAIL"}],"changed_causes":[],` +
		`"stopped_running":[],"fixed":[],"started_running":[],"other_changes":[],"slower":[],"compared":1}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAReportOfFailuresOnlyIsRefused(t *testing.T) {
	if _, err := Runs(&report.Run{}, &report.Run{FailuresOnly: true}); err == nil {
		t.Error("every passing test would look lost")
	}
}
