// Package explain presents plans, for `e2elit explain`: where a test runs, why, and with which commands.
package explain

import (
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

const formatVersion = 1

// A Report explains some tests.
type Report struct {
	FormatVersion int     `json:"format_version"`
	Tests         []*Test `json:"tests"`
}

// A Test is one plan.
type Test struct {
	Name string    `json:"name"`
	File string    `json:"file"`
	Mode sycl.Mode `json:"mode,omitempty"`
	// Verdict and Reason are empty if the test would be executed.
	Verdict runner.Verdict `json:"verdict,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	// Undecided says that a saved listing cannot tell whether it would be.
	Undecided      bool `json:"undecided"`
	ExpectFailure  bool `json:"expect_failure"`
	TimeoutSeconds int  `json:"timeout_seconds"`
	Retries        int  `json:"retries"`

	Candidates []Candidate        `json:"candidates"`
	Conditions []Condition        `json:"conditions,omitempty"` // outside the SYCL format
	Branches   []Branch           `json:"branches,omitempty"`
	Probes     []sycl.ProbeResult `json:"probes,omitempty"`

	Directory   string    `json:"directory,omitempty"`
	Environment []string  `json:"environment,omitempty"`
	Commands    []Command `json:"commands"`
	// Script does in bash what the test does.
	Script string   `json:"script,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// A Command is one expanded line, in lit's dialect.
type Command struct {
	Line    int          `json:"line"`
	Phase   runner.Phase `json:"phase"`
	Device  string       `json:"device,omitempty"`
	Command string       `json:"command"`
}

// Of explains every test that was found.
func Of(found *suite.Found, options plan.Options) *Report {
	options.ConfigTimeout, options.PerTestCoverage = found.Timeout, found.PerTestCoverage
	planner := &plan.Planner{Options: options}
	report := &Report{FormatVersion: formatVersion}
	for i := range found.Tests {
		for _, p := range planner.Plans(&found.Tests[i]) {
			p.CheckSyntax()
			e := explainer{source: &found.Tests[i], machine: found.Tests[i].Suite.Machine, plan: p}
			report.Tests = append(report.Tests, e.test())
		}
	}
	return report
}

// An explainer reads one plan.
type explainer struct {
	source    *suite.Test
	machine   *sycl.Machine // nil outside a SYCL suite
	plan      *plan.Plan
	mentioned []string // the features that have been shown
}

func (e *explainer) test() *Test {
	p := e.plan
	t := &Test{
		Name: p.Test.Name(), File: p.Test.File, Verdict: p.Verdict, Reason: p.Reason, Undecided: p.Undecided(),
		ExpectFailure: p.ExpectFailure, TimeoutSeconds: int(p.Timeout.Seconds()), Retries: p.Retries,
		Candidates: e.candidates(), Conditions: e.conditions(p.Checks, nil), Branches: e.branches(), Commands: []Command{},
	}
	if e.machine != nil {
		t.Mode = e.machine.Mode
		t.Probes = slices.DeleteFunc(slices.Clone(e.machine.Probes), func(r sycl.ProbeResult) bool { return !slices.Contains(e.mentioned, r.Feature) })
	}
	if p.Verdict != "" {
		return t
	}
	for _, step := range p.Steps {
		t.Commands = append(t.Commands, Command{step.Line, step.Phase, step.Device, step.Command})
	}
	if p.Interpreter != runner.Executable { // that gets the caller's own
		t.Directory, t.Environment = p.Dir, p.Env
	}
	t.Script, t.Notes = script(p), e.notes()
	return t
}

func (e *explainer) notes() (notes []string) {
	if e.machine == nil || !e.machine.Saved() {
		return nil
	}
	for _, c := range e.plan.Chosen() {
		if c.Device != nil && c.Device.OtherAdapter() {
			notes = append(notes, fmt.Sprintf("The listing shows another adapter than %s pins, so its aspect-ext_* features are unknown.", c.Name))
		}
	}
	return append(notes, "A listing says nothing of the toolchain: its paths come from --param dpcpp_compiler, and the environment is this machine's.")
}
