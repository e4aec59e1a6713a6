// Package compare finds what changed between two runs of a suite.
package compare

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// A test is much slower when both of these hold. The margin keeps short tests' noise out.
const (
	slowFactor = 2
	slowMargin = 2 * time.Second
)

// A Change is one test's difference. A verdict is empty where the run does not have the test.
type Change struct {
	Name        string         `json:"name"`
	Device      string         `json:"device,omitempty"` // set if the change is on this device only
	Old         runner.Verdict `json:"old,omitempty"`
	New         runner.Verdict `json:"new,omitempty"`
	Reason      string         `json:"reason,omitempty"` // why it stopped running
	Quarantined bool           `json:"quarantined,omitempty"`
	OldSeconds  float64        `json:"old_elapsed,omitempty"`
	NewSeconds  float64        `json:"new_elapsed,omitempty"`
	OldCause    *cause.Cause   `json:"old_cause,omitempty"`
	NewCause    *cause.Cause   `json:"new_cause,omitempty"`
}

// A Diff lists changes by kind. Slower is sorted by the time lost, and the rest by name.
type Diff struct {
	Setup       []report.SetupChange `json:"setup_changes"`
	NewFailures []Change             `json:"new_failures"`
	NewCauses   []Change             `json:"changed_causes"`
	Stopped     []Change             `json:"stopped_running"`
	Fixed       []Change             `json:"fixed"`
	Started     []Change             `json:"started_running"`
	Other       []Change             `json:"other_changes"`
	Slower      []Change             `json:"slower"`
	Compared    int                  `json:"compared"` // tests in either run
}

// Findings counts what fails the comparison: new failures outside quarantine, and lost coverage.
func (d *Diff) Findings() int {
	findings := len(d.Stopped)
	for _, change := range d.NewFailures {
		if !change.Quarantined {
			findings++
		}
	}
	return findings
}

// Runs compares a run with an earlier one.
func Runs(before, after *report.Run) (*Diff, error) {
	if before.FailuresOnly || after.FailuresOnly {
		return nil, errors.New("a report that lists failures only cannot show which tests ran; " +
			"write it without --report-failures-only")
	}
	setup := report.SetupChanges(before, after)
	before = withNamesOf(before, after)
	after = withNamesOf(after, before)
	oldTests := byName(before, after)
	newTests := byName(after, before)
	either := maps.Clone(oldTests)
	maps.Copy(either, newTests)
	d := &Diff{
		Setup: setup, NewFailures: []Change{}, NewCauses: []Change{}, Stopped: []Change{}, Fixed: []Change{},
		Started: []Change{}, Other: []Change{}, Slower: []Change{}, Compared: len(either),
	}
	absent := &report.Test{}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		oldTest := cmp.Or(oldTests[name], absent)
		newTest := cmp.Or(newTests[name], absent)
		d.compareVerdicts(name, oldTest, newTest)
		if oldTest.Verdict.Executed() && newTest.Verdict.Executed() {
			d.compareDevices(name, oldTest, newTest)
			d.compareTimes(name, oldTest, newTest)
		}
	}
	slices.SortStableFunc(d.Slower, func(a, b Change) int {
		return cmp.Compare(b.NewSeconds-b.OldSeconds, a.NewSeconds-a.OldSeconds)
	})
	return d, nil
}

func (d *Diff) compareVerdicts(name string, before, after *report.Test) {
	change := Change{Name: name, Old: before.Verdict, New: after.Verdict, OldCause: before.Cause, NewCause: after.Cause}
	// The phase is not compared, because lit's reports do not have it.
	if before.Cause != nil && after.Cause != nil && before.Cause.Signature != after.Cause.Signature {
		d.NewCauses = append(d.NewCauses, change)
	}
	switch {
	case change.Old == change.New || !attempted(change.Old) && !attempted(change.New):
	case change.New.IsFailure() && !change.Old.IsFailure():
		change.Quarantined = after.Quarantined
		d.NewFailures = append(d.NewFailures, change)
	case change.Old.Executed() && !change.New.Executed():
		change.Reason = whyNotRun(after)
		d.Stopped = append(d.Stopped, change)
	case passed(change.New) && (change.Old.IsFailure() || change.Old == runner.XFail):
		d.Fixed = append(d.Fixed, change)
	case change.New.Executed() && !change.Old.Executed():
		d.Started = append(d.Started, change)
	default:
		d.Other = append(d.Other, change)
	}
}

// attempted is false for the tests that lit's reports leave out.
func attempted(v runner.Verdict) bool { return v != "" && v != runner.Excluded && v != runner.Skipped }

func passed(v runner.Verdict) bool { return v == runner.Pass || v == runner.FlakyPass }

func whyNotRun(t *report.Test) string {
	if t.Verdict == "" {
		return "not in the new report"
	}
	return t.WhyNotRun()
}

// compareDevices finds changes on single devices, for a test that was executed in both runs.
func (d *Diff) compareDevices(name string, before, after *report.Test) {
	if len(after.Devices) == 0 {
		return // lit's reports do not name devices
	}
	for _, old := range earlierDevices(before, after) {
		now := resultOn(after, old.Device)
		change := Change{Name: name, Device: old.Device, Old: old.Verdict, New: now.Verdict}
		skippedAfterFailure := now.Verdict == runner.Skipped && !passed(after.Verdict)
		switch {
		case old.Verdict.Executed() && !now.Verdict.Executed() && !skippedAfterFailure:
			change.Reason = cmp.Or(now.Reason, strings.ToLower(string(now.Verdict)))
			d.Stopped = append(d.Stopped, change)
		case before.Verdict.IsFailure() && passed(old.Verdict) && now.Verdict.IsFailure():
			change.Quarantined = after.Quarantined
			d.NewFailures = append(d.NewFailures, change)
		}
	}
}

// earlierDevices returns the earlier result on each device. If the earlier report names no devices,
// the file's verdict is used for those that are now SKIPPED, so that an unfinished test is still found.
func earlierDevices(before, after *report.Test) (results []runner.DeviceResult) {
	if len(before.Devices) > 0 {
		return before.Devices
	}
	for _, now := range after.Devices {
		if now.Verdict == runner.Skipped {
			results = append(results, runner.DeviceResult{Device: now.Device, Verdict: before.Verdict})
		}
	}
	return results
}

func resultOn(t *report.Test, device string) runner.DeviceResult {
	for _, result := range t.Devices {
		if result.Device == device {
			return result
		}
	}
	return runner.DeviceResult{Reason: "the device is not in the new run"}
}

func (d *Diff) compareTimes(name string, before, after *report.Test) {
	if !passed(before.Verdict) || !passed(after.Verdict) || before.Elapsed <= 0 {
		return
	}
	if after.Elapsed >= slowFactor*before.Elapsed && after.Elapsed-before.Elapsed >= slowMargin {
		d.Slower = append(d.Slower, Change{
			Name: name, Old: before.Verdict, New: after.Verdict,
			OldSeconds: before.Elapsed.Seconds(), NewSeconds: after.Elapsed.Seconds(),
		})
	}
}
