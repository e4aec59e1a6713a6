package htmlreport

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// Logs are cut so that a browser can still open the page of a run in which everything failed.
const (
	maxLogBytes      = 256 << 10
	maxTotalLogBytes = 32 << 20
)

// Times in the page's data are milliseconds.
type pageRun struct {
	Status       int              `json:"status"`
	Start        time.Time        `json:"start,omitzero"`
	Elapsed      float64          `json:"elapsed"`
	Workers      int              `json:"workers"`
	Shard        *report.Shard    `json:"shard"`
	FailuresOnly bool             `json:"failuresOnly"`
	Verdicts     []pageVerdict    `json:"verdicts"`
	BySeverity   []runner.Verdict `json:"bySeverity"`
	Counters     []string         `json:"counters,omitempty"`
	Problems     []string         `json:"problems,omitempty"`
}

type pageVerdict struct {
	Code    runner.Verdict `json:"code"`
	Label   string         `json:"label"`
	Failure bool           `json:"failure"`
	Like    runner.Verdict `json:"like,omitempty"` // the verdict that a format's own code counts as
}

type pageTest struct {
	Suite       string         `json:"suite"`
	Path        string         `json:"path"`
	Variant     string         `json:"variant,omitempty"`
	Code        runner.Verdict `json:"code"`
	Elapsed     float64        `json:"elapsed"`
	Quarantined bool           `json:"quarantined,omitempty"`
	Part        int            `json:"part,omitempty"`
	Reason      string         `json:"reason,omitempty"`
	Notes       []string       `json:"notes,omitempty"`
	Metrics     [][2]string    `json:"metrics,omitempty"` // name, value
	Rerun       string         `json:"rerun,omitempty"`
	Log         string         `json:"log,omitempty"`
	Devices     [][3]string    `json:"devices,omitempty"` // name, verdict, reason
	Spans       [][5]any       `json:"spans,omitempty"`   // phase, device, worker, start, length
}

// writeData streams the run. The encoder escapes "<", so no text can end the element that holds it.
func writeData(w io.Writer, r *report.Run) error {
	encoder := json.NewEncoder(w)
	fmt.Fprint(w, `{"run":`)
	if err := encoder.Encode(describeRun(r)); err != nil {
		return err
	}
	logs := 1
	for _, t := range r.Tests {
		if showsLog(t) {
			logs++
		}
	}
	fmt.Fprint(w, `,"tests":[`)
	for i, t := range r.Tests {
		test, err := describeTest(t, r.Start, min(maxLogBytes, maxTotalLogBytes/logs))
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		if err := encoder.Encode(test); err != nil {
			return err
		}
	}
	fmt.Fprint(w, "]}")
	return nil
}

func describeRun(r *report.Run) pageRun {
	run := pageRun{
		Status: r.ExitStatus(), Start: r.Start, Elapsed: milliseconds(r.Elapsed),
		Workers: r.Workers, Shard: r.Shard, FailuresOnly: r.FailuresOnly, BySeverity: report.BySeverity,
	}
	for _, category := range report.Categories {
		verdict := pageVerdict{Code: category.Verdict, Label: category.Label, Failure: category.Verdict.IsFailure()}
		run.Verdicts = append(run.Verdicts, verdict)
	}
	for _, own := range r.OwnCodes() {
		code := runner.Verdict(own.Name)
		run.Verdicts = append(run.Verdicts, pageVerdict{code, own.Label, own.CountsAs.IsFailure(), own.CountsAs})
		after := slices.Index(run.BySeverity, own.CountsAs) + 1
		run.BySeverity = slices.Insert(slices.Clip(run.BySeverity), after, code)
	}
	for _, counter := range r.Counters {
		run.Counters = append(run.Counters, counter.String())
	}
	run.Problems = r.Problems()
	return run
}

func showsLog(t *report.Test) bool {
	return t.Verdict.IsFailure() || t.Verdict == runner.FlakyPass || t.Verdict == runner.XFail
}

func describeTest(t *report.Test, origin time.Time, logLimit int) (*pageTest, error) {
	test := &pageTest{
		Suite: t.Test.Suite, Path: t.Test.Path, Variant: t.Test.Variant, Code: runner.Verdict(t.CodeName()),
		Elapsed: milliseconds(t.Elapsed), Quarantined: t.Quarantined, Part: t.Part,
		Reason: t.Reason, Notes: notes(t), Metrics: metrics(t), Rerun: t.Rerun,
	}
	for _, d := range t.Devices {
		test.Devices = append(test.Devices, [3]string{d.Device, string(d.Verdict), d.Reason})
	}
	for _, s := range t.Spans {
		start := milliseconds(s.Start.Sub(origin))
		test.Spans = append(test.Spans, [5]any{s.Phase, s.Device, s.Worker, start, milliseconds(s.Elapsed)})
	}
	var log string
	var err error
	switch {
	case showsLog(t):
		log, err = t.Output()
		test.Log = report.Excerpt(log, logLimit)
	case t.Verdict == runner.Unsupported && t.Reason == "":
		log, err = t.Output() // where lit gives its reason
		test.Reason, _, _ = strings.Cut(log, "\n")
	}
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
