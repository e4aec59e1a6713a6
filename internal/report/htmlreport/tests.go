package htmlreport

import (
	"fmt"
	"time"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// Times in the page's data are milliseconds.
type pageTest struct {
	Suite       string         `json:"suite"`
	Path        string         `json:"path"`
	Variant     string         `json:"variant,omitempty"`
	Machine     string         `json:"machine,omitempty"`
	Code        runner.Verdict `json:"code"`
	Elapsed     float64        `json:"elapsed"`
	Quarantined bool           `json:"quarantined,omitempty"`
	Part        int            `json:"part,omitempty"`
	Reason      string         `json:"reason,omitempty"`
	Cause       string         `json:"cause,omitempty"` // the key of one of the page's causes
	FailedOn    string         `json:"failedOn,omitempty"`
	Notes       []string       `json:"notes,omitempty"`
	Metrics     [][2]string    `json:"metrics,omitempty"` // name, value
	Rerun       string         `json:"rerun,omitempty"`
	Log         []string       `json:"log,omitempty"`     // the failing line with its output is the second of three
	Devices     [][5]any       `json:"devices,omitempty"` // name, verdict, reason, time, what narrows Rerun to it
	Spans       [][5]any       `json:"spans,omitempty"`   // phase, device, worker, start, length
}

// A column is the results of one machine, or of the one run that the page shows.
type column struct {
	machine        string
	tests          []*report.Test
	start          time.Time
	choosesDevices bool // the reader can choose one of the devices, which are not a build's targets
}

func showsLog(t *report.Test) bool {
	return t.Verdict.IsFailure() || t.Verdict == runner.FlakyPass || t.Verdict == runner.XFail
}

func (c column) describe(t *report.Test, logLimit int) (*pageTest, error) {
	test := &pageTest{
		Suite: t.Test.Suite, Path: t.Test.Path, Variant: t.Test.Variant, Machine: c.machine,
		Code: runner.Verdict(t.CodeName()), Elapsed: milliseconds(t.Elapsed), Quarantined: t.Quarantined, Part: t.Part,
		Reason: t.Reason, Notes: notes(t), Metrics: metrics(t), Rerun: t.Rerun,
	}
	if t.Cause != nil {
		test.Cause = t.Cause.Key()
	}
	if t.Failure != nil && (t.Cause == nil || t.Cause.Phase != runner.PhaseBuild) {
		test.FailedOn = t.Failure.Device
	}
	for _, d := range t.Devices {
		narrowing := ""
		if t.Rerun != "" && len(t.Devices) > 1 && c.choosesDevices {
			narrowing = " " + words.JoinForUser([]string{"--param=sycl_devices=" + d.Device})
		}
		test.Devices = append(test.Devices, [5]any{d.Device, d.Verdict, d.Reason, milliseconds(d.Elapsed), narrowing})
	}
	for _, s := range t.Spans {
		start := milliseconds(s.Start.Sub(c.start))
		test.Spans = append(test.Spans, [5]any{s.Phase, s.Device, s.Worker, start, milliseconds(s.Elapsed)})
	}
	if t.Verdict == runner.Unsupported {
		test.Reason = t.WhyNotRun()
	}
	if !showsLog(t) {
		return test, nil
	}
	log, err := t.Output()
	before, failing, after := cause.Split(log)
	failing = report.Excerpt(failing, logLimit/2)
	rest := logLimit - len(failing)
	test.Log = []string{report.Excerpt(before, rest*3/4), failing, report.Excerpt(after, rest/4)}
	return test, err
}

func notes(t *report.Test) []string {
	var notes []string
	if f := t.Failure; f != nil && f.Line > 0 {
		note := fmt.Sprintf("Ended at line %d", f.Line)
		if f.Device != "" {
			note += " on " + f.Device
		}
		notes = append(notes, note)
	}
	if t.Attempts > 1 {
		notes = append(notes, fmt.Sprintf("%d of %d attempts", t.Attempts, t.MaxAttempts))
	}
	if t.Repeats > 1 {
		notes = append(notes, fmt.Sprintf("Failed %d of %d repeats", t.FailedRepeats, t.Repeats))
	}
	if t.Quarantined {
		notes = append(notes, "In quarantine: a failure does not fail the run")
	}
	for _, xfail := range t.XFails {
		notes = append(notes, xfail.String())
	}
	for _, problem := range t.BuildProblems {
		notes = append(notes, "Problem of the build: "+problem)
	}
	for _, leak := range t.Leaks {
		notes = append(notes, "Left a process running: "+leak)
	}
	return notes
}

// metrics returns the rows of a table, in which each micro-result has its code and then its own metrics.
func metrics(t *report.Test) (rows [][2]string) {
	if t.Extras == nil {
		return nil
	}
	for _, metric := range t.Extras.Metrics {
		rows = append(rows, [2]string{metric.Name, metric.Text})
	}
	for _, micro := range t.Extras.MicroResults {
		rows = append(rows, [2]string{micro.Name, micro.Code})
		for _, metric := range micro.Metrics {
			rows = append(rows, [2]string{micro.Name + ": " + metric.Name, metric.Text})
		}
	}
	return rows
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
