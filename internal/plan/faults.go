package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/scriptcheck"
)

// The kinds of problem that a test's own lines cause, apart from [OtherTargets].
const (
	MisspeltTarget BuildProblemKind = "misspelt target"
	MisplacedLine  BuildProblemKind = "belongs on a run line"
)

var problemKinds = map[string]BuildProblemKind{
	scriptcheck.MissingImage:      OtherTargets,
	scriptcheck.MisspeltTriple:    MisspeltTarget,
	scriptcheck.BuildReadsRun:     MisplacedLine,
	scriptcheck.BuildListsDevices: MisplacedLine,
}

// findFaults checks the lines of a test whose candidates are chosen. It obeys lint.disable.
func (d *draft) findFaults(machine *sycl.Machine) {
	if machine.Mode != sycl.RunOnly && !d.planner.options.FindFaults {
		return
	}
	dir := d.test.Dir
	folder, known := d.planner.folders.Load(dir)
	if !known {
		folder, _ = d.planner.folders.LoadOrStore(dir, scriptcheck.NewFolder(machine, dir.Substitutions))
	}
	script := folder.(*scriptcheck.Folder).Read(d.plan.File)
	if script == nil {
		return
	}
	script.Requires = d.requires
	script.Unsupported = d.unsupported
	var chosen []scriptcheck.Device
	for _, c := range d.plan.Chosen() {
		if c.Device != nil {
			chosen = append(chosen, scriptcheck.Device{
				Name: c.Name, Target: c.Target, Type: c.Device.Type(), Architecture: c.Device.Architecture(),
				Features: c.Features, Unknown: func(name string) bool { return machine.UnknownOn(c.Device, name) },
			})
		}
	}
	d.plan.Faults = slices.DeleteFunc(script.Faults(chosen), func(fault scriptcheck.Fault) bool {
		return slices.Contains(d.test.Suite.File.Lint.Disable, fault.Rule)
	})
}

// reportFaults makes each fault a warning and a build problem in run-only. The verdict stays as it is.
func (d *draft) reportFaults(machine *sycl.Machine) {
	if machine.Mode != sycl.RunOnly {
		return
	}
	file := d.plan.Test.File
	for _, fault := range d.plan.Faults {
		problem := BuildProblem{problemKinds[fault.Rule], fmt.Sprintf("line %d: %s", fault.Line, fault.Message)}
		d.plan.BuildProblems = append(d.plan.BuildProblems, problem)
		d.plan.FailureHint = strings.TrimPrefix(d.plan.FailureHint+"\n"+problem.String(), "\n")
		if subject := file + problem.Detail; d.needsWarning(subject) {
			d.warn(subject, file, fault.Line, fault.Message+" ["+fault.Rule+"]")
		}
	}
}
