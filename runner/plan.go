package runner

import (
	"context"
	"time"
)

// A Test names one result of a run.
type Test struct {
	Suite string // the suite's name
	Path  string // slash-separated, below the suite's root
	File  string // the source file
	// Variant tells apart several results of one file, such as one per device.
	Variant string
}

// Name returns lit's full name, "SYCL :: Basic/usm.cpp", followed by the variant in brackets.
func (t Test) Name() string {
	if t.Variant != "" {
		return t.Suite + " :: " + t.Path + " [" + t.Variant + "]"
	}
	return t.Suite + " :: " + t.Path
}

// A Job is one test file. Its variants share their files, so they run one after another.
type Job struct {
	Tests []Test
	// Plan returns one plan for each of Tests. It is called once, on a worker,
	// so that a large suite never holds all its plans in memory.
	Plan func() []Plan
	// Ready, if set, is called before Plan, and again at intervals until it returns true.
	// The job has no worker while it waits.
	Ready func() bool
	// Context, if set, adds values to the context in which the job's commands reach Options.Intercept.
	Context func(context.Context) context.Context
}

// An Interpreter says what executes a plan's steps.
type Interpreter string

// The interpreters.
const (
	InternalShell Interpreter = ""           // lit's own dialect, step by step
	ExternalShell Interpreter = "external"   // one script for Plan.ShellCommand
	Executable    Interpreter = "executable" // the test file is the program; there are no steps
	Delegated     Interpreter = "delegated"  // Plan.Executor; its one step only describes it and names its devices
)

// A Plan is everything that the runner needs to know about one test.
type Plan struct {
	// Verdict, if set, is the result without running anything, and Log is its log.
	Verdict Verdict
	Log     string
	// Reason says in one line why the test does not run.
	Reason string
	// Unmet lists the REQUIRES entries that do not hold.
	Unmet []string
	// Failure is, if Verdict is set, the line at fault. It may be nil.
	Failure *Failure
	// Err, if set, says that trouble of the machine kept the test from being planned.
	// The test is Skipped, and the run stops with that error.
	Err error

	Steps        []Step
	Interpreter  Interpreter
	Executor     Executor
	ShellCommand []string // the external shell, to which the script's path is appended
	Pipefail     bool
	Dir          string   // the working directory
	TempBase     string   // %t without ".tmp"; its directory is created
	Env          []string // NAME=value; the whole environment
	Launcher     []string // the words that the steps put in front of the test's programs

	ExpectFailure bool
	Unexcused     bool          // a failure is FAIL in spite of ExpectFailure; a pass is still XPASS
	Quarantined   bool          // a failure is reported, but does not fail the run
	Retries       int           // further attempts of the whole script after a failure
	Timeout       time.Duration // for one attempt, waiting excluded; 0 for none
	Group         string        // a key of Options.Groups
	// AllowsFastBuilds lets e2elit's compile cache bypass the compiler's driver. A failure after such a build is
	// confirmed with a normal one.
	AllowsFastBuilds bool
	// FailureHint is put at the start of the log if the test fails.
	FailureHint string

	// Devices lists every candidate device. Those left out carry a verdict and a reason.
	Devices []DeviceResult
}

// A Phase says which half of a split run a step belongs to.
type Phase string

// The phases. Only a [Span] is ever in PhaseWait or PhaseCheck.
const (
	PhaseBuild Phase = "build"
	PhaseRun   Phase = "run"
	PhaseWait  Phase = "wait"
	PhaseCheck Phase = "check" // after a failure: of the device's health, or for a backtrace
)

// A Step is one fully expanded command line.
type Step struct {
	Label   string // as in "RUN: at line 3"
	Line    int    // in the test file; 0 for a preamble
	Command string
	Phase   Phase
	// Compiles says that the step calls the compiler, so it needs memory, and its outputs may be reused.
	Compiles bool
	Device   string   // the name in Plan.Devices that this copy of the line is for, if any
	Slots    []string // the IDs of the physical devices that the step occupies
	// Placements, if any, are interchangeable forms of the step, used in place of Command and Slots.
	// All steps of one attempt that name the same Device take the same position in this list.
	Placements []Placement
}

// A Placement is a step's command for one particular physical device.
type Placement struct {
	Slot    string
	Command string
}
