package report

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/runner"
)

type xunitCase struct {
	Class   string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	Failure *string `xml:"failure"`
	Skipped *struct {
		Message string `xml:"message,attr"`
	} `xml:"skipped"`
	Output string `xml:"system-out"`
}

type xunitFile struct {
	Suites []struct {
		Failures int         `xml:"failures,attr"`
		Cases    []xunitCase `xml:"testcase"`
		Errors   string      `xml:"system-err"`
	} `xml:"testsuite"`
	size int
}

func xunitOf(t *testing.T, r *Run) (file xunitFile) {
	t.Helper()
	text := render(t, r, XUnit)
	check(t, xml.Unmarshal([]byte(text), &file))
	file.size = len(text)
	return file
}

func (f xunitFile) failures() (count int) {
	for _, suite := range f.Suites {
		count += suite.Failures
	}
	return count
}

func TestQuarantinedFailureIsNoXUnitFailure(t *testing.T) {
	for _, verdict := range []runner.Verdict{runner.Fail, runner.Timeout, runner.XPass, runner.Unresolved} {
		failed := result("a", verdict)
		failed.Quarantined, failed.Log = true, "the log"
		file := xunitOf(t, runOf(failed, result("b", runner.Pass)))
		got := file.Suites[0].Cases[0]
		if file.failures() != 0 || got.Failure != nil || got.Output != "the log" ||
			got.Skipped.Message != string(verdict)+" in quarantine" {
			t.Errorf("%s: %+v", verdict, file)
		}
	}
}

func TestXUnitNamesAreUnique(t *testing.T) {
	var tests []*Test
	for _, path := range []string{"a.b/t", "a_b/t", "s/t", "t", "t", "t (2)", "t\x01", "\xfe", "\xff"} {
		tests = append(tests, result(path, runner.Pass))
	}
	seen := map[xunitCase]bool{}
	for _, c := range xunitOf(t, runOf(tests...)).Suites[0].Cases {
		seen[c] = true
	}
	if len(seen) != len(tests) || !seen[xunitCase{Class: "s.a_b", Name: "t"}] {
		t.Errorf("the names are %v", seen)
	}
}

func TestXUnitIsRedWheneverTheRunIs(t *testing.T) {
	for want, spoil := range map[string]func(*Run){
		"Error: no room":             func(r *Run) { r.Errors = []string{"no room"} },
		"Error (--strict): stale":    func(r *Run) { r.Strict, r.StrictFindings = true, []string{"stale"} },
		"Cut short: reached timeout": func(r *Run) { r.Stop.Kind = MaxTime },
		"Lost device gpu: it is gone": func(r *Run) {
			r.AddDeviceChange(runner.DeviceChanged{Device: "gpu", State: runner.DeviceLost, Cause: "it is gone"})
		},
	} {
		r := runOf(result("a", runner.Pass))
		spoil(r)
		file := xunitOf(t, r)
		if file.failures() != 1 || *file.Suites[1].Cases[0].Failure != want {
			t.Errorf("%s: %+v", want, file)
		}
	}
	r := runOf(result("a", runner.Pass))
	r.Warnings = []string{"odd ]]> name"}
	if file := xunitOf(t, r); file.failures() != 0 || file.Suites[1].Errors != "Warning: odd ]]> name" {
		t.Errorf("with a warning: %+v", file)
	}
}

func TestXUnitLogsShareABudget(t *testing.T) {
	short := result("short", runner.Fail)
	short.Log = strings.Repeat("s", 100_000)
	tests := []*Test{short}
	for i := range 45 {
		noisy := result(fmt.Sprint("t", i), runner.Fail)
		filler := []string{"x", "]]>", "\xff"}[i%3] // the last two grow when they are escaped
		noisy.Log = "first line\n" + strings.Repeat(filler, 700_000/len(filler)) + "\nlast line"
		tests = append(tests, noisy)
	}
	r := runOf(tests...)
	defer r.Close()
	file := xunitOf(t, r)
	if file.size > xunitSize || file.size < xunitSize/2 {
		t.Errorf("the report has %d bytes", file.size)
	}
	cases := file.Suites[0].Cases
	if len(*cases[0].Failure) != 100_000 {
		t.Error("the short log is cut")
	}
	for _, c := range cases[1:] {
		if !strings.HasPrefix(*c.Failure, "first line") || !strings.HasSuffix(*c.Failure, "last line") {
			t.Errorf("%s has lost an end of its log", c.Name)
		}
	}
}
