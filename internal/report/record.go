package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// formatVersion is the version of the journal and of the "e2elit" keys in a JSON report.
// Adding a key does not change it.
const formatVersion = 1

// runFacts is the stored form of a [Run], without its tests.
type runFacts struct {
	Format         int            `json:"format"`
	Start          time.Time      `json:"start,omitzero"`
	GaveUp         time.Time      `json:"gave_up,omitzero"`
	Setup          Setup          `json:"setup,omitzero"`
	Workers        int            `json:"workers"`
	Selected       int            `json:"selected"`
	Shard          *Shard         `json:"shard,omitempty"`
	Stop           Stop           `json:"stop,omitzero"`
	BuildOnly      bool           `json:"build_only,omitempty"`
	Strict         bool           `json:"strict,omitempty"`
	IgnoreFail     bool           `json:"ignore_fail,omitempty"`
	FailuresOnly   bool           `json:"failures_only,omitempty"`
	StrictFindings []string       `json:"strict_findings,omitempty"`
	Errors         []string       `json:"errors,omitempty"`
	Warnings       []string       `json:"warnings,omitempty"`
	ExitStatus     int            `json:"exit_status,omitempty"`
	Devices        []Device       `json:"devices,omitempty"`
	Counters       []Counter      `json:"counters,omitempty"`
	DeviceChanges  []deviceChange `json:"device_changes,omitempty"`
}

type deviceChange struct {
	Device  string             `json:"device"`
	State   runner.DeviceState `json:"state"`
	Cause   string             `json:"cause,omitempty"`
	Suspect string             `json:"suspect,omitempty"`
}

func factsOfRun(r *Run) *runFacts {
	return &runFacts{
		Format: formatVersion, Start: r.Start.UTC(), Workers: r.Workers, Selected: r.Selected,
		Shard: r.Shard, Stop: r.Stop, Strict: r.Strict, IgnoreFail: r.IgnoreFail, FailuresOnly: r.FailuresOnly,
		StrictFindings: r.StrictFindings, Errors: r.Errors, Warnings: r.Warnings, ExitStatus: r.LeastStatus,
		BuildOnly: r.BuildOnly, Devices: r.Devices, Counters: r.Counters, Setup: r.Setup, GaveUp: r.GaveUp.UTC(),
		DeviceChanges: convert(r.DeviceChanges, func(c runner.DeviceChanged) deviceChange { return deviceChange(c) }),
	}
}

func (f *runFacts) applyTo(r *Run) error {
	if err := checkFormat(f.Format); err != nil {
		return err
	}
	if s := f.Shard; s != nil && (s.Index < 1 || s.Index > s.Count) {
		return fmt.Errorf("there is no shard %d of %d", s.Index, s.Count)
	}
	if f.ExitStatus < 0 || f.ExitStatus > 255 {
		return fmt.Errorf("%d is not an exit status", f.ExitStatus)
	}
	r.Start = f.Start
	r.GaveUp = f.GaveUp
	r.Setup = f.Setup
	r.Workers = f.Workers
	r.Selected = f.Selected
	r.Shard = f.Shard
	r.Stop = f.Stop
	r.BuildOnly = f.BuildOnly
	r.Strict = f.Strict
	r.IgnoreFail = f.IgnoreFail
	r.FailuresOnly = f.FailuresOnly
	r.StrictFindings = f.StrictFindings
	r.Errors = f.Errors
	r.Warnings = f.Warnings
	r.LeastStatus = f.ExitStatus
	r.Devices = f.Devices
	r.Counters = f.Counters
	r.DeviceChanges = convert(f.DeviceChanges, func(c deviceChange) runner.DeviceChanged {
		return runner.DeviceChanged(c)
	})
	return nil
}

var errNewer = errors.New("a newer e2elit wrote it; upgrade to read it")

func checkFormat(version int) error {
	if version > formatVersion {
		return fmt.Errorf("format %d, not %d: %w", version, formatVersion, errNewer)
	}
	if version < 1 {
		return errors.New("the format version is missing")
	}
	return nil
}

// A record is the stored form of a [Test]: lit's four keys and ours.
type record struct {
	Code    runner.Verdict `json:"code"`
	Facts   testFacts      `json:"e2elit"`
	Elapsed float64        `json:"elapsed"`
	Name    string         `json:"name"`
	Output  string         `json:"output"`
}

type identity struct {
	Suite   string `json:"suite"`
	Path    string `json:"path"`
	File    string `json:"file,omitempty"`
	Variant string `json:"variant,omitempty"`
}

type testFacts struct {
	identity
	Order         int            `json:"order"`
	Part          int            `json:"part,omitempty"`
	Start         time.Time      `json:"start,omitzero"`
	Worker        int            `json:"worker,omitempty"`
	Reason        string         `json:"reason,omitempty"`
	Unmet         []string       `json:"unmet,omitempty"`
	Attempts      int            `json:"attempts,omitempty"`
	MaxAttempts   int            `json:"max_attempts,omitempty"`
	Repeats       int            `json:"repeats,omitempty"`
	FailedRepeats int            `json:"failed_repeats,omitempty"`
	Quarantined   bool           `json:"quarantined,omitempty"`
	Failure       *failure       `json:"failure,omitempty"`
	Rerun         string         `json:"rerun,omitempty"`
	Devices       []deviceResult `json:"devices,omitempty"`
	Spans         []span         `json:"spans,omitempty"`
	FastBuild     bool           `json:"fast_build,omitempty"`
	FastVerdict   runner.Verdict `json:"fast_build_code,omitempty"`
	Leaks         []string       `json:"leaks,omitempty"`
	BuildProblems []string       `json:"build_problems,omitempty"`

	Cause         *cause.Cause      `json:"cause,omitempty"`
	XFails        []XFail           `json:"xfails,omitempty"`
	QuarantinedBy []QuarantineEntry `json:"quarantined_by,omitempty"`

	extras
	CaseName        string `json:"case,omitempty"`
	ReplacedByCases bool   `json:"replaced_by_cases,omitempty"`
	IsMicroResult   bool   `json:"micro_result,omitempty"`
}

type failure struct {
	Line   int          `json:"line"`
	Phase  runner.Phase `json:"phase,omitempty"`
	Device string       `json:"device,omitempty"`
}

func failureOf(f *runner.Failure) *failure {
	if f == nil {
		return nil
	}
	return &failure{f.Line, f.Phase, f.Device}
}

func (f *failure) restore() *runner.Failure {
	if f == nil {
		return nil
	}
	return &runner.Failure{Line: f.Line, Phase: f.Phase, Device: f.Device}
}

type deviceResult struct {
	Device  string         `json:"device"`
	Verdict runner.Verdict `json:"code"`
	Reason  string         `json:"reason,omitempty"`
	Elapsed float64        `json:"elapsed,omitempty"`
}

type span struct {
	Phase   runner.Phase `json:"phase"`
	Device  string       `json:"device,omitempty"`
	Worker  int          `json:"worker"`
	Start   time.Time    `json:"start"`
	Elapsed float64      `json:"elapsed"`
}

func recordOf(t *Test) (*record, error) {
	log, err := t.Output()
	facts := testFacts{
		identity: identity(t.Test), Order: t.Order, Part: t.Part, Start: t.Start.UTC(), Worker: t.Worker,
		Reason: t.Reason, Unmet: t.Unmet, Attempts: t.Attempts, MaxAttempts: t.MaxAttempts,
		Repeats: t.Repeats, FailedRepeats: t.FailedRepeats, Quarantined: t.Quarantined,
		Failure: failureOf(t.Failure), Rerun: t.Rerun, Leaks: t.Leaks, BuildProblems: t.BuildProblems,
		FastBuild: t.FastBuild, FastVerdict: t.FastVerdict,
		Cause: t.Cause, XFails: t.XFails, QuarantinedBy: t.QuarantinedBy,
		extras: extrasOf(&t.Result), CaseName: t.CaseName, ReplacedByCases: t.ReplacedByCases,
		Devices: convert(t.Devices, func(d runner.DeviceResult) deviceResult {
			return deviceResult{d.Device, d.Verdict, d.Reason, d.Elapsed.Seconds()}
		}),
		Spans: convert(t.Spans, func(s runner.Span) span {
			return span{s.Phase, s.Device, s.Worker, s.Start.UTC(), s.Elapsed.Seconds()}
		}),
	}
	return &record{runner.Verdict(t.CodeName()), facts, t.Elapsed.Seconds(), t.Name(), log}, err
}

// test returns the record's test. A record that lit wrote has no order, and gets the given position.
func (rec *record) test(position int) (*Test, error) {
	f := rec.Facts
	verdict := cmp.Or(f.CountsAs, rec.Code)
	if !slices.Contains(BySeverity, verdict) {
		return nil, fmt.Errorf("test %q has the unknown result code %q", rec.Name, verdict)
	}
	if f.identity == (identity{}) {
		var found bool
		f.Suite, f.Path, found = strings.Cut(rec.Name, " :: ")
		if !found {
			return nil, fmt.Errorf(`test name %q is not of the form "suite :: path"`, rec.Name)
		}
		f.Order = position
	}
	result := runner.Result{
		Test: runner.Test(f.identity), Verdict: verdict, Log: rec.Output, Reason: f.Reason, Unmet: f.Unmet,
		Start: f.Start, Elapsed: duration(rec.Elapsed), Worker: f.Worker,
		Attempts: f.Attempts, MaxAttempts: f.MaxAttempts, Repeats: f.Repeats, FailedRepeats: f.FailedRepeats,
		Quarantined: f.Quarantined, Failure: f.Failure.restore(), Leaks: f.Leaks,
		FastBuild: f.FastBuild, FastVerdict: f.FastVerdict,
		Extras: f.restore(string(rec.Code)), CaseName: f.CaseName, ReplacedByCases: f.ReplacedByCases,
		Devices: convert(f.Devices, func(d deviceResult) runner.DeviceResult {
			return runner.DeviceResult{
				Device: d.Device, Verdict: d.Verdict, Reason: d.Reason, Elapsed: duration(d.Elapsed),
			}
		}),
		Spans: convert(f.Spans, func(s span) runner.Span {
			return runner.Span{
				Phase: s.Phase, Device: s.Device, Worker: s.Worker, Start: s.Start, Elapsed: duration(s.Elapsed),
			}
		}),
	}
	t := &Test{
		Result: result, Order: f.Order, Part: f.Part, Rerun: f.Rerun, BuildProblems: f.BuildProblems,
		XFails: f.XFails, QuarantinedBy: f.QuarantinedBy,
	}
	if verdict.IsFailure() {
		if t.Cause = f.Cause; t.Cause == nil { // lit and the first release store none
			t.Cause = cause.Of(&t.Result, "")
		}
	}
	return t, nil
}

func duration(seconds float64) time.Duration {
	const maxSeconds = 1e9 // ten times as many would overflow
	return time.Duration(math.Round(min(max(seconds, 0), maxSeconds) * 1e9))
}

func convert[From, To any](items []From, each func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = each(item)
	}
	return converted
}
