// Package explain presents plans, for `e2elit explain`: where a test runs, why, and with which commands.
package explain

import (
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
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
	// Undecided says that a saved listing cannot tell whether the test would be executed.
	Undecided bool `json:"undecided"`
	// ExpectFailure says that a failure would count as XFAIL.
	ExpectFailure  bool `json:"expect_failure"`
	TimeoutSeconds int  `json:"timeout_seconds"`
	Retries        int  `json:"retries"`
	// Refusal names the first line that the shell would refuse once the test gets there.
	Refusal string `json:"refusal,omitempty"`
	// BuildProblems says, in run-only, what is wrong with the test's earlier build.
	BuildProblems []plan.BuildProblem `json:"build_problems,omitempty"`
	Change        *Change             `json:"change,omitempty"`

	Candidates []Candidate        `json:"candidates"`
	Conditions []Condition        `json:"conditions,omitempty"` // outside the SYCL format
	Branches   []Branch           `json:"branches,omitempty"`
	Probes     []sycl.ProbeResult `json:"probes,omitempty"`
	Origins    []Origin           `json:"origins,omitempty"`

	Directory   string    `json:"directory,omitempty"`
	Environment []string  `json:"environment,omitempty"`
	Commands    []Command `json:"commands"`
	// Script does in bash what the test does.
	Script string   `json:"script,omitempty"`
	Notes  []string `json:"notes,omitempty"`

	// buildHint is what the log of a failure would open with.
	buildHint string
}

// A Command is one expanded line, in lit's dialect.
type Command struct {
	Line    int          `json:"line"`
	Phase   runner.Phase `json:"phase"`
	Device  string       `json:"device,omitempty"`
	Command string       `json:"command"`
}

// A Subject is a test to explain.
type Subject struct {
	Test    *suite.Test
	Results []runner.Test
	Change  *Change // nil without --affected-by and --affected-since
}

// A Change says whether the changed files may affect a test, and why.
type Change struct {
	Affected bool   `json:"affected"`
	Reason   string `json:"reason,omitempty"`
}

// Of explains the tests, and logs the warnings that a run of them would give.
func Of(subjects []Subject, planner *plan.Planner, log *diag.Log) *Report {
	report := &Report{FormatVersion: formatVersion}
	warnings := plan.WarningSet{}
	for _, subject := range subjects {
		for _, p := range planner.Plans(subject.Test) {
			if !slices.Contains(subject.Results, p.Test) {
				continue
			}
			e := explainer{source: subject.Test, machine: subject.Test.Suite.Machine, plan: p}
			test := e.test()
			test.Change = subject.Change
			report.Tests = append(report.Tests, test)
			warnings.Add(p)
		}
	}
	warnings.Report(log)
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
		Name:           p.Test.Name(),
		File:           p.Test.File,
		Verdict:        p.Verdict,
		Reason:         p.Reason,
		Undecided:      p.Undecided(),
		ExpectFailure:  p.ExcusesFailure(),
		TimeoutSeconds: int(p.Timeout.Seconds()),
		Retries:        p.Retries,
		BuildProblems:  p.BuildProblems,
		Candidates:     e.candidates(),
		Conditions:     e.conditions(p.Checks, nil),
		Branches:       e.branches(),
		Commands:       []Command{},
		buildHint:      p.FailureHint,
	}
	if e.machine != nil {
		t.Mode = e.machine.Mode
		t.Probes = e.probesOfMentionedFeatures()
	}
	t.Origins = e.origins()
	if p.Verdict != "" {
		return t
	}
	for _, step := range p.Steps {
		t.Commands = append(t.Commands, Command{step.Line, step.Phase, step.Device, step.Command})
	}
	switch p.Interpreter {
	case runner.Executable: // which gets the caller's directory and environment
	case runner.Delegated:
		t.Environment = p.Env
	default:
		t.Directory = p.Dir
		t.Environment = p.Env
	}
	t.Refusal = p.Refusal()
	t.Script = script(p)
	t.Notes = e.notes()
	return t
}

func (e *explainer) probesOfMentionedFeatures() (probes []sycl.ProbeResult) {
	for _, probe := range e.machine.Probes {
		if slices.Contains(e.mentioned, probe.Feature) {
			probes = append(probes, probe)
		}
	}
	return probes
}

func (e *explainer) notes() (notes []string) {
	if e.machine == nil || !e.machine.Saved() {
		return nil
	}
	for _, c := range e.plan.Chosen() {
		if c.Device != nil && c.Device.OtherAdapter() {
			notes = append(notes, "The listing shows another adapter than "+c.Name+
				" pins, so its aspect-ext_* features are unknown.")
		}
	}
	return append(notes, "A listing says nothing of the toolchain: "+
		"its paths come from --param dpcpp_compiler, and the environment is this machine's.")
}
