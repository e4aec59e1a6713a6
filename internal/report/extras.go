package report

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/e2elit/e2elit/runner"
)

// VerdictOf returns the verdict that a test format's result code counts as. The code that it returns
// is nil if the verdict has the same name.
func VerdictOf(code runner.Code, isFailure bool) (runner.Verdict, *runner.Code) {
	switch named := runner.Verdict(code.Name); {
	case named == runner.Skipped:
		return runner.Unsupported, &runner.SkippedItself
	case slices.Contains(BySeverity, named):
		return named, nil
	case isFailure:
		return runner.Fail, &code
	}
	return runner.Pass, &code
}

// An OwnCode is a result code that a test format has defined.
type OwnCode struct {
	runner.Code
	CountsAs runner.Verdict
}

// OwnCodes returns those that occur in the run, with the failures last.
func (r *Run) OwnCodes() (codes []OwnCode) {
	seen := map[string]bool{}
	for _, t := range r.Tests {
		if name := t.CodeName(); !seen[name] && !slices.Contains(BySeverity, runner.Verdict(name)) {
			seen[name] = true
			codes = append(codes, OwnCode{*t.Extras.Code, t.Verdict})
		}
	}
	rank := func(code OwnCode) int { return -slices.Index(BySeverity, code.CountsAs) }
	slices.SortFunc(codes, func(a, b OwnCode) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name)) })
	return codes
}

// extras is the stored form of [runner.Extras]. The code's name is the record's.
type extras struct {
	CountsAs     runner.Verdict `json:"counts_as,omitempty"`
	Label        string         `json:"label,omitempty"`
	Metrics      []metric       `json:"metrics,omitempty"`
	MicroResults []microResult  `json:"micro_results,omitempty"`
}

type metric struct {
	Name string `json:"name"`
	Text string `json:"text"`
	JSON string `json:"json"`
}

type microResult struct {
	Name    string   `json:"name"`
	Code    string   `json:"code"`
	Failed  bool     `json:"failed,omitempty"`
	Log     string   `json:"output,omitempty"`
	Seconds *float64 `json:"elapsed,omitempty"`
	Metrics []metric `json:"metrics,omitempty"`
}

func extrasOf(result *runner.Result) (stored extras) {
	if result.Extras == nil {
		return stored
	}
	if code := result.Extras.Code; code != nil {
		stored.CountsAs = result.Verdict
		stored.Label = code.Label
	}
	store := func(m runner.Metric) metric { return metric(m) }
	stored.Metrics = convert(result.Extras.Metrics, store)
	stored.MicroResults = convert(result.Extras.MicroResults, func(m runner.MicroResult) microResult {
		return microResult{m.Name, m.Code, m.Failed, m.Log, m.Seconds, convert(m.Metrics, store)}
	})
	return stored
}

func (e *extras) restore(codeName string) *runner.Extras {
	if e.CountsAs == "" && len(e.Metrics)+len(e.MicroResults) == 0 {
		return nil
	}
	restore := func(m metric) runner.Metric { return runner.Metric(m) }
	restored := &runner.Extras{Metrics: convert(e.Metrics, restore)}
	restored.MicroResults = convert(e.MicroResults, func(m microResult) runner.MicroResult {
		return runner.MicroResult{
			Name: m.Name, Code: m.Code, Failed: m.Failed, Log: m.Log, Seconds: m.Seconds,
			Metrics: convert(m.Metrics, restore),
		}
	})
	if e.CountsAs != "" {
		restored.Code = &runner.Code{Name: codeName, Label: e.Label}
	}
	return restored
}

// writeMetrics adds lit's key to a test of the JSON report. NaN and infinity, which JSON lacks, become null.
func writeMetrics(w *jsonWriter, metrics []metric) {
	if len(metrics) == 0 {
		return
	}
	values := map[string]json.RawMessage{}
	for _, m := range metrics {
		values[m.Name] = nil
		if json.Valid([]byte(m.JSON)) {
			values[m.Name] = json.RawMessage(m.JSON)
		}
	}
	w.key("metrics").value(values)
}

// writeMicroResult writes it as a test of its own, as lit does.
func writeMicroResult(w *jsonWriter, testName string, micro microResult) {
	w.open('{')
	w.key("code").value(micro.Code)
	w.key("e2elit").value(map[string]bool{"micro_result": true})
	w.key("elapsed").value(micro.Seconds)
	writeMetrics(w, micro.Metrics)
	w.key("name").value(testName + ":" + micro.Name)
	w.key("output").value(micro.Log)
	w.close('}')
}
