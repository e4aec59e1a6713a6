// Package plan decides what each test does: on which devices, with which commands, expecting what.
// A plan depends only on the test, its directory's configuration and the machine, and everything
// that runs, explains or counts tests reads plans instead of deciding again.
package plan

import (
	"slices"
	"sync"
	"time"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A Plan is what the runner needs, and the grounds for it.
type Plan struct {
	runner.Plan
	Test runner.Test
	// File holds the test's own directives. It is nil if the file was not read.
	File *directives.File
	// Candidates are the devices or, in build-only, the targets that were considered.
	Candidates []Candidate
	Targets    []string // the names of those that the commands build for
	// MultiDevice says that the test uses all the GPUs behind a selector.
	MultiDevice bool
	Grounds

	profile *sycl.Profile // nil unless the directives of a SYCL test were read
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

// A Cause is the directive that decided.
type Cause struct {
	Keyword string
	directives.Condition
	Detail string // for a driver directive, what the device has
}

// Options are the run's settings that bear on plans.
type Options struct {
	XFail, XFailNot features.Set // of full names and paths in the suite
	ExcludeXFail    bool
	NoExecute       bool
	SkipCommands    bool // a SYCL plan says only where the test runs; faults in its commands go unseen
	PerTestCoverage bool
	Timeout         *int // seconds; wins over every configuration
	ConfigTimeout   *int // what a Python file set for the whole run
	PerDevice       bool
	Spread          bool
	Quarantined     func(runner.Test) bool // may be nil
	ShellCommand    []string               // the external shell
	TempVariables   []string               // NAME=value strings for the run's private folder
	Log             *diag.Log
}

// A Planner is safe for concurrent use.
type Planner struct {
	Options
	parsers sync.Map // *sycl.Machine to *directives.Parser
	names   nameChecks
}

// Tests returns the results that a test file gives: one, or with PerDevice one for each device.
func (p *Planner) Tests(t *suite.Test) []runner.Test {
	test := runner.Test{Suite: t.Suite.Name, Path: t.Path, File: t.Source()}
	if !p.splits(t) {
		return []runner.Test{test}
	}
	tests := make([]runner.Test, len(t.Dir.Devices))
	for i, device := range t.Dir.Devices {
		tests[i] = test
		tests[i].Variant = device
	}
	return tests
}

func (p *Planner) splits(t *suite.Test) bool {
	return p.PerDevice && t.Dir.Format.Kind == config.SYCLFormat && len(t.Dir.Devices) > 0
}

// Read parses a test's directives.
func (p *Planner) Read(t *suite.Test) (*directives.File, error) {
	machine := t.Suite.Machine
	if t.Dir.Format.Kind != config.SYCLFormat {
		machine = nil
	}
	parser, known := p.parsers.Load(machine)
	if !known {
		parser, _ = p.parsers.LoadOrStore(machine, directives.NewParser(ExtraKeywords(machine)...))
	}
	return parser.(*directives.Parser).ParseFile(t.Source())
}

// Plans returns one plan for each of [Planner.Tests].
func (p *Planner) Plans(t *suite.Test) []*Plan {
	return p.PlansFrom(t, func() (*directives.File, error) { return p.Read(t) })
}

// PlansFrom is Plans for a caller that has the directives already. It calls read at most once.
func (p *Planner) PlansFrom(t *suite.Test, read func() (*directives.File, error)) []*Plan {
	read = sync.OnceValues(read)
	tests := p.Tests(t)
	plans := make([]*Plan, len(tests))
	for i, name := range tests {
		d := &draft{Planner: p, source: t, Plan: &Plan{Test: name}}
		if err := d.decide(read); err != nil {
			d.settle(runner.Unresolved, err.Error(), err.Error())
		}
		d.Quarantined = p.Quarantined != nil && p.Quarantined(name)
		plans[i] = d.Plan
	}
	return plans
}

// A draft is a plan being made.
type draft struct {
	*Plan
	Planner *Planner
	source  *suite.Test

	requires, unsupported, xfail []directives.Condition
}

func (d *draft) settle(verdict runner.Verdict, log, reason string) {
	d.Verdict, d.Log, d.Reason, d.Steps = verdict, log, reason, nil
}

func (d *draft) decide(read func() (*directives.File, error)) (err error) {
	dir := d.source.Dir
	if dir.Unsupported {
		d.settle(runner.Unsupported, "Test is unsupported", "its folder's configuration sets config.unsupported ("+Relative(d.source.Suite.SourceRoot, dir.SwitchedOffBy)+")")
		return nil
	}
	d.Timeout, d.Group = d.defaultTimeout(), d.source.Group
	d.requires, d.unsupported, d.xfail = slices.Clip(dir.Requires), slices.Clip(dir.UnsupportedOn), slices.Clip(dir.XFail)
	if err := d.applyRules(); err != nil {
		return err
	}
	if d.Planner.Timeout != nil {
		d.Timeout = seconds(*d.Planner.Timeout)
	}
	if dir.Format.Kind == config.ExecutableFormat {
		d.Interpreter, d.File = runner.Executable, &directives.File{Path: d.Test.File}
	} else if d.File, err = read(); err != nil {
		return err
	}
	d.gatherConditions()
	if dir.Format.Kind == config.SYCLFormat {
		return d.decideSYCL()
	}
	return d.decidePlain()
}

func seconds(n int) time.Duration { return time.Duration(min(n, 1<<32)) * time.Second }

// The limits of upstream's suite.
const (
	syclTimeout        = 600 * time.Second
	syclRunOnlyTimeout = 300 * time.Second
)

func (d *draft) defaultTimeout() time.Duration {
	s := d.source.Suite
	switch {
	case d.Planner.ConfigTimeout != nil:
		return seconds(*d.Planner.ConfigTimeout)
	case s.File.Timeout != nil:
		return seconds(*s.File.Timeout)
	case s.Machine == nil:
		return 0
	case s.Machine.Mode == sycl.RunOnly:
		return syclRunOnlyTimeout
	}
	return syclTimeout
}
