package compare

import (
	"testing"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

func TestNumbersOfAnOlderReportFindTheirArchitectures(t *testing.T) {
	pvc := report.Device{Selector: "level_zero:arch-pvc", Architecture: "pvc", Number: "level_zero:0"}
	bmg := report.Device{Selector: "level_zero:arch-bmg", Architecture: "bmg", Number: "level_zero:1"}
	for _, c := range []struct {
		name    string
		numbers []string
		named   []report.Device
		stopped int
	}{
		{"the same numbers", []string{"level_zero:1", "level_zero:0"}, []report.Device{pvc, bmg}, 0},
		{"the only one has moved", []string{"level_zero:3"}, []report.Device{pvc}, 0},
		{"one of two is gone", []string{"level_zero:0", "level_zero:1"}, []report.Device{bmg}, 1},
		{"either could be meant", []string{"level_zero:2", "level_zero:3"}, []report.Device{pvc}, 2},
		{"another backend", []string{"opencl:0"}, []report.Device{pvc}, 1},
		{"a type is no number", []string{"level_zero:gpu"}, []report.Device{pvc}, 1},
	} {
		before := &report.Run{}
		for _, selector := range c.numbers {
			before.Add(passOn(selector))
		}
		after := &report.Run{Devices: c.named}
		for _, d := range c.named {
			after.Add(passOn(d.Selector))
		}
		diff, err := Runs(before, after)
		if err != nil || len(diff.Stopped) != c.stopped {
			t.Errorf("%s: got %+v, %v; want %d stopped", c.name, diff, err, c.stopped)
		}
	}
}

func TestSpellingsOfOneArchitectureAreOneDevice(t *testing.T) {
	runOn := func(selector, architecture string) *report.Run {
		r := &report.Run{Devices: []report.Device{{Selector: selector, Architecture: architecture, Number: "opencl:0"}}}
		r.Add(passOn(selector))
		return r
	}
	before := runOn("opencl:arch-dg2_g10", "acm_g10")
	for architecture, want := range map[string]int{"acm_g10": 0, "pvc": 1} {
		diff, err := Runs(before, runOn("opencl:arch-"+architecture, architecture))
		if err != nil || len(diff.Stopped) != want || len(diff.Started) != want {
			t.Errorf("%s: got %+v, %v; want %d stopped and started", architecture, diff, err, want)
		}
	}
}

func passOn(selector string) *report.Test {
	test := runner.Test{Suite: "SYCL", Path: "a.cpp", Variant: selector}
	return &report.Test{Result: runner.Result{Test: test, Verdict: runner.Pass}}
}
