package plan

import (
	"slices"
	"sync"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// Options are the run's settings that affect plans.
type Options struct {
	// These four hold full names, and paths in the suite.
	XFail, XFailNot, Unsupported, UnsupportedNot features.Set

	ExcludeXFail    bool
	NoExecute       bool
	PerTestCoverage bool
	Timeout         *int // seconds; wins over every configuration
	PerDevice       bool
	Spread          bool
	FastCompile     *bool                  // wins over e2elit.toml
	Quarantined     func(runner.Test) bool // may be nil
	NoWarnings      bool                   // leaves Plan.Warnings empty, which saves time
	FindFaults      bool                   // fills in Plan.Faults in every mode
}

// AllowsFastBuilds reports whether the compiles of a suite may bypass the driver.
func (o Options) AllowsFastBuilds(file *config.File) bool {
	if o.FastCompile != nil {
		return *o.FastCompile
	}
	return file.FastCompile
}

// Inputs are what plans depend on apart from the options, known once the suites are loaded.
type Inputs struct {
	ConfigTimeout  *int     // the seconds that a Python file set for the whole run
	ForwardSlashes bool     // %s, %t and the like have forward slashes on Windows too
	ShellCommand   []string // the external shell
	Variables      []string // NAME=value strings that win over every configuration

	ValgrindCommand []string          // goes in front of GoogleTest programs
	Shuffle         bool              // the order is random, also within a GoogleTest program
	Python          *pyconfig.Workers // nil if no format needs them
	// Built returns what an earlier build left of a test, or nil if nothing is known. It may be nil.
	Built func(*suite.Test) *BuildState
}

// A Planner makes plans. It is safe for concurrent use.
type Planner struct {
	options   Options
	inputs    Inputs
	features  featureChecker
	folders   sync.Map // *suite.Dir to its *scriptcheck.Folder
	baselines sync.Map // *suite.Suite to the function that reads its baseline once
}

// NewPlanner returns a planner. Commands get theirs from the workspace package, so that they all plan alike.
func NewPlanner(options Options, inputs Inputs) *Planner {
	return &Planner{options: options, inputs: inputs}
}

// Tests names the results that a test file gives: one, or with PerDevice one for each device.
func (p *Planner) Tests(t *suite.Test) []runner.Test {
	test := runner.Test{Suite: t.Suite.Name, Path: t.Path, File: t.Source()}
	devices := DevicesOf(t)
	if !p.options.PerDevice || len(devices) == 0 {
		return []runner.Test{test}
	}
	tests := make([]runner.Test, len(devices))
	for i, device := range devices {
		tests[i] = test
		tests[i].Variant = device.Name
	}
	return tests
}

// A Reader returns the directives of a test.
type Reader func() (*directives.File, error)

// ReaderOf returns a Reader that parses the test's file at most once.
func ReaderOf(t *suite.Test) Reader {
	return sync.OnceValues(func() (*directives.File, error) { return Read(t) })
}

// Plans returns one plan for each of [Planner.Tests].
func (p *Planner) Plans(t *suite.Test) []*Plan { return p.PlansFrom(t, ReaderOf(t)) }

// PlansFrom is Plans for a caller that plans one file for several machines.
func (p *Planner) PlansFrom(t *suite.Test, read Reader) []*Plan { return p.plans(t, read, false) }

// OutlinesFrom is PlansFrom without the commands of SYCL tests. It is much faster, and tells where a test runs,
// but it misses the errors in commands.
func (p *Planner) OutlinesFrom(t *suite.Test, read Reader) []*Plan { return p.plans(t, read, true) }

func (p *Planner) plans(t *suite.Test, read Reader, outline bool) []*Plan {
	var plans []*Plan
	for _, name := range p.Tests(t) {
		d := p.newDraft(t)
		d.plan.Test = name
		d.outline = outline
		if err := d.decide(read); err != nil {
			d.setUnresolved(err)
		}
		if p.options.Quarantined != nil {
			d.plan.Quarantined = slices.ContainsFunc(Aliases(t, name), p.options.Quarantined)
		}
		plans = append(plans, d.plan)
	}
	return plans
}
