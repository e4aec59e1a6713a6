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
}

// A Diff lists changes by kind. Slower is sorted by the time lost, and the rest by name.
type Diff struct {
	NewFailures []Change `json:"new_failures"`
	Stopped     []Change `json:"stopped_running"`
	Fixed       []Change `json:"fixed"`
	Started     []Change `json:"started_running"`
	Other       []Change `json:"other_changes"`
	Slower      []Change `json:"slower"`
	Compared    int      `json:"compared"` // tests in either run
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
		return nil, errors.New("a report that lists failures only cannot show which tests ran; write it without --report-failures-only")
	}
	olds, news := byName(before, after), byName(after, before)
	either := maps.Clone(olds)
	maps.Copy(either, news)
	d := &Diff{
		NewFailures: []Change{}, Stopped: []Change{}, Fixed: []Change{},
		Started: []Change{}, Other: []Change{}, Slower: []Change{}, Compared: len(either),
	}
	absent := &report.Test{}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		was, is := cmp.Or(olds[name], absent), cmp.Or(news[name], absent)
		d.compareVerdicts(name, was, is)
		if was.Verdict.Executed() && is.Verdict.Executed() {
			d.compareDevices(name, was, is)
			d.compareTimes(name, was, is)
		}
	}
	slices.SortStableFunc(d.Slower, func(a, b Change) int {
		return cmp.Compare(b.NewSeconds-b.OldSeconds, a.NewSeconds-a.OldSeconds)
	})
	return d, nil
}

func (d *Diff) compareVerdicts(name string, was, is *report.Test) {
	change := Change{Name: name, Old: was.Verdict, New: is.Verdict}
	switch {
	case change.Old == change.New || !attempted(change.Old) && !attempted(change.New):
	case change.New.IsFailure() && !change.Old.IsFailure():
		change.Quarantined = is.Quarantined
		d.NewFailures = append(d.NewFailures, change)
	case change.Old.Executed() && !change.New.Executed():
		change.Reason = whyNotRun(is)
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
	log, _ := t.Output() // lit gives its reason in the log; without one, the verdict has to do
	firstLine, _, _ := strings.Cut(strings.TrimSpace(log), "\n")
	return cmp.Or(t.Reason, firstLine, strings.ToLower(string(t.Verdict)))
}

// compareDevices finds what the verdict of a test that ran both times can hide.
func (d *Diff) compareDevices(name string, was, is *report.Test) {
	if len(is.Devices) == 0 {
		return // lit's reports do not name devices
	}
	for _, old := range was.Devices {
		now := runner.DeviceResult{Reason: "the device is not in the new run"}
		if i := slices.IndexFunc(is.Devices, func(r runner.DeviceResult) bool { return r.Device == old.Device }); i >= 0 {
			now = is.Devices[i]
		}
		change := Change{Name: name, Device: old.Device, Old: old.Verdict, New: now.Verdict}
		behindFailure := now.Verdict == runner.Skipped && !passed(is.Verdict)
		switch {
		case old.Verdict.Executed() && !now.Verdict.Executed() && !behindFailure:
			change.Reason = cmp.Or(now.Reason, strings.ToLower(string(now.Verdict)))
			d.Stopped = append(d.Stopped, change)
		case was.Verdict.IsFailure() && passed(old.Verdict) && now.Verdict.IsFailure():
			change.Quarantined = is.Quarantined
			d.NewFailures = append(d.NewFailures, change)
		}
	}
}

func (d *Diff) compareTimes(name string, was, is *report.Test) {
	alike := passed(was.Verdict) && passed(is.Verdict) && was.Elapsed > 0
	if alike && is.Elapsed >= slowFactor*was.Elapsed && is.Elapsed-was.Elapsed >= slowMargin {
		d.Slower = append(d.Slower, Change{
			Name: name, Old: was.Verdict, New: is.Verdict, OldSeconds: was.Elapsed.Seconds(), NewSeconds: is.Elapsed.Seconds(),
		})
	}
}
