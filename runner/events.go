package runner

import "time"

// An Event is one of [Started], [Slow], [Finished] and [DeviceChanged].
type Event interface{ event() }

// Started says that a test has begun to execute. A test that needs no execution has no such event.
type Started struct {
	Test Test
	At   time.Time
}

// Slow says that a test is still running. It recurs every Options.SlowAfter.
type Slow struct {
	Test    Test
	Elapsed time.Duration
}

// Finished carries a test's result. Every test of every job gets exactly one, however the run ends.
type Finished struct {
	Job    int // index into the jobs given to Run
	Result *Result
	// StopsRun says that this failure is the last that Options.MaxFailures allows.
	StopsRun bool
}

// A DeviceState is what is known of a device's health.
type DeviceState string

// The states that a device can change to.
const (
	DeviceDown      DeviceState = "down"      // it failed a probe or an unkillable process holds it; it gets no work
	DeviceRecovered DeviceState = "recovered" // it answers again
	DeviceLost      DeviceState = "lost"      // for the rest of the run
)

// DeviceChanged says that a physical device's health has changed.
type DeviceChanged struct {
	Device  string // Device.Name
	State   DeviceState
	Cause   string // why the probe or the reset failed
	Suspect string // full name of the test that was first to fail on it
}

func (Started) event()       {}
func (Slow) event()          {}
func (Finished) event()      {}
func (DeviceChanged) event() {}

// A Result is the outcome of one test.
type Result struct {
	Test    Test
	Verdict Verdict
	Log     string   // in lit's form, cut in the middle if it is very long
	Reason  string   // one line on why the test did not run
	Unmet   []string // the REQUIRES entries that did not hold

	Start   time.Time     // zero if the run ended first
	Elapsed time.Duration // without the time spent waiting
	Worker  int           // from 0; the worker that the test began on

	Attempts    int // how many were made
	MaxAttempts int // how many were allowed
	// Repeats and FailedRepeats count the rounds under Options.Repeat.
	Repeats       int
	FailedRepeats int
	Quarantined   bool

	// FastBuild says that the test's files come from a build under Plan.AllowsFastBuilds that bypassed the driver.
	FastBuild bool
	// FastVerdict is set if the commands ended otherwise after such a build than after a normal one.
	FastVerdict Verdict

	Failure *Failure       // the step that failed or timed out, or Plan.Failure
	Devices []DeviceResult // one for each candidate device
	Spans   []Span
	Leaks   []string // processes that outlived their commands, as "pid 12 (sleep 60)"

	Extras *Extras // nil unless an Executor gave some
	// Cases are the tests within this one, as in a shard of a GoogleTest program. They have no events of their own.
	Cases []Result
	// CaseName is set for such a case: GoogleTest's name of it, as in "Suite.Case".
	CaseName string
	// ReplacedByCases says that the cases tell everything, so that summaries and reports leave this result out.
	ReplacedByCases bool
}

// FailsRun reports whether the result makes the run fail.
func (r *Result) FailsRun() bool { return r.Verdict.IsFailure() && !r.Quarantined }

// A Failure locates the step that ended a test.
type Failure struct {
	Line   int
	Phase  Phase
	Device string

	step int // index into Plan.Steps
}

// A DeviceResult is the verdict of a test on one device. A device that the
// script never reached, because it failed on another, is Skipped.
type DeviceResult struct {
	Device  string
	Verdict Verdict
	Reason  string
	Elapsed time.Duration // of the steps for this device
}

// A Span is a stretch of time that a test spent building, running, waiting, or checking its device.
type Span struct {
	Phase   Phase
	Device  string // Device.Name of the physical device used or awaited, if any
	Worker  int    // -1 while waiting
	Start   time.Time
	Elapsed time.Duration
}
