package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

const (
	buildAndRun = "// RUN: %{build} -o %t.out\n// RUN: %{run} %t.out\n"
	plainSuite  = "suffixes = [\".cpp\"]\nfeatures = [\"here\"]"

	onBoth = "1/build 2/run@level_zero:gpu 2/run@opencl:cpu"
	onGPU  = "1/build 2/run@level_zero:gpu"
	onCPU  = "1/build 2/run@opencl:cpu"
)

func TestWhatIsExecuted(t *testing.T) {
	thisTest := features.NewSet("a.cpp")
	for name, c := range map[string]struct {
		fixture fixture
		want    string // the summary of each plan
	}{
		"every device":      {fixture{source: buildAndRun}, onBoth},
		"REQUIRES":          {fixture{source: buildAndRun + "// REQUIRES: aspect-fp64"}, onGPU},
		"UNSUPPORTED":       {fixture{source: buildAndRun + "// UNSUPPORTED: gpu"}, onCPU},
		"no device is left": {fixture{source: buildAndRun + "// REQUIRES: gpu, cpu"}, "UNSUPPORTED"},
		"old driver":        {fixture{source: buildAndRun + "// REQUIRES-INTEL-DRIVER: lin: 31001"}, onCPU},
		"recent driver":     {fixture{source: buildAndRun + "// REQUIRES-INTEL-DRIVER: lin: 31000"}, onBoth},
		"RUN-IF goes last":  {fixture{source: "// RUN-IF: true, echo\n// RUN: echo"}, "2/build 1/build"},
		"no RUN line":       {fixture{source: "int main() {}"}, "UNRESOLVED"},
		"rule of the suite": {
			fixture{source: buildAndRun, toml: "profile = 'sycl'\n[[rules]]\npaths = ['a.*']\nrequires = ['cpu']"},
			onCPU,
		},

		"XFAIL on the only device": {
			fixture{source: buildAndRun + "// XFAIL: gpu", devices: []string{gpu}}, onGPU + " xfail",
		},
		"XFAIL on one of two": {fixture{source: buildAndRun + "// XFAIL: gpu"}, onCPU},
		"XFAIL on both":       {fixture{source: buildAndRun + "// XFAIL: *"}, "UNSUPPORTED"},
		"XFAIL per device": {
			fixture{source: buildAndRun + "// XFAIL: gpu", options: plan.Options{PerDevice: true}},
			onGPU + " xfail; " + onCPU,
		},
		"--xfail": {
			fixture{source: buildAndRun, devices: []string{cpu}, options: plan.Options{XFail: thisTest}},
			onCPU + " xfail",
		},
		"--xfail-not": {
			fixture{source: buildAndRun + "// XFAIL: *", options: plan.Options{XFailNot: thisTest}}, onBoth,
		},
		"--exclude-xfail with no device left": {
			fixture{source: buildAndRun + "// XFAIL: *", options: plan.Options{ExcludeXFail: true}}, "EXCLUDED",
		},
		"--exclude-xfail with a device left": {
			fixture{source: buildAndRun + "// XFAIL: gpu", options: plan.Options{ExcludeXFail: true}}, onCPU,
		},
		"--no-execute parses no command": {
			fixture{source: `// RUN: echo "a`, options: plan.Options{NoExecute: true}}, "PASS",
		},

		"build-only cannot decide an aspect": {
			fixture{source: buildAndRun + "// REQUIRES: aspect-atomic64", params: inMode(sycl.BuildOnly)}, "1/build",
		},
		"run-only": {
			fixture{source: buildAndRun + "// REQUIRES: cpu", params: inMode(sycl.RunOnly)}, "2/run@opencl:cpu",
		},
		"run-only without a run line": {fixture{source: "// RUN: echo", params: inMode(sycl.RunOnly)}, "UNSUPPORTED"},

		"plain":             {fixture{source: "RUN: true\nREQUIRES: here", toml: plainSuite}, "1/run"},
		"plain XFAIL":       {fixture{source: "RUN: true\nXFAIL: here", toml: plainSuite}, "1/run xfail"},
		"plain UNSUPPORTED": {fixture{source: "RUN: true\nUNSUPPORTED: here", toml: plainSuite}, "UNSUPPORTED"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range c.fixture.plans(t) {
				got = append(got, summary(p))
			}
			if got := strings.Join(got, "; "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestErrorsNameTheirLine(t *testing.T) {
	for _, line := range []string{
		`RUN: echo "a`, "RUN: echo a | | cat", "RUN: %if true %{ echo", "REQUIRES: a &&", "REDEFINE: %{new} = 1",
	} {
		for _, toml := range []string{"", plainSuite} {
			p := fixture{source: "RUN: true\n" + line, toml: toml}.plans(t)[0]
			if p.Verdict != runner.Unresolved || p.Steps != nil || p.Failure == nil || p.Failure.Line != 2 ||
				!strings.Contains(p.Reason, "a.cpp:2: ") {
				t.Errorf("%s: %s at %v: %s", line, p.Verdict, p.Failure, p.Reason)
			}
		}
	}
}

func TestWhichStepsCompile(t *testing.T) {
	const source = `// DEFINE: %{compile} = %clangxx -c
// RUN: %{build} -o %t.out
// RUN: echo %s
// RUN: not %{compile} %s
// RUN: %{run-aux} %{compile} %s
`
	for mode, want := range map[sycl.Mode]int{sycl.Full: 3, sycl.BuildOnly: 2, sycl.RunOnly: 1} {
		p := fixture{source: source, params: inMode(mode)}.plans(t)[0]
		if p.Compiles() != want || !p.RunLinesCompile {
			t.Errorf("%s: %d compiles, on a run line: %v", mode, p.Compiles(), p.RunLinesCompile)
		}
		if p := (fixture{source: buildAndRun, params: inMode(mode)}).plans(t)[0]; p.RunLinesCompile {
			t.Errorf("%s: a run line that starts a program counts as compiling", mode)
		}
	}
}

func TestBuildStateDecidesWhetherXFailApplies(t *testing.T) {
	problem := func(kind plan.BuildProblemKind) *plan.BuildState {
		return &plan.BuildState{Problems: []plan.BuildProblem{{Kind: kind, Detail: "why"}}}
	}
	for _, c := range []struct {
		state    *plan.BuildState
		excused  bool
		wantHint string
	}{
		{nil, true, ""},
		{&plan.BuildState{Build: &sycl.Build{}, Targets: []string{"spir"}}, true, ""},
		{problem(plan.BuildFailed), true, "build failed: why"},
		{problem(plan.SourceChanged), true, "source changed: why"},
		{
			problem(plan.NotBuilt), false,
			"not built: why\nXFAIL does not apply, because the test's build lines were never run",
		},
		{
			&plan.BuildState{Build: &sycl.Build{}, Targets: []string{"nvidia"}}, true,
			"built for other targets: opencl:cpu needs the target spir, but the build was for nvidia",
		},
	} {
		f := fixture{source: buildAndRun + "// XFAIL: *", devices: []string{cpu}, params: inMode(sycl.RunOnly)}
		f.inputs.Built = func(*suite.Test) *plan.BuildState { return c.state }
		p := f.plans(t)[0]
		if !p.ExpectFailure || p.Unexcused == c.excused || p.FailureHint != c.wantHint {
			t.Errorf("%+v: unexcused: %v, hint: %q", c.state, p.Unexcused, p.FailureHint)
		}
		f.source = "// RUN: %{run} false\n// XFAIL: *"
		if p := f.plans(t)[0]; p.Unexcused || p.FailureHint != "" {
			t.Errorf("%+v affects a test that has no build line: %q", c.state, p.FailureHint)
		}
	}
}

func TestShortageWhileComparingTheBuildIsNoVerdict(t *testing.T) {
	f := fixture{source: buildAndRun, params: inMode(sycl.RunOnly)}
	f.inputs.Built = func(*suite.Test) *plan.BuildState {
		return &plan.BuildState{Err: proc.HostFault(errors.New("no descriptors"))}
	}
	if p := f.plans(t)[0]; p.Err == nil || p.Steps != nil {
		t.Errorf("the error is %v, with %d steps", p.Err, len(p.Steps))
	}
}

func TestWhichTimeLimitWins(t *testing.T) {
	const withRule = "profile = \"sycl\"\ntimeout = 50\n[[rules]]\npaths = [\"a.cpp\"]\ntimeout = 20"
	for seconds, f := range map[int]fixture{
		0:   {toml: plainSuite},
		600: {},
		300: {params: inMode(sycl.RunOnly)},
		50:  {toml: "profile = \"sycl\"\ntimeout = 50"},
		40:  {inputs: plan.Inputs{ConfigTimeout: new(40)}},
		20:  {toml: withRule},
		7:   {toml: withRule, options: plan.Options{Timeout: new(7)}},
	} {
		f.source = buildAndRun
		if got := f.plans(t)[0].Timeout; got != time.Duration(seconds)*time.Second {
			t.Errorf("got %v, want %d s", got, seconds)
		}
	}
}

func TestSpreadOffersEachIdenticalGPU(t *testing.T) {
	f := fixture{source: buildAndRun, devices: []string{gpu + ",uuid=a", gpu + ",uuid=b"}}
	f.options.Spread = true
	placements := f.plans(t)[0].Steps[1].Placements
	if len(placements) != 2 || !strings.Contains(placements[1].Command, "=level_zero:1 ") {
		t.Errorf("the placements are %q", placements)
	}
	f.source += "// REQUIRES: two-or-more-gpu-devices"
	if step := f.plans(t)[0].Steps[1]; len(step.Placements) != 0 || len(step.Slots) != 2 {
		t.Errorf("a test for two GPUs has the step %+v", step)
	}
}

func TestWarningsDoNotDependOnTheOrderOfTests(t *testing.T) {
	files := map[string]string{}
	for i := range 6 {
		files[fmt.Sprintf("t%d.cpp", i)] = "// RUN: %{biuld}\n// UNSUPPORTED: aspect-fp46"
	}
	tests := fixture{}.discover(t, files)
	testenv.Property(t, func(t *rapid.T) {
		planner, warnings := plan.NewPlanner(plan.Options{}, plan.Inputs{}), plan.WarningSet{}
		for _, test := range rapid.Permutation(tests).Draw(t, "order") {
			warnings.Add(planner.Plans(&test)[0])
		}
		var lines []string
		warnings.Report(diag.New("e2elit", diag.Note, func(line string) { lines = append(lines, line) }))
		if len(lines) != 3 || !strings.Contains(lines[2], "note: if an unknown name is right") ||
			!strings.Contains(lines[0], "t0.cpp:1: warning: unknown substitution %{biuld}") ||
			!strings.Contains(lines[1], "t0.cpp:2: warning: ") {
			t.Fatalf("the warnings are %q", lines)
		}
	})
}

// BenchmarkPlans plans a suite of upstream's size, with and without looking for unknown names.
func BenchmarkPlans(b *testing.B) {
	files := map[string]string{}
	for i := range 2400 {
		conditions := fmt.Sprintf("// REQUIRES: aspect-fp64\n// UNSUPPORTED: hip || cuda-ge-%d", i%300)
		files[fmt.Sprint(i, ".cpp")] = buildAndRun + conditions
	}
	tests := fixture{}.discover(b, files)
	for name, options := range map[string]plan.Options{"warnings": {}, "no warnings": {NoWarnings: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				planner := plan.NewPlanner(options, plan.Inputs{})
				for i := range tests {
					planner.Plans(&tests[i])
				}
			}
		})
	}
}
