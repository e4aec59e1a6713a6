package plan

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
	"github.com/e2elit/e2elit/substitutions"
)

// A syclExpander turns the lines of one SYCL test into steps.
type syclExpander struct {
	draft     *draft
	machine   *sycl.Machine
	chosen    []Candidate
	table     *substitutions.Table
	available features.Set // what a %if sees on a line without %{run}: no device's features
	line      int          // the line that is being expanded
}

func newSYCLExpander(d *draft, machine *sycl.Machine) *syclExpander {
	e := &syclExpander{draft: d, machine: machine, chosen: d.plan.Chosen()}
	e.available = featuresOfLines(d.test, e.chosen)
	var chosenDevices []*sycl.Device
	for _, c := range e.chosen {
		if c.Device != nil {
			chosenDevices = append(chosenDevices, c.Device)
		}
	}
	e.table = d.newTable(machine.TestSubstitutions(d.plan.Targets, chosenDevices, e.available))
	e.table.OnUnknown = e.warnOfUnknownKey
	e.table.OnCondition = e.branchRecorder(nil, e.available)
	return e
}

// featuresOfLines returns what a %if sees on a line without %{run}.
func featuresOfLines(test *suite.Test, chosen []Candidate) features.Set {
	available := test.Dir.Features.With()
	for _, c := range chosen {
		available.Add("target-" + c.Target)
	}
	return available
}

// BranchesAs reports whether the outline of a test would resolve each %if in a way that an expanded plan of it has.
func (p *Plan) BranchesAs(expanded *Plan, test *suite.Test) bool {
	if len(expanded.Branches) == 0 {
		return true
	}
	agrees := func(device *sycl.Device, available features.Set) bool {
		return !slices.ContainsFunc(expanded.Branches, func(b Branch) bool {
			if b.Device != device {
				return false
			}
			taken, err := b.Condition.Eval(available)
			return err != nil || taken != b.Taken
		})
	}
	chosen, earlier := p.Chosen(), expanded.Chosen()
	for _, c := range chosen {
		isAlike := func(other Candidate) bool { return other.Device != nil && agrees(other.Device, c.Features) }
		if c.Device != nil && !slices.ContainsFunc(earlier, isAlike) {
			return false
		}
	}
	return agrees(nil, featuresOfLines(test, chosen))
}

func (e *syclExpander) expand(script []directives.Directive) error {
	if err := e.draft.expandScript(e.table, script, e.addLine); err != nil {
		return err
	}
	e.draft.reserveAllGPUs()
	for _, step := range e.draft.plan.Steps {
		if step.Compiles && step.Phase == runner.PhaseRun {
			e.draft.plan.RunLinesCompile = true
		}
	}
	return nil
}

func (e *syclExpander) addLine(line directives.Directive) error {
	e.line = line.Line
	isRunLine := e.machine.Profile.IsRunLine(line.Text)
	switch mode := e.machine.Mode; {
	case mode == sycl.RunOnly && !isRunLine:
		return nil
	case mode == sycl.BuildOnly && isRunLine:
		if e.wouldCompile(line.Text) {
			e.draft.plan.RunLinesCompile = true
		}
		return nil
	case strings.Contains(line.Text, sycl.RunMarker):
		return e.addStepForEachDevice(line)
	}
	command, err := e.table.Expand(line.Text, e.available)
	e.warnOfUnbracedKeys(line.Text, command)
	step := runner.Step{Command: command, Phase: runner.PhaseBuild}
	if isRunLine {
		step.Phase = runner.PhaseRun
	}
	if command != "" && strings.Contains(line.Text, sycl.UnfilteredMarker) {
		step.Slots = physicalDevices(e.chosen...)
	}
	e.draft.addStep(line, step)
	return err
}

// wouldCompile reports whether a run line that build-only skips calls the compiler. Errors in that line are
// left to the run that executes it.
func (e *syclExpander) wouldCompile(text string) bool {
	silent := *e.table
	silent.OnUnknown, silent.OnCondition = nil, nil
	command, err := silent.Expand(strings.ReplaceAll(text, sycl.RunMarker, ""), e.available)
	if err != nil {
		return false
	}
	line, err := shell.Parse(command)
	return err == nil && callsCompiler(e.machine, line)
}

func (e *syclExpander) addStepForEachDevice(line directives.Directive) error {
	for _, c := range e.chosen {
		step, err := e.deviceStep(line.Text, c)
		if err != nil {
			return err
		}
		e.warnOfUnbracedKeys(line.Text, step.Command)
		e.draft.addStep(line, step)
	}
	return nil
}

// physicalDevices returns the IDs of all physical devices behind the candidates, sorted.
func physicalDevices(candidates ...Candidate) (ids []string) {
	for _, c := range candidates {
		for _, device := range c.Device.Devices {
			ids = append(ids, device.Physical)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (e *syclExpander) deviceStep(text string, c Candidate) (runner.Step, error) {
	command, err := e.expandForDevice(text, c, nil)
	step := runner.Step{Command: command, Phase: runner.PhaseRun, Device: c.Name}
	switch {
	case err != nil || command == "":
	case strings.Contains(text, sycl.UnfilteredMarker):
		step.Slots = physicalDevices(e.chosen...)
	default:
		step.Slots = []string{c.Device.Devices[0].Physical}
		if e.draft.planner.options.Spread {
			step.Placements, err = e.placements(text, c)
		}
	}
	return step, err
}

// placements returns the line for each of the identical GPUs behind a selector, or nil if there is only one.
// It also returns nil under a folder's own mask, where the run's device numbers do not hold.
func (e *syclExpander) placements(text string, c Candidate) (placements []runner.Placement, err error) {
	identical := c.Device.Twins()
	if len(identical) < 2 || e.machine.HasOwnMask(e.draft.test.Dir.Dir) {
		return nil, nil
	}
	for i := range identical {
		command, err := e.expandForDevice(text, c, &identical[i])
		if err != nil {
			return nil, err
		}
		placements = append(placements, runner.Placement{Slot: identical[i].Physical, Command: command})
	}
	return placements, nil
}

// expandForDevice takes two passes, as upstream does. Only the first sees the device's features, so a %if that
// comes out of a substitution does not, and a %% is unescaped twice; lint warns of both.
// If gpu is not nil, the line is tied to that one of the candidate's GPUs.
func (e *syclExpander) expandForDevice(text string, c Candidate, gpu *devices.Device) (string, error) {
	firstPass := NewFirstPass()
	firstPass.RecursionLimit = e.table.RecursionLimit
	firstPass.OnCondition = e.branchRecorder(c.Device, c.Features)
	text = strings.ReplaceAll(text, sycl.RunMarker, e.machine.RunPrefix(c.Device, gpu))
	text, err := firstPass.Expand(text, c.Features)
	if err != nil {
		return "", err
	}
	return e.table.Expand(text, e.available)
}

// branchRecorder returns a function that records each %if that is resolved. The device may be nil.
func (e *syclExpander) branchRecorder(device *sycl.Device, available features.Set) func(*features.Expr) {
	return func(condition *features.Expr) {
		plan := e.draft.plan
		taken, _ := condition.Eval(available) // the expansion reports any error
		plan.Branches = append(plan.Branches, Branch{e.line, condition, device, available, taken})
		e.draft.warnOfUnknownNames(condition, plan.Test.File, e.line)
	}
}
