// Package report holds the one model of a run, which the summary, the exit
// status and every report are read from. It also writes, reads and merges reports.
package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// A Run is everything known about one run. It is not safe for concurrent use.
type Run struct {
	Start    time.Time
	Elapsed  time.Duration
	Workers  int
	Selected int    // how many results are expected, not counting tests that the selection left out
	Shard    *Shard // nil unless the run is one shard of several
	Stop     Stop
	Setup    Setup
	// GaveUp is when a run that could not start ended. Such a run has no Start.
	GaveUp time.Time
	// BuildOnly says that the results are those of build lines, which say nothing of a run.
	BuildOnly bool

	Strict     bool
	IgnoreFail bool
	// Errors are failures of e2elit itself, such as a manifest that could not be saved. They make the status 2.
	Errors []string
	// StrictFindings are errors with --strict, and warnings without it. [Run.Findings] adds those that results show.
	StrictFindings []string
	// Warnings never affect the status.
	Warnings []string
	// LeastStatus is the status that the run ended with or, after a merge, the highest of its inputs.
	// It is zero for a run that is still going on.
	LeastStatus int

	Devices  []Device // the selected ones; after a merge, those of all inputs
	Counters []Counter

	Tests []*Test // in the order of Add
	// Replaced holds the results that their cases replace. They show that the run is complete, and how long it took.
	Replaced      []*Test
	DeviceChanges []runner.DeviceChanged

	// DropLogs makes Add discard logs, for a run that writes no report and no step summary.
	DropLogs bool
	// FailuresOnly says that the run was read from a report that lists nothing else.
	FailuresOnly bool

	logs *spool
}

// A Device is a selector, and the hardware that it stood for.
type Device struct {
	Selector     string `json:"selector"`
	Name         string `json:"name"`
	Architecture string `json:"architecture,omitempty"`
	Driver       string `json:"driver,omitempty"`
	Count        int    `json:"count"` // how many devices are behind the selector
	// Number is, for an arch- selector, the one by number that it came to, such as "level_zero:1".
	Number string `json:"number,omitempty"`
}

func (d Device) String() string {
	if d.Count > 1 {
		return fmt.Sprintf("%s (%d times %s, driver %s)", d.Selector, d.Count, d.Name, d.Driver)
	}
	return fmt.Sprintf("%s (%s, driver %s)", d.Selector, d.Name, d.Driver)
}

// A Shard places a run among those that share a selection.
type Shard struct {
	Index  int    `json:"index"` // from 1
	Count  int    `json:"count"`
	Total  int    `json:"total"`  // results in all shards together
	Digest string `json:"digest"` // the [NamesDigest] of those results
	// BuildOnly says that the results are those of build lines, which say nothing of a run.
	BuildOnly bool `json:"build_only,omitempty"`
}

// NamesDigest identifies a selection by its tests' full names, in any order.
func NamesDigest(names []string) string {
	// Going through runes replaces invalid bytes as JSON does, so names that are read back agree.
	names = convert(names, func(name string) string { return string([]rune(name)) })
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return hex.EncodeToString(sum[:])
}

// A Counter is an extra line of the summary, such as "Compile Cache: 3 hits, 1 misses".
type Counter struct {
	Title string `json:"title"`
	Parts []Part `json:"parts"`
}

// A Part is one figure of a [Counter].
type Part struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// A Test is a result with its place in the run. Once it is added, read its log with [Test.Output].
type Test struct {
	runner.Result
	Order int    // the scheduled position
	Rerun string // the command that reruns a failure
	Part  int    // in a merged run, which of the inputs it came from, from 1
	// BuildProblems says, in run-only, what was wrong with the build whose files the test ran on.
	BuildProblems []string
	Cause         *cause.Cause // set for every failure, and for nothing else
	XFails        []XFail
	QuarantinedBy []QuarantineEntry

	spooled *extent
}

// Name returns the test's full name.
func (t *Test) Name() string { return t.Test.Name() }

// FileName returns the full name without the device.
func (t *Test) FileName() string { return t.Test.Suite + " :: " + t.Test.Path }

// IsCase reports whether it is one of the cases of a selected test.
func (t *Test) IsCase() bool { return t.CaseName != "" }

// Output returns the test's log, wherever it is kept.
func (t *Test) Output() (string, error) {
	if t.spooled == nil {
		return t.Log, nil
	}
	return t.spooled.read()
}

// WhyNotRun gives the reason of a test that was not executed, in one line.
func (t *Test) WhyNotRun() string {
	log, _ := t.Output() // lit gives its reason in the log; if it cannot be read, the verdict is used
	firstLine, _, _ := strings.Cut(strings.TrimSpace(log), "\n")
	return cmp.Or(t.Reason, firstLine, strings.ToLower(string(t.Verdict)))
}

// unselected reports whether the selection left the test out. A test that was
// selected and then excluded, as by --exclude-xfail, has a start time.
func (t *Test) unselected() bool { return t.Verdict == runner.Excluded && t.Start.IsZero() }

// assumed reports whether the verdict is that of --no-execute. A result that lit wrote has neither a start
// time nor attempts.
func (t *Test) assumed() bool {
	return (t.Verdict == runner.Pass || t.Verdict == runner.XPass) && !t.Start.IsZero() && t.Attempts == 0
}

// Add records a result and takes over its log, which may move to a temporary file.
func (r *Run) Add(t *Test) {
	if r.DropLogs || t.ReplacedByCases {
		t.Log = ""
	}
	if r.logs == nil {
		r.logs = &spool{}
	}
	t.spooled = r.logs.store(t.Log)
	if t.spooled != nil {
		t.Log = ""
	}
	if t.ReplacedByCases {
		r.Replaced = append(r.Replaced, t)
	} else {
		r.Tests = append(r.Tests, t)
	}
}

// WithoutCases returns the results of the tests as they were discovered and scheduled.
func (r *Run) WithoutCases() []*Test {
	return slices.DeleteFunc(slices.Concat(r.Tests, r.Replaced), (*Test).IsCase)
}

// AddError records a failure of e2elit itself, unless it is nil or known already.
func (r *Run) AddError(err error) {
	if err != nil && !slices.Contains(r.Errors, err.Error()) && r.Stop.Message != err.Error() {
		r.Errors = append(r.Errors, err.Error())
	}
}

// AddDeviceChange records a change in a device's health.
func (r *Run) AddDeviceChange(change runner.DeviceChanged) {
	r.DeviceChanges = append(r.DeviceChanges, change)
}

// LostDevices returns the changes that made a device unavailable for the rest of the run.
func (r *Run) LostDevices() []runner.DeviceChanged {
	return slices.DeleteFunc(slices.Clone(r.DeviceChanges), func(change runner.DeviceChanged) bool {
		return change.State != runner.DeviceLost
	})
}

// Scheduled returns the tests in the order in which they were scheduled.
func (r *Run) Scheduled() []*Test {
	tests := slices.Clone(r.Tests)
	slices.SortStableFunc(tests, func(a, b *Test) int { return cmp.Compare(a.Order, b.Order) })
	return tests
}

// Close releases the logs.
func (r *Run) Close() {
	if r.logs != nil {
		r.logs.close()
	}
}
