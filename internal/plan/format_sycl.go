package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// syclFormat does what upstream's format.py does: it chooses the devices or targets of a test, and repeats
// its %{run} lines for each device.
type syclFormat struct {
	suite.OneTestPerFile
	syclMachine     *sycl.Machine
	directiveParser *directives.Parser
	devices         []*sycl.Device // those of the folder
}

func newSYCLFormat(dir *config.Dir, machine *sycl.Machine) (format, error) {
	if machine == nil {
		return nil, errors.New("the SYCL format needs a SYCL suite around it")
	}
	devices, err := machine.DevicesOf(dir)
	parser := directives.NewParser(ExtraKeywords(machine)...)
	return syclFormat{syclMachine: machine, directiveParser: parser, devices: devices}, err
}

// DevicesOf returns the devices that a test may run on: the run's, as its local configurations have left them.
func DevicesOf(t *suite.Test) []*sycl.Device {
	f, _ := t.Dir.Format.(syclFormat) // another format has none
	return f.devices
}

// DevicesUsedBy is DevicesOf, together with those that a format in Python may use.
func DevicesUsedBy(t *suite.Test) []*sycl.Device {
	if f, isPython := t.Dir.Format.(pythonFormat); isPython {
		return f.devices
	}
	return DevicesOf(t)
}

// Aliases returns the names by which an option may refer to one result of a test: its own and, for
// an arch- selector under --per-device, the one with the device's number.
func Aliases(t *suite.Test, result runner.Test) []runner.Test {
	if result.Variant == "" {
		return []runner.Test{result}
	}
	numbered := result
	for _, d := range DevicesOf(t) {
		if d.Name == result.Variant {
			numbered.Variant = d.NumberedName()
		}
	}
	return slices.Compact([]runner.Test{result, numbered})
}

func (f syclFormat) parser() *directives.Parser { return f.directiveParser }
func (f syclFormat) machine() *sycl.Machine     { return f.syclMachine }

func (f syclFormat) decide(d *draft) error {
	machine := f.syclMachine
	own, err := readSYCLDirectives(machine.Profile, d.plan.File)
	if err != nil {
		return err
	}
	d.requires = append(d.requires, own.requires...)
	if !d.plan.File.HasCommands() && len(own.runIfs) == 0 {
		return d.noRunLineError()
	}
	// RUN-IF lines go last, as upstream has them; lint warns where that changes the order.
	script := slices.Concat(d.plan.File.Script, own.runIfs)
	d.noteKindsOfLines(machine.Profile, script)
	d.warnOfUnknownDirectives()
	d.warnOfUnknownFeatures()

	chooser := candidateChooser{draft: d, machine: machine, drivers: own.drivers}
	if err := chooser.choose(); err != nil || d.plan.Verdict != "" {
		return err
	}
	d.findFaults(machine)
	executesLines := machine.Mode != sycl.RunOnly && d.plan.HasBuildLines ||
		machine.Mode != sycl.BuildOnly && d.plan.HasRunLines
	if d.outline && executesLines {
		return nil
	}
	if err := newSYCLExpander(d, machine).expand(script); err != nil {
		return err
	}
	d.noteDefaultAOTTarget(machine, script)
	err = d.finishSYCL(machine)
	d.reportFaults(machine)
	return err
}

func (d *draft) noteKindsOfLines(profile *sycl.Profile, script []directives.Directive) {
	for _, line := range script {
		switch {
		case line.Keyword == directives.Define || line.Keyword == directives.Redefine:
		case profile.IsRunLine(line.Text):
			d.plan.HasRunLines = true
		default:
			d.plan.HasBuildLines = true
		}
	}
}

// finishSYCL decides whether the expanded steps are executed.
func (d *draft) finishSYCL(machine *sycl.Machine) error {
	if len(d.plan.Steps) == 0 {
		reason := fmt.Sprintf("it has no line that %s executes", machine.Mode)
		d.setVerdict(runner.Unsupported, "Lit script is empty", reason)
		return nil
	}
	if d.planner.options.NoExecute {
		d.assumePass()
		return nil
	}
	if err := d.checkSyntax(); err != nil {
		return err
	}
	d.plan.Launcher = MachineOf(d.test).Launcher()
	d.plan.AllowsFastBuilds = d.planner.options.AllowsFastBuilds(d.test.Suite.File)
	d.failWithoutCompiler(machine)
	if d.plan.Verdict != "" {
		return nil
	}
	return d.applyBuildState(machine)
}
