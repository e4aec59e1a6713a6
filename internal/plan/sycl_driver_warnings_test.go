package plan_test

import (
	"strings"
	"testing"
)

func TestDriverWarnings(t *testing.T) {
	const (
		keyed         = "REQUIRES-INTEL-DRIVER: "
		linuxOpenCL   = "opencl:gpu,driver=24.26.30049.6"
		windowsOpenCL = "opencl:gpu,driver=32.0.101.8331"
		oddGPU        = "level_zero:gpu,driver=nightly"
	)
	linux := []string{gpu, linuxOpenCL, cpu, "cuda:gpu"}
	windows := []string{gpu, windowsOpenCL, cpu, "cuda:gpu"}
	for _, test := range []struct {
		devices []string
		param   string
		line    string
		want    string // "" for no warning
	}{
		{windows, "", keyed + "win: 101.9999", "win: 101.9999 cannot be checked on level_zero:gpu"},
		{windows, "", keyed + "win: 101.1000", "add a lin: version"},
		{windows, "", keyed + "lin: 30000, win: 101.9999", "another backend shows the older 101.8331"},
		{[]string{gpu}, "host_system=windows", keyed + "win: 101.9999", "add a lin: version"},
		{[]string{gpu, oddGPU}, "", keyed + "lin: 30000", `"nightly", is in no known format`},
		{[]string{oddGPU}, "", "REQUIRES-L0-DRIVER: 30000", `"nightly", is in no known format`},
		{[]string{"opencl:cpu,driver=unknown"}, "", keyed + "cpu: 2025", `"unknown", is in no known format`},
		{linux, "", keyed + "lin: 3000", `"lin: 3000" is ignored`},
		{linux, "", keyed + "linux: 30000", `"linux: 30000" is ignored`},
		{linux, "", keyed + "30000", `"30000" is ignored`},

		{windows, "", keyed + "lin: 30000", ""},
		{windows, "", keyed + "lin: 30000, win: 101.8000, cpu: 2025", ""},
		{windows, "", keyed + "lin: 99999, win: 101.9999", ""},
		{windows, "", keyed + "win: 101.9999\n// UNSUPPORTED: level_zero", ""},
		{windows, "", "REQUIRES-INTEL-WINDOWS-DRIVER: 101.9999", ""},
		{windows, "test-mode=build-only", keyed + "win: 101.9999, lin: 3", ""},
		{linux, "", keyed + "win: 101.9999", ""},
		{linux, "", keyed + "win: 101", ""},
		{[]string{oddGPU}, "", keyed + "cpu: 2025", ""},
		{[]string{"cuda:gpu"}, "", keyed + "lin: 3000, win: 101.9999", ""},
	} {
		f := fixture{source: "// RUN: true\n// " + test.line, devices: test.devices}
		if name, value, given := strings.Cut(test.param, "="); given {
			f.params = map[string]string{name: value}
		}
		got := f.plans(t)[0].Warnings
		isWanted := len(got) == 1 && got[0].Line == 2 && strings.Contains(got[0].Text, test.want)
		if test.want == "" && len(got) > 0 || test.want != "" && !isWanted {
			t.Errorf("%s on %s: got %+v, want %q", test.line, test.devices, got, test.want)
		}
	}
}
