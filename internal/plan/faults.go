package plan

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/suite/baseline"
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

// findFaults checks the lines of a test whose candidates are chosen. It obeys lint.disable and the suite's baseline.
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
		return slices.Contains(d.test.Suite.File.Lint.Disable, fault.Rule) || d.isInBaseline(fault)
	})
}

// isInBaseline ignores the count of an entry, because one mistake gives a fault for each device.
func (d *draft) isInBaseline(fault scriptcheck.Fault) bool {
	path, named := baseline.PathOf(d.test.Suite)
	read := sync.OnceValues(func() (baseline.Counts, error) { return baseline.Read(path, path, named) })
	stored, _ := d.planner.baselines.LoadOrStore(d.test.Suite, read)
	accepted, err := stored.(func() (baseline.Counts, error))()
	if err != nil && d.needsWarning(path) {
		d.warn(path, "", 0, "no test is exempt from the checks of its RUN lines: "+err.Error())
	}
	own := BaselineEntry(d.test.Path, fault)
	if fault.Rule != scriptcheck.MisspeltTriple || fault.Word.At.Line.InTest() {
		return accepted[own] > 0
	}
	// Lint reports a triple in a configured substitution once, in the file that defines it.
	for entry := range accepted {
		if entry.Rule == own.Rule && entry.Subject == own.Subject {
			return true
		}
	}
	return false
}

// BaselineEntry returns the entry that exempts the test at a path in its suite from one of its faults.
func BaselineEntry(path string, fault scriptcheck.Fault) baseline.Entry {
	return baseline.NewEntry(path, fault.Rule, fault.Word.Text)
}

// ExemptionAdvice says how to accept faults, with the entry for one of them as the example.
func ExemptionAdvice(example baseline.Entry) string {
	return "to exempt a test, add an entry such as " + example.JSON() + ` to "findings" in the suite's lint baseline ` +
		"(`e2elit lint --write-baseline` makes that file); to switch off a rule, list it in lint.disable in e2elit.toml"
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
