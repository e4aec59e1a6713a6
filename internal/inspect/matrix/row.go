package matrix

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/suite/baseline"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/scriptcheck"
	"github.com/e2elit/e2elit/runner"
)

// A Status says whether a test is executed, in a fleet or on one machine.
type Status string

// The statuses.
const (
	Runs    Status = "runs"
	Maybe   Status = "maybe" // it depends on what a listing cannot tell
	Nowhere Status = "nowhere"
	// BuildJob is for a test without run lines, which in a run-only fleet only the build job executes.
	BuildJob Status = "build-job"
)

// A Test is one row.
type Test struct {
	Name     string    `json:"name"`
	Status   Status    `json:"status"`
	Machines []Cell    `json:"machines"`
	Unbuilt  []Unbuilt `json:"unbuilt,omitempty"`
	Faults   []Fault   `json:"faults,omitempty"`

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

// A Fault is a mistake in a test's lines, which lint reports under the same rule.
type Fault struct {
	Rule    string `json:"rule"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Machines lists those that it affects, if it depends on a device.
	Machines []string `json:"machines,omitempty"`

	entry baseline.Entry
}

const notATest = "its folder's configuration does not make it a test"

// planInEachView returns a plan for each view. sources[i] is the test in view i, or nil if it is absent there.
//
// Expanding commands is most of the work, and only their errors matter here. So once a view has expanded the lines
// of a mode without an error, later views skip that unless a %if goes another way there.
func planInEachView(views []*view, sources []*suite.Test) []*plan.Plan {
	read := plan.ReaderOf(cmp.Or(sources...))
	plans := make([]*plan.Plan, len(sources))
	expanded := map[sycl.Mode][]*plan.Plan{}
	for i, source := range sources {
		if source == nil {
			plans[i] = &plan.Plan{Plan: runner.Plan{Verdict: runner.Unsupported, Reason: notATest}}
			continue
		}
		planner := views[i].workspace.Planner
		machine := plan.MachineOf(source)
		var earlier []*plan.Plan
		if machine != nil {
			earlier = slices.Concat(expanded[sycl.Full], expanded[machine.Mode])
		}
		if len(earlier) > 0 {
			plans[i] = planner.OutlinesFrom(source, read)[0]
			isAlike := func(other *plan.Plan) bool {
				// An outline has no commands, so it cannot tell that XFAIL would not cover a refused one.
				return plans[i].BranchesAs(other, source) && (!plans[i].ExpectFailure || other.Refusal() == "")
			}
			if plans[i].Verdict != "" || slices.ContainsFunc(earlier, isAlike) {
				continue
			}
		}
		plans[i] = planner.PlansFrom(source, read)[0]
		if machine != nil && plans[i].Verdict == "" {
			expanded[machine.Mode] = append(expanded[machine.Mode], plans[i])
		}
	}
	return plans
}

// newTest takes the build job as the last view.
func newTest(views []*view, sources []*suite.Test, mode sycl.Mode) Test {
	source := cmp.Or(sources...)
	root := source.Suite.SourceRoot
	plans := planInEachView(views, sources)
	runs, built := plans[:len(plans)-1], plans[len(plans)-1]
	t := Test{Name: source.Name(), Status: Nowhere, path: source.Path}
	for i, run := range runs {
		cell := newCell(views[i].member.Name, run, root)
		t.Machines = append(t.Machines, cell)
		if cell.Status == Nowhere {
			continue
		}
		if t.Status != Runs {
			t.Status = cell.Status
		}
		if run.HasBuildLines {
			t.noteUnbuilt(cell.Machine, run, built, root)
		}
	}
	for i, p := range plans {
		t.noteFaults(views[i].member.Name, p)
	}
	if t.Status == Nowhere && mode == sycl.RunOnly && built.Verdict == "" && !built.HasRunLines {
		t.Status = BuildJob
	}
	return t
}

func newCell(machine string, p *plan.Plan, root string) Cell {
	cell := Cell{Machine: machine, Status: Runs, ExpectFailure: p.ExcusesFailure()}
	for _, c := range p.Candidates {
		switch {
		case p.Verdict == runner.Unresolved:
		case !c.Chosen:
			cell.Reasons = addOnce(cell.Reasons, c.Cause.Describe(root))
		case p.Verdict != "":
			cell.Reasons = addOnce(cell.Reasons, p.Reason)
		case c.Undecided:
			cell.MaybeDevices = append(cell.MaybeDevices, c.Name)
			cell.Unknown = addOnce(cell.Unknown, unknownIn(c.Checks)...)
		default:
			cell.Devices = append(cell.Devices, c.Name)
		}
	}
	if p.Undecided() {
		cell.Status = Maybe
	} else if p.Verdict != "" {
		cell.Status = Nowhere
		if len(cell.Reasons) == 0 {
			cell.Reasons = []string{strings.TrimPrefix(p.Reason, root+string(filepath.Separator))}
		}
	}
	return cell
}

// unknownIn returns the features that leave conditions undecided.
func unknownIn(checks []plan.Check) (names []string) {
	for _, check := range checks {
		if check.Truth != features.Unknown {
			continue
		}
		for _, name := range check.Cause.Condition.Expr.Names() {
			if check.Unknown(name) {
				names = append(names, name)
			}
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
			at = len(t.Unbuilt)
			t.Unbuilt = append(t.Unbuilt, Unbuilt{Target: target, Reason: whyUnbuilt(built, target, root)})
		}
		t.Unbuilt[at].Machines = append(t.Unbuilt[at].Machines, machine)
	}
}

func (t *Test) noteFaults(machine string, p *plan.Plan) {
	for _, found := range p.Faults {
		isSame := func(f Fault) bool { return f.Line == found.Line && f.Message == found.Message }
		at := slices.IndexFunc(t.Faults, isSame)
		if at < 0 {
			at = len(t.Faults)
			t.Faults = append(t.Faults, Fault{
				Rule: found.Rule, Line: found.Line, Message: found.Message, entry: plan.BaselineEntry(t.path, found),
			})
		}
		if found.Rule == scriptcheck.MissingImage {
			t.Faults[at].Machines = addOnce(t.Faults[at].Machines, machine)
		}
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
