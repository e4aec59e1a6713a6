//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/e2elit/e2elit/internal/inspect/explain"
	"github.com/e2elit/e2elit/internal/inspect/matrix"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
	"github.com/e2elit/e2elit/runner"
)

// TestPredictionsMatchARun compares what explain and matrix say with a run, on several stand-in machines.
func TestPredictionsMatchARun(t *testing.T) {
	t.Parallel()
	suite, err := txtar.ParseFile("testdata/predictions.txtar")
	must(t, err)
	for name, devices := range map[string][]string{
		"cpu":         {"opencl:cpu"},
		"gpu-and-cpu": {"level_zero:gpu", "opencl:cpu"},
		"two-vendors": {"level_zero:gpu,arch=intel_gpu_dg1,aspects=fp16,driver=1.3.20000.1", "cuda:gpu,sizes=32"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newComparison(t)
			c.listing = filepath.Join(c.toolchain, "listing")
			c.trace = filepath.Join(c.toolchain, "log")
			must(t, txtar.Write(suite, c.suite))
			must(t, faketool.Install(c.toolchain, devices...))
			c.check()
		})
	}
}

// A comparison checks the predictions for one suite on one machine against a run.
type comparison struct {
	*testing.T
	suite       string
	toolchain   string
	listing     string // the file with the machine's sycl-ls output
	trace       string // the file in which the toolchain logs its commands
	traceFilter string // only lines with this text count
	env         []string
}

// newComparison names the folders. The caller fills them, and sets listing and trace.
func newComparison(t *testing.T) *comparison {
	t.Helper()
	work, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	python := pythonWithoutShim(t)
	c := &comparison{T: t, suite: filepath.Join(work, "suite"), toolchain: filepath.Join(work, "toolchain")}
	c.env = []string{
		"PATH=" + os.Getenv("PATH"),
		"XDG_CACHE_HOME=" + filepath.Join(work, "cache"),
		"CUDA_PATH=" + filepath.Join(c.toolchain, "cuda"),
		"E2ELIT_PYTHON=" + python,
		"PYTHON=" + python + " -IS",
	}
	return c
}

// output accepts exit status 1, because the suites have tests that fail.
func (c *comparison) output(program string, args ...string) []byte {
	c.Helper()
	command := exec.CommandContext(c.Context(), program, args...)
	command.Env = c.env
	out, err := command.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == 1 && program == "e2elit" {
		return out
	} else if exited {
		err = fmt.Errorf("%s %q: %w\n%s", program, args, err, exit.Stderr)
	}
	must(c.T, err)
	return out
}

func (c *comparison) e2elit(args ...string) []byte {
	c.Helper()
	compiler := filepath.Join(c.toolchain, "bin", "clang++")
	return c.output("e2elit", append(args, "--param", "dpcpp_compiler="+compiler, c.suite)...)
}

func (c *comparison) explain(args ...string) map[string]*explain.Test {
	var all explain.Report
	must(c.T, json.Unmarshal(c.e2elit(append([]string{"explain", "--json"}, args...)...), &all))
	tests := map[string]*explain.Test{}
	for _, test := range all.Tests {
		tests[test.Name] = test
	}
	return tests
}

// takeTrace returns what the toolchain has logged of the suite since the last call, sorted.
func (c *comparison) takeTrace() []string {
	text, err := os.ReadFile(c.trace)
	must(c.T, errors.Join(err, os.WriteFile(c.trace, nil, 0o666)))
	lines := slices.Sorted(strings.Lines(string(text)))
	return slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, c.traceFilter) })
}

func (c *comparison) check() {
	live := c.explain("--no-cache")
	saved := c.explain("--machine", c.listing)
	var fleet matrix.Matrix
	must(c.T, json.Unmarshal(c.e2elit("matrix", "--json", "--machine", "m="+c.listing), &fleet))
	if trace := c.takeTrace(); len(trace) > 0 {
		c.Errorf("inspecting executed %q", trace)
	}
	results := filepath.Join(c.toolchain, "results.json")
	c.e2elit("--no-cache", "-j2", "-o", results)
	ran, err := report.Read(results)
	must(c.T, err)
	defer ran.Close()
	if n := len(ran.Tests); n == 0 || len(live) != n || len(saved) != n || len(fleet.Tests) != n {
		c.Fatalf("the run has %d tests, explain %d, explain --machine %d and matrix %d",
			n, len(live), len(saved), len(fleet.Tests))
	}
	undecided := 0
	for _, result := range ran.Tests {
		name := result.Name()
		row := fleet.Tests[slices.IndexFunc(fleet.Tests, func(t matrix.Test) bool { return t.Name == name })]
		c.checkLive(live[name], &result.Result)
		c.checkCell(row.Machines[0], &result.Result)
		c.checkCell(cellOf(saved[name]), &result.Result)
		if row.Status == matrix.Maybe {
			undecided++
		}
	}
	if undecided > len(ran.Tests)/5 {
		c.Errorf("the listing leaves %d of %d tests undecided, so the agreement means little",
			undecided, len(ran.Tests))
	}
	c.checkScripts(live, ran)
}

func usedDevices(result *runner.Result) (names []string) {
	for _, d := range result.Devices {
		if d.Verdict != runner.Unsupported && result.Verdict.Executed() {
			names = append(names, d.Device)
		}
	}
	return names
}

func cellOf(test *explain.Test) matrix.Cell {
	cell := matrix.Cell{Machine: "explain", Status: matrix.Runs, ExpectFailure: test.ExpectFailure}
	if test.Verdict != "" {
		return matrix.Cell{Machine: "explain", Status: matrix.Nowhere}
	} else if test.Undecided {
		cell.Status = matrix.Maybe
	}
	for _, candidate := range test.Candidates {
		if candidate.Undecided {
			cell.MaybeDevices = append(cell.MaybeDevices, candidate.Name)
		} else if candidate.Chosen {
			cell.Devices = append(cell.Devices, candidate.Name)
		}
	}
	return cell
}

// checkLive also requires that explain decides everything on a live machine.
func (c *comparison) checkLive(test *explain.Test, result *runner.Result) {
	cell := cellOf(test)
	if cell.Status == matrix.Maybe || len(cell.MaybeDevices) > 0 {
		c.Errorf("%s is undecided on a live machine", test.Name)
	}
	wrongVerdict := test.Verdict != "" && test.Verdict != result.Verdict
	wrongReason := result.Verdict == runner.Unsupported && test.Reason != result.Reason
	if wrongVerdict || wrongReason {
		c.Errorf("%s: explain says %s (%s), the run %s (%s)",
			test.Name, test.Verdict, test.Reason, result.Verdict, result.Reason)
	}
	c.checkCell(cell, result)
}

func (c *comparison) checkCell(cell matrix.Cell, result *runner.Result) {
	used := usedDevices(result)
	possible := slices.Concat(cell.Devices, cell.MaybeDevices)
	expected := result.Verdict == runner.XFail || result.Verdict == runner.XPass
	unforeseen := slices.ContainsFunc(used, func(d string) bool { return !slices.Contains(possible, d) })
	unused := slices.ContainsFunc(cell.Devices, func(d string) bool { return !slices.Contains(used, d) })
	wrongStatus := cell.Status != matrix.Maybe && (cell.Status == matrix.Runs) != result.Verdict.Executed()
	wrongExpectation := cell.Status == matrix.Runs && len(cell.MaybeDevices) == 0 && cell.ExpectFailure != expected
	if unforeseen || unused || wrongStatus || wrongExpectation {
		c.Errorf("%s: predicted %+v, but it is %s on %q", result.Test.Name(), cell, result.Verdict, used)
	}
}

// checkScripts pastes every script into bash. The toolchain must log the same commands as in the run.
func (c *comparison) checkScripts(live map[string]*explain.Test, ran *report.Run) {
	inRun := c.takeTrace()
	outputs, err := filepath.Glob(filepath.Join(c.suite, "*", "Output"))
	for _, dir := range outputs {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	must(c.T, err)
	for _, result := range ran.Tests {
		test := live[result.Name()]
		if test.Verdict != "" {
			continue
		}
		var out []byte
		for range max(result.Attempts, 1) {
			bash := exec.CommandContext(c.Context(), "bash")
			bash.Env = c.env
			bash.Stdin = bytes.NewBufferString(test.Script)
			out, err = bash.CombinedOutput()
		}
		succeeded := slices.Contains([]runner.Verdict{runner.Pass, runner.FlakyPass, runner.XPass}, result.Verdict)
		if succeeded != (err == nil) {
			c.Errorf("%s is %s, but its script ends with %v:\n%s%s", test.Name, result.Verdict, err, test.Script, out)
		}
	}
	surplus := map[string]int{}
	for _, line := range inRun {
		surplus[line]--
	}
	for _, line := range c.takeTrace() {
		surplus[line]++
	}
	maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 })
	if len(surplus) > 0 || len(inRun) == 0 {
		c.Errorf("of the run's %d commands, the scripts executed these more or less often: %v", len(inRun), surplus)
	}
}
