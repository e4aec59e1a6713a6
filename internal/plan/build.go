package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A BuildState is what an earlier build left of one test.
type BuildState struct {
	// Err says that the state could not be found out, because this machine is short of something.
	Err error
	// Problems are those that do not depend on the devices.
	Problems []BuildProblem
	// Cause is why the build failed, if that is on record.
	Cause *cause.Cause
	// Contested lists the programs that the build lines of other tests name too, by path in the execution root.
	Contested []string
	// Build holds the settings that the test was built with. It is nil if no build line of it was run.
	Build         *sycl.Build
	Targets       []string // those of the build's targets that this test was built for
	FastBuild     bool     // --fast-compile built it
	UsesAOTTarget bool     // it was built for the architectures of gpu_aot_target
	XFailTargets  []string // those that its XFAIL kept out of a build for several
	// AllTargets are those of the whole build. They are set only if XFailTargets are.
	AllTargets []string
}

// A BuildProblem is a reason why a test's files may not work in run-only.
type BuildProblem struct {
	Kind   BuildProblemKind `json:"kind"`
	Detail string           `json:"detail"`
}

// A BuildProblemKind is also the text that a message about the problem begins with.
type BuildProblemKind string

// The kinds of problem.
const (
	NotBuilt       BuildProblemKind = "not built"
	LeftOutByXFail BuildProblemKind = "left out by XFAIL"
	BuildFailed    BuildProblemKind = "build failed"
	SourceChanged  BuildProblemKind = "source changed"
	FilesMissing   BuildProblemKind = "files missing"
	FilesChanged   BuildProblemKind = "files changed"
	PathChanged    BuildProblemKind = "built at another path"
	OtherTargets   BuildProblemKind = "built for other targets"
)

func (p BuildProblem) String() string { return string(p.Kind) + ": " + p.Detail }

// HasBuildProblem reports whether the plan has a problem of one of the kinds.
func (p *Plan) HasBuildProblem(kinds ...BuildProblemKind) bool {
	return slices.ContainsFunc(p.BuildProblems, func(problem BuildProblem) bool {
		return slices.Contains(kinds, problem.Kind)
	})
}

// MissingBuild returns the first problem for which the run lines may have no program to run, or "".
func (p *Plan) MissingBuild() BuildProblemKind {
	for _, kind := range []BuildProblemKind{BuildFailed, NotBuilt, FilesMissing, OtherTargets} {
		if p.HasBuildProblem(kind) {
			return kind
		}
	}
	return ""
}

// failWithoutCompiler gives the verdict FAIL if a step needs a compiler that the machine lacks. XFAIL does not apply.
func (d *draft) failWithoutCompiler(machine *sycl.Machine) {
	at := slices.IndexFunc(d.plan.Steps, func(step runner.Step) bool { return step.Compiles })
	if at < 0 || machine.HasCompiler() {
		return
	}
	step := d.plan.Steps[at]
	reason := fmt.Sprintf("no compiler: line %d compiles on a run line. "+
		"Give --param dpcpp_compiler=PATH, or leave this test out with --filter-out", step.Line)
	d.setVerdict(runner.Fail, reason+"\n", reason)
	d.plan.Failure = &runner.Failure{Line: step.Line, Phase: step.Phase}
	d.plan.ExpectFailure = false
}

// applyBuildState records what is wrong with the test's earlier build. The run lines are executed anyway,
// as under lit, because they may not need what is missing.
func (d *draft) applyBuildState(machine *sycl.Machine) error {
	built := d.planner.inputs.Built
	if built == nil || !d.plan.HasBuildLines {
		return nil
	}
	state := built(d.test)
	if state == nil {
		return nil
	}
	if state.Err != nil {
		return state.Err
	}
	d.plan.BuildProblems = slices.Concat(state.Problems, d.contestedPrograms(state), d.missingImages(machine, state))
	d.plan.BuildCause = state.Cause
	d.excuseTargetLeftOutByXFail(state)
	var hint []string
	for _, problem := range d.plan.BuildProblems {
		hint = append(hint, problem.String())
	}
	// A failed build may be just what XFAIL expects, but a missing one says nothing about the test.
	d.plan.Unexcused = d.plan.HasBuildProblem(NotBuilt)
	if d.plan.Unexcused && d.plan.ExpectFailure {
		hint = append(hint, "XFAIL does not apply, because the test's build lines were never run")
	}
	if state.FastBuild {
		hint = append(hint, "it was built with --fast-compile, and run-only cannot try a normal build")
	}
	d.plan.FailureHint = strings.Join(hint, "\n")
	return nil
}

// excuseTargetLeftOutByXFail replaces the problem of a missing build if the test is expected to fail, and XFAIL is
// why it was not built for its device. A build for several targets does that to every such test.
func (d *draft) excuseTargetLeftOutByXFail(state *BuildState) {
	// A failure is expected only of a test with a single device.
	if !d.plan.ExpectFailure || !state.isLeftOutByXFail(d.plan.Chosen()[0].Device) {
		return
	}
	others := slices.DeleteFunc(d.plan.BuildProblems, func(problem BuildProblem) bool {
		return problem.Kind == NotBuilt || problem.Kind == OtherTargets
	})
	detail := "the build was for several targets, so it skipped " + strings.Join(state.XFailTargets, ", ")
	d.plan.BuildProblems = slices.Insert(others, 0, BuildProblem{LeftOutByXFail, detail})
}

// isLeftOutByXFail reports whether XFAIL is why the test has no program for a device. If the build had no target for
// the device at all, which the run warns of, it is enough that XFAIL left the test without any program.
func (s *BuildState) isLeftOutByXFail(device *sycl.Device) bool {
	fits := func(targets []string) bool { return slices.ContainsFunc(targets, device.CanRun) }
	if fits(s.AllTargets) {
		return fits(s.XFailTargets) && !fits(s.Targets)
	}
	return len(s.XFailTargets) > 0 && len(s.Targets) == 0
}

// contestedPrograms returns a problem for each program on a run line that another test's build may have replaced.
func (d *draft) contestedPrograms(state *BuildState) (problems []BuildProblem) {
	for _, name := range state.Contested {
		namesIt := func(step runner.Step) bool { return strings.Contains(step.Command, path.Base(name)) }
		if slices.ContainsFunc(d.plan.Steps, namesIt) {
			detail := "the build lines of several tests name " + name + "; give each test its own, under %t"
			problems = append(problems, BuildProblem{FilesChanged, detail})
		}
	}
	return problems
}

// missingImages returns a problem for each chosen device that the test's programs have no code for.
func (d *draft) missingImages(machine *sycl.Machine, state *BuildState) (problems []BuildProblem) {
	if state.Build == nil {
		return nil
	}
	for _, c := range d.plan.Chosen() {
		if why := machine.MissingImage(c.Device, state.Build, state.Targets, state.UsesAOTTarget); why != "" {
			problems = append(problems, BuildProblem{OtherTargets, why})
		}
	}
	return problems
}
