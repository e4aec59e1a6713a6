// Package report holds the one model of a run, which the summary, the exit
// status and every report are read from. It also writes, reads and merges reports.
package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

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

	Strict         bool
	IgnoreFail     bool
	StrictFindings []string // problems in the set-up that are errors with --strict
	Counters       []Counter

	Tests         []*Test // in the order of Add
	DeviceChanges []runner.DeviceChanged

	// DropLogs makes Add discard logs, for a run that writes no report and no step summary.
	DropLogs bool
	// FailuresOnly says that the run was read from a report that lists nothing else.
	FailuresOnly bool

	logs *spool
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

	spooled *extent
}

// Name returns the test's full name.
func (t *Test) Name() string { return t.Test.Name() }

// Output returns the test's log, wherever it is kept.
func (t *Test) Output() (string, error) {
	if t.spooled == nil {
		return t.Log, nil
	}
	return t.spooled.read()
}

// unselected reports whether the selection left the test out. A test that was
// selected and then excluded, as by --exclude-xfail, has a start time.
func (t *Test) unselected() bool { return t.Verdict == runner.Excluded && t.Start.IsZero() }

// Add records a result and takes over its log, which may move to a temporary file.
func (r *Run) Add(t *Test) {
	if r.DropLogs {
		t.Log = ""
	}
	if r.logs == nil {
		r.logs = &spool{}
	}
	t.spooled = r.logs.store(t.Log)
	if t.spooled != nil {
		t.Log = ""
	}
	r.Tests = append(r.Tests, t)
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
