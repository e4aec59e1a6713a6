// Package fleet makes up the nightly reports of a fleet of GPUs, for tests, benchmarks and pictures.
// Their logs and sizes follow those of real runs.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

var machines = []struct{ name, selector, device, architecture string }{
	{"bmg", "level_zero:gpu", "Intel(R) Arc(TM) B580 Graphics", "intel_gpu_bmg_g21"},
	{"pvc", "level_zero:gpu", "Intel(R) Data Center GPU Max 1100", "intel_gpu_pvc"},
	{"dg2", "level_zero:gpu", "Intel(R) Arc(TM) A770 Graphics", "intel_gpu_acm_g10"},
	{"gen12", "opencl:gpu", "Intel(R) Iris(R) Xe Graphics", "intel_gpu_tgllp"},
	{"bmg-win", "level_zero:gpu", "Intel(R) Arc(TM) B580 Graphics", "intel_gpu_bmg_g21"},
	{"cuda", "cuda:gpu", "NVIDIA A10G", "nvidia_gpu_sm_86"},
	{"hip", "hip:gpu", "AMD Radeon RX 6700 XT", "amd_gpu_gfx1031"},
	{"cpu", "opencl:cpu", "Intel(R) Xeon(R) Platinum 8480+", "x86_64"},
}

var (
	folders = []string{
		"Basic", "USM", "Reduction", "ESIMD/unified_memory_api", "Matrix", "SubGroup", "Graph/RecordReplay",
		"Graph/Explicit",
	}
	subjects = []string{"buffer", "accessor", "atomic_fence", "joint_matrix", "memcpy2d", "queue_order", "shuffle"}
)

// Write writes the reports of eight machines into dir, and returns them as arguments for `e2elit triage`.
func Write(dir string, nights, tests int) (arguments []string, err error) {
	for machine, m := range machines {
		for night := range nights {
			random := rand.New(rand.NewPCG(uint64(machine), uint64(night)))
			r := nightOf{machine: machine, ago: nights - 1 - night, random: random}.run(tests)
			path := filepath.Join(dir, m.name+"-"+r.Start.Format(time.DateOnly)+".json")
			files := report.Files{Outputs: []report.Output{{Format: report.JSON, Path: path}}}
			files.Write(context.Background(), r, nil)
			r.Close()
			if len(r.Errors) > 0 {
				return nil, errors.New(r.Errors[0])
			}
			arguments = append(arguments, m.name+"="+path)
		}
	}
	return arguments, nil
}

// A nightOf is one run of one machine.
type nightOf struct {
	machine int
	ago     int // 0 for the latest
	random  *rand.Rand
}

func (n nightOf) hasNewDriver() bool { return machines[n.machine].name == "bmg" && n.ago < 3 }

func (n nightOf) run(tests int) *report.Run {
	m := machines[n.machine]
	driver := "1.6.33578"
	if n.hasNewDriver() {
		driver = "1.6.34666"
	}
	start := time.Date(2026, 3, 30-n.ago, 3, 0, 0, 0, time.UTC)
	r := &report.Run{
		Start: start, Elapsed: 21 * time.Minute, Workers: 16, Selected: tests,
		Devices: []report.Device{
			{Selector: m.selector, Name: m.device, Architecture: m.architecture, Driver: driver, Count: 1},
		},
		Setup: report.Setup{
			Host: m.name + "-01", System: "linux",
			Compiler:   "DPC++ compiler 7.0.0, nightly " + start.Format(time.DateOnly),
			Commit:     fmt.Sprintf("%08x", uint32(n.ago+1)*2654435761),
			Parameters: map[string]string{"sycl_devices": m.selector},
		},
	}
	for i := range tests {
		t := n.test(i, start)
		t.Order = i
		if t.Verdict.IsFailure() {
			t.Rerun = "e2elit --param=sycl_devices=" + m.selector + " -v sycl/test-e2e/" + t.Test.Path
			t.Cause = cause.Of(&t.Result, "")
		}
		r.Add(t)
	}
	return r
}

const (
	sourceRoot = "/__w/llvm/llvm/llvm/sycl/test-e2e/"
	lostDevice = "terminate called after throwing an instance of 'sycl::_V1::exception'\n" +
		"  what():  level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"
	wrongSum  = ":58: int main(): Assertion `Sum == Expected' failed."
	badHeader = sourceRoot + "Matrix/common.hpp:41:7: " +
		"error: no member named 'joint_matrix_prefetch' in namespace 'sycl'"
)

// test decides the result of test number i. Most pass; the others are what a triage has to tell apart.
func (n nightOf) test(i int, start time.Time) *report.Test {
	m := machines[n.machine]
	folder := folders[i%len(folders)]
	path := fmt.Sprintf("%s/%s_%d.cpp", folder, subjects[i%len(subjects)], i)
	t := &report.Test{Result: runner.Result{
		Test:  runner.Test{Suite: "SYCL", Path: path, File: sourceRoot + path},
		Start: start, Attempts: 1, MaxAttempts: 1,
	}}
	switch {
	case i%97 == 96 || i%3 == 0 && strings.HasPrefix(folder, "ESIMD") && n.machine > 4:
		t.Verdict, t.Log = runner.Unsupported, "No supported devices to run the test on"
		t.Reason = m.selector + ": REQUIRES: aspect-ext_intel_esimd does not hold (" + path + ":1)"
	case folder == "Matrix" && i < 100 && n.ago == 0:
		n.finish(t, runner.Fail, runner.PhaseBuild, badHeader, 1)
	case strings.HasPrefix(folder, "Graph") && i < 200 && n.hasNewDriver():
		n.finish(t, runner.Fail, runner.PhaseRun, lostDevice, -6)
	case i == 2 && (m.name == "cuda" || m.name == "hip") && n.ago < 6:
		n.finish(t, runner.Fail, runner.PhaseRun, sourceRoot+path+wrongSum, -6)
	case (i == 1 || i == 9) && n.machine < 3 && n.random.IntN(4) == 0:
		n.finish(t, runner.Fail, runner.PhaseRun, "", -11)
	case i == 5 && m.name == "dg2" && n.ago > 4 && n.ago < 9:
		n.finish(t, runner.Timeout, runner.PhaseRun, "", -9)
	case i == 8 && m.name == "pvc":
		t.XFails = []report.XFail{{Condition: "arch-intel_gpu_pvc", File: path, Line: 3, Tracker: "GSD-1234"}}
		if n.ago < 2 {
			n.finish(t, runner.XPass, "", "", 0)
		} else {
			n.finish(t, runner.XFail, runner.PhaseRun, "wrong value at 7", 1)
		}
	default:
		n.finish(t, runner.Pass, "", "", 0)
	}
	t.Devices = []runner.DeviceResult{{Device: m.selector, Verdict: t.Verdict, Reason: t.Reason}}
	return t
}

// finish gives a test its verdict and its log. It fails in the phase given, if any, with that output and status.
func (n nightOf) finish(t *report.Test, verdict runner.Verdict, phase runner.Phase, output string, status int) {
	m := machines[n.machine]
	program := "/__w/llvm/llvm/build-e2e/" + t.Test.Path + ".tmp.out"
	build := "/__w/llvm/llvm/toolchain/bin/clang++ -Werror -fsycl -fsycl-targets=spir64 " +
		t.Test.File + " -o " + program
	run := "env ONEAPI_DEVICE_SELECTOR=" + m.selector + " " + program
	const line = "# RUN: at line %d\n%s\n# executed command: %[2]s\n"
	t.Verdict = verdict
	t.Log = fmt.Sprintf("Exit Code: %d\n\nCommand Output (stdout):\n--\n", status) + fmt.Sprintf(line, 1, build)
	if phase == runner.PhaseBuild {
		t.Failure = &runner.Failure{Line: 1, Phase: phase}
	} else {
		t.Log += "# note: command had no output on stdout or stderr\n" + fmt.Sprintf(line, 2, run)
	}
	if phase == runner.PhaseRun {
		t.Failure = &runner.Failure{Line: 2, Phase: phase, Device: m.selector}
	}
	if output != "" {
		t.Log += "# .---command stderr------------\n# | " + strings.ReplaceAll(output, "\n", "\n# | ") +
			"\n# `-----------------------------\n"
	}
	if status != 0 {
		t.Log += fmt.Sprintf("# error: command failed with exit status: %d\n", status)
	}
	t.Log += "\n--\n"
	building := 3*time.Second + time.Duration(n.random.Int64N(int64(20*time.Second)))
	running := time.Duration(n.random.Int64N(int64(2 * time.Second)))
	t.Elapsed = building + running
	device := m.selector + " (" + m.device + ")"
	t.Spans = []runner.Span{
		{Phase: runner.PhaseBuild, Start: t.Start, Elapsed: building},
		{Phase: runner.PhaseRun, Device: device, Start: t.Start.Add(building), Elapsed: running},
	}
}
