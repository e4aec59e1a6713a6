// Package plan decides what each test does: on which devices, with which commands, expecting what.
//
// A plan depends only on the test, its folder's configuration, the machine and, in run-only, what the build
// left behind. Whatever runs, explains or counts tests reads plans, and never changes one.
package plan

import (
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/scriptcheck"
	"github.com/e2elit/e2elit/runner"
)

// A Plan is what the runner needs to execute a test, together with the reasons for it.
type Plan struct {
	runner.Plan
	Test runner.Test
	// File holds the test's own directives. It is nil if the file was not read.
	File *directives.File

	// Candidates are the devices or, in build-only, the targets that were considered.
	Candidates []Candidate
	// RemovedDevices are the run's devices that a local configuration took out of config.sycl_devices.
	RemovedDevices []*sycl.Device
	// Targets names the targets that the commands build for.
	Targets []string
	// MultiDevice says that a rule gives the test all the GPUs behind a selector.
	MultiDevice bool
	// Checks holds the conditions of a test whose format has no candidates.
	Checks   []Check
	Branches []Branch

	// HasBuildLines and HasRunLines describe a SYCL test as it is written, whichever lines the mode executes.
	HasBuildLines, HasRunLines bool
	// RunLinesCompile says that a run line calls the compiler. Build-only knows no device, so there it
	// misses a call inside a %if on a device's feature.
	RunLinesCompile bool
	// BuildProblems says, in run-only, why the files of the earlier build may not serve this test.
	BuildProblems []BuildProblem
	BuildCause    *cause.Cause // why that build failed, if it did
	// Faults are the mistakes in the test's lines. They are looked for in run-only, and with Options.FindFaults.
	Faults []scriptcheck.Fault

	Warnings []Warning
}

// A Candidate is a device or a target, and whether the test is for it.
type Candidate struct {
	Name     string
	Target   string
	Device   *sycl.Device // nil for a target
	Features features.Set
	Chosen   bool
	// Undecided says that it was chosen although a condition was neither true nor false.
	Undecided bool
	// Cause is what left it out or, if it is chosen, what makes its failure expected.
	Cause  *Cause
	Checks []Check // every condition that was evaluated for it
}

// A Branch is a %if that was resolved. A feature that is unknown counts as absent there.
type Branch struct {
	Line      int
	Condition *features.Expr
	Device    *sycl.Device // nil unless the line has %{run}
	Features  features.Set
	Taken     bool
}

// Chosen returns the candidates that the test is built for or run on.
func (p *Plan) Chosen() []Candidate {
	return slices.DeleteFunc(slices.Clone(p.Candidates), func(c Candidate) bool { return !c.Chosen })
}

// TargetsLeftOutByXFail returns the targets that the test would be built for, were it not for XFAIL.
func (p *Plan) TargetsLeftOutByXFail() (targets []string) {
	for _, c := range p.Candidates {
		leftOut := !c.Chosen && c.Cause != nil && c.Cause.Keyword == directives.XFail
		if leftOut && !slices.Contains(p.Targets, c.Target) && !slices.Contains(targets, c.Target) {
			targets = append(targets, c.Target)
		}
	}
	return targets
}

// A HeldXFail is an XFAIL entry that holds for a test.
type HeldXFail struct {
	Condition directives.Condition
	LeftOut   bool // it holds for one of several candidates, which is therefore not used
}

// HeldXFails returns each such entry once.
func (p *Plan) HeldXFails() (held []HeldXFail) {
	add := func(checks []Check, leftOut bool) {
		for _, check := range checks {
			entry := HeldXFail{check.Cause.Condition, leftOut}
			holds := check.Cause.Keyword == directives.XFail && check.Truth == features.True
			if holds && !slices.Contains(held, entry) {
				held = append(held, entry)
			}
		}
	}
	add(p.Checks, false)
	for _, c := range p.Candidates {
		add(c.Checks, !c.Chosen)
	}
	return held
}

// Undecided reports whether a saved listing cannot tell if the test is executed on any device.
func (p *Plan) Undecided() bool {
	isCertain := func(c Candidate) bool { return c.Chosen && (!c.Undecided || c.Device == nil) }
	return p.Verdict == "" && len(p.Candidates) > 0 && !slices.ContainsFunc(p.Candidates, isCertain)
}

// Compiles returns the number of steps that call the compiler.
func (p *Plan) Compiles() (count int) {
	for _, step := range p.Steps {
		if step.Compiles {
			count++
		}
	}
	return count
}

// Refusal describes the first line that parses, but that the shell does not execute, such as one with "&".
// That is not the plan's verdict, because an earlier line may fail first.
func (p *Plan) Refusal() string {
	if p.Verdict != "" || p.Interpreter != runner.InternalShell {
		return ""
	}
	for _, step := range p.Steps {
		if err := shell.Check(step.Command); err != nil {
			return fmt.Sprintf("the shell refuses line %d: %v", step.Line, err)
		}
	}
	return ""
}

// ExcusesFailure predicts whether a failure would count as XFAIL, for the commands that execute nothing.
func (p *Plan) ExcusesFailure() bool { return p.ExpectFailure && !p.Unexcused && p.Refusal() == "" }
