//go:build conformance && unix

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

	"github.com/e2elit/e2elit/internal/inspect/explain"
	"github.com/e2elit/e2elit/internal/inspect/matrix"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// TestConformanceOfExplainAndMatrix runs the kit's suite on each of its machines, and holds the predictions
// against the verdicts and against what the kit's stand-in compiler and programs logged.
func TestConformanceOfExplainAndMatrix(t *testing.T) {
	kit := filepath.Join(os.Getenv("E2ELIT_SHARED"), "conformance", "sycl")
	listings, err := filepath.Glob(filepath.Join(kit, "machines", "*.txt"))
	if err != nil || len(listings) == 0 || !filepath.IsAbs(kit) {
		t.Fatalf("there is no conformance kit at %s; set E2ELIT_SHARED to the absolute path of the folder that holds conformance/", kit)
	}
	python := pythonWithoutShim(t)
	for _, listing := range listings {
		t.Run(strings.TrimSuffix(filepath.Base(listing), ".txt"), func(t *testing.T) {
			t.Parallel()
			// What a listing cannot tell must be left open whether the toolchain has it or not.
			t.Run("whole-toolchain", func(t *testing.T) { newKitRig(t, kit, listing, python).check() })
			t.Run("bare-toolchain", func(t *testing.T) {
				newKitRig(t, kit, listing, python, "level_zero", "cuda", "hip", "xpti", "jit", "preview", "zstd", "assertions").check()
			})
		})
	}
}

// A kitRig is a copy of the kit's suite, and its toolchain posing as one machine.
type kitRig struct {
	*testing.T
	suite, toolchain, listing string
	env                       []string
}

func newKitRig(t *testing.T, kit, listing, python string, missing ...string) *kitRig {
	t.Helper()
	work, err := filepath.EvalSymlinks(t.TempDir())
	r := &kitRig{T: t, suite: filepath.Join(work, "suite"), toolchain: filepath.Join(work, "toolchain"), listing: listing}
	r.must(err)
	r.env = []string{
		"PATH=" + os.Getenv("PATH"), "XDG_CACHE_HOME=" + filepath.Join(work, "cache"), "CUDA_PATH=" + filepath.Join(r.toolchain, "cuda"),
		"E2ELIT_PYTHON=" + python, "PYTHON=" + python + " -IS",
	}
	r.must(os.CopyFS(r.suite, os.DirFS(filepath.Join(kit, "suite"))))
	r.output("sh", append([]string{filepath.Join(kit, "toolchain", "install"), r.toolchain, listing}, missing...)...)
	return r
}

func (r *kitRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// output accepts exit status 1, because the kit has tests that fail.
func (r *kitRig) output(program string, args ...string) []byte {
	r.Helper()
	command := exec.CommandContext(r.Context(), program, args...)
	command.Env = r.env
	out, err := command.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == 1 && program == "e2elit" {
		return out
	} else if exited {
		err = fmt.Errorf("%s %q: %w\n%s", program, args, err, exit.Stderr)
	}
	r.must(err)
	return out
}

func (r *kitRig) e2elit(args ...string) []byte {
	r.Helper()
	return r.output("e2elit", append(args, "--param", "dpcpp_compiler="+filepath.Join(r.toolchain, "bin", "clang++"), r.suite)...)
}

func (r *kitRig) explain(args ...string) map[string]*explain.Test {
	var all explain.Report
	r.must(json.Unmarshal(r.e2elit(append([]string{"explain", "--json"}, args...)...), &all))
	tests := map[string]*explain.Test{}
	for _, test := range all.Tests {
		tests[test.Name] = test
	}
	return tests
}

// takeTrace returns what the toolchain has logged of the suite since the last call, sorted.
func (r *kitRig) takeTrace() []string {
	path := filepath.Join(r.toolchain, "trace")
	text, err := os.ReadFile(path)
	r.must(errors.Join(err, os.WriteFile(path, nil, 0o666)))
	return slices.DeleteFunc(slices.Sorted(strings.Lines(string(text))), func(line string) bool { return !strings.Contains(line, r.suite) })
}

func (r *kitRig) check() {
	live, saved := r.explain("--no-cache"), r.explain("--machine", r.listing)
	var fleet matrix.Matrix
	r.must(json.Unmarshal(r.e2elit("matrix", "--json", "--machine", "m="+r.listing), &fleet))
	if trace := r.takeTrace(); len(trace) > 0 {
		r.Errorf("inspecting executed %q", trace)
	}
	results := filepath.Join(r.toolchain, "results.json")
	r.e2elit("--no-cache", "-j2", "-o", results)
	ran, err := report.Read(results)
	r.must(err)
	defer ran.Close()
	if n := len(ran.Tests); n == 0 || len(live) != n || len(saved) != n || len(fleet.Tests) != n {
		r.Fatalf("the run has %d tests, explain %d, explain --machine %d and matrix %d", n, len(live), len(saved), len(fleet.Tests))
	}
	open := 0
	for _, result := range ran.Tests {
		name := result.Name()
		row := fleet.Tests[slices.IndexFunc(fleet.Tests, func(t matrix.Test) bool { return t.Name == name })]
		r.checkLive(live[name], &result.Result)
		r.checkCell(row.Machines[0], &result.Result)
		r.checkCell(cellOf(saved[name]), &result.Result)
		if row.Status == matrix.Maybe {
			open++
		}
	}
	if r.Logf("%d tests, of which the listing leaves %d open", len(ran.Tests), open); open > len(ran.Tests)/5 {
		r.Error("that is too many for the agreement to mean much")
	}
	r.checkScripts(live, ran)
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
	for _, c := range test.Candidates {
		if c.Undecided {
			cell.MaybeDevices = append(cell.MaybeDevices, c.Name)
		} else if c.Chosen {
			cell.Devices = append(cell.Devices, c.Name)
		}
	}
	return cell
}

// checkLive leaves nothing open.
func (r *kitRig) checkLive(test *explain.Test, result *runner.Result) {
	cell := cellOf(test)
	if cell.Status == matrix.Maybe || len(cell.MaybeDevices) > 0 {
		r.Errorf("%s is undecided on a live machine", test.Name)
	}
	if test.Verdict != "" && test.Verdict != result.Verdict || result.Verdict == runner.Unsupported && test.Reason != result.Reason {
		r.Errorf("%s: explain says %s (%s), the run %s (%s)", test.Name, test.Verdict, test.Reason, result.Verdict, result.Reason)
	}
	r.checkCell(cell, result)
}

func (r *kitRig) checkCell(cell matrix.Cell, result *runner.Result) {
	used, expected := usedDevices(result), result.Verdict == runner.XFail || result.Verdict == runner.XPass
	unforeseen := slices.ContainsFunc(used, func(d string) bool { return !slices.Contains(slices.Concat(cell.Devices, cell.MaybeDevices), d) })
	unused := slices.ContainsFunc(cell.Devices, func(d string) bool { return !slices.Contains(used, d) })
	wrongStatus := cell.Status != matrix.Maybe && (cell.Status == matrix.Runs) != result.Verdict.Executed()
	wrongExpectation := cell.Status == matrix.Runs && len(cell.MaybeDevices) == 0 && cell.ExpectFailure != expected
	if unforeseen || unused || wrongStatus || wrongExpectation {
		r.Errorf("%s: predicted %+v, but it is %s on %q", result.Test.Name(), cell, result.Verdict, used)
	}
}

// checkScripts pastes every script into bash. The toolchain must log the very commands that it did in the run.
func (r *kitRig) checkScripts(live map[string]*explain.Test, ran *report.Run) {
	inRun := r.takeTrace()
	outputs, err := filepath.Glob(filepath.Join(r.suite, "*", "Output"))
	for _, dir := range outputs {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	r.must(err)
	for _, result := range ran.Tests {
		test := live[result.Name()]
		if test.Verdict != "" {
			continue
		}
		var out []byte
		for range max(result.Attempts, 1) {
			bash := exec.CommandContext(r.Context(), "bash")
			bash.Env, bash.Stdin = r.env, bytes.NewBufferString(test.Script)
			out, err = bash.CombinedOutput()
		}
		if succeeded := slices.Contains([]runner.Verdict{runner.Pass, runner.FlakyPass, runner.XPass}, result.Verdict); succeeded != (err == nil) {
			r.Errorf("%s is %s, but its script ends with %v:\n%s%s", test.Name, result.Verdict, err, test.Script, out)
		}
	}
	surplus := map[string]int{}
	for _, line := range inRun {
		surplus[line]--
	}
	for _, line := range r.takeTrace() {
		surplus[line]++
	}
	if maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 }); len(surplus) > 0 || len(inRun) == 0 {
		r.Errorf("of the run's %d commands, the scripts executed these more or less often: %v", len(inRun), surplus)
	}
}
