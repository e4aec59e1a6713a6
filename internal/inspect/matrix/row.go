package matrix

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A Status says whether a test is executed, in a fleet or on one machine.
type Status string

// The statuses.
const (
	Runs    Status = "runs"
	Maybe   Status = "maybe" // it depends on what a listing cannot tell
	Nowhere Status = "nowhere"
	// BuildJob is for a test without run lines, which in a run-only fleet is the build job's alone.
	BuildJob Status = "build-job"
)

// A Test is one row.
type Test struct {
	Name     string    `json:"name"`
	Status   Status    `json:"status"`
	Machines []Cell    `json:"machines"`
	Unbuilt  []Unbuilt `json:"unbuilt,omitempty"`

	path string
}

// A Cell is one test on one machine.
type Cell struct {
	Machine      string   `json:"machine"`
	Status       Status   `json:"status"`
	Devices      []string `json:"devices,omitempty"`
	MaybeDevices []string `json:"maybe_devices,omitempty"`
	// Unknown lists the features on which MaybeDevices depend.
	Unknown       []string `json:"unknown_features,omitempty"`
	ExpectFailure bool     `json:"expect_failure,omitempty"`
	// Reasons says what leaves out the other devices, or the whole machine.
	Reasons []string `json:"reasons,omitempty"`
}

// Unbuilt is a target that some machines would run a test for, but that the build job does not build it for.
type Unbuilt struct {
	Target   string   `json:"target"`
	Machines []string `json:"machines"`
	Reason   string   `json:"reason"`
}

const notATest = "its folder's configuration does not make it a test"

// planners are shared by all views.
type planners struct{ whole, brief plan.Planner }

// plans takes a test as each view has it, or nil. Expanding commands is most of the work, and only their faults
// matter here, so it stops once they have come out well for a mode that executes those lines.
func (p *planners) plans(sources []*suite.Test, anySource *suite.Test) []*plan.Plan {
	read := sync.OnceValues(func() (*directives.File, error) { return p.whole.Read(anySource) })
	plans := make([]*plan.Plan, len(sources))
	var sound []sycl.Mode
	for i, source := range sources {
		switch {
		case source == nil:
			plans[i] = &plan.Plan{Plan: runner.Plan{Verdict: runner.Unsupported, Reason: notATest}}
		case source.Dir.Format.Kind == config.SYCLFormat && (slices.Contains(sound, sycl.Full) || slices.Contains(sound, source.Suite.Machine.Mode)):
			plans[i] = p.brief.PlansFrom(source, read)[0]
		default:
			plans[i] = p.whole.PlansFrom(source, read)[0]
			if plans[i].CheckSyntax(); plans[i].Verdict == "" && source.Suite.Machine != nil {
				sound = append(sound, source.Suite.Machine.Mode)
			}
		}
	}
	return plans
}

// newTest takes the build job as the last view.
func (p *planners) newTest(views []*view, sources []*suite.Test, mode sycl.Mode) Test {
	source := cmp.Or(sources...)
	plans, root := p.plans(sources, source), source.Suite.SourceRoot
	t, built := Test{Name: source.Name(), Status: Nowhere, path: source.Path}, plans[len(plans)-1]
	for i, run := range plans[:len(plans)-1] {
		cell := newCell(views[i].Name, run, root)
		if t.Machines = append(t.Machines, cell); cell.Status != Nowhere && t.Status != Runs {
			t.Status = cell.Status
		}
		if cell.Status != Nowhere && run.HasLines(runner.PhaseBuild) {
			t.noteUnbuilt(cell.Machine, run, built, root)
		}
	}
	if t.Status == Nowhere && mode == sycl.RunOnly && built.Verdict == "" && !built.HasLines(runner.PhaseRun) {
		t.Status = BuildJob
	}
	return t
}

func newCell(machine string, p *plan.Plan, root string) Cell {
	cell := Cell{Machine: machine, Status: Runs, ExpectFailure: p.ExpectFailure}
	for _, c := range p.Candidates {
		switch {
		case p.Verdict == runner.Unresolved:
		case !c.Chosen:
			cell.Reasons = addOnce(cell.Reasons, c.Cause.Describe(root))
		case p.Verdict != "":
			cell.Reasons = addOnce(cell.Reasons, p.Reason)
		case c.Undecided:
			cell.MaybeDevices, cell.Unknown = append(cell.MaybeDevices, c.Name), addOnce(cell.Unknown, unknownIn(c.Checks)...)
		default:
			cell.Devices = append(cell.Devices, c.Name)
		}
	}
	if p.Undecided() {
		cell.Status = Maybe
	} else if p.Verdict != "" {
		if cell.Status = Nowhere; len(cell.Reasons) == 0 {
			cell.Reasons = []string{strings.TrimPrefix(p.Reason, root+string(filepath.Separator))}
		}
	}
	return cell
}

func unknownIn(checks []plan.Check) (names []string) {
	for _, check := range checks {
		if check.Truth == features.Unknown {
			names = append(names, slices.DeleteFunc(slices.Clone(check.Expr.Names()), func(name string) bool { return !check.Unknown(name) })...)
		}
	}
	return names
}

func addOnce(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// noteUnbuilt compares the targets that a machine runs a test for with those that the job builds.
func (t *Test) noteUnbuilt(machine string, run, built *plan.Plan, root string) {
	for _, target := range run.Targets {
		if built.Verdict == "" && slices.Contains(built.Targets, target) {
			continue
		}
		at := slices.IndexFunc(t.Unbuilt, func(u Unbuilt) bool { return u.Target == target })
		if at < 0 {
			at, t.Unbuilt = len(t.Unbuilt), append(t.Unbuilt, Unbuilt{Target: target, Reason: whyUnbuilt(built, target, root)})
		}
		t.Unbuilt[at].Machines = append(t.Unbuilt[at].Machines, machine)
	}
}

func whyUnbuilt(built *plan.Plan, target, root string) string {
	at := slices.IndexFunc(built.Candidates, func(c plan.Candidate) bool { return c.Target == target })
	switch {
	case at < 0 && len(built.Candidates) > 0:
		return "the target is not in sycl_build_targets"
	case at >= 0 && !built.Candidates[at].Chosen && built.Candidates[at].Cause != nil:
		return built.Candidates[at].Cause.Describe(root)
	}
	return cmp.Or(built.Reason, "it is not a SYCL test there")
}
