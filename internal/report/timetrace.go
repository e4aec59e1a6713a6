package report

import (
	"io"
	"time"
)

func writeTimeTrace(out io.Writer, r *Run) error {
	var first time.Time
	for _, t := range r.Tests {
		if !t.Start.IsZero() && (first.IsZero() || t.Start.Before(first)) {
			first = t.Start
		}
	}
	w := newJSONWriter(out)
	w.open('{')
	w.key("traceEvents").open('[')
	for _, t := range r.Tests {
		if !ran(t.Verdict) {
			continue
		}
		w.item().open('{')
		w.key("dur").value(t.Elapsed.Microseconds())
		w.key("name").value(t.Name())
		w.key("ph").value("X")
		w.key("pid").value(t.Worker + 1)
		w.key("tid").value(1)
		w.key("ts").value(max(t.Start.Sub(first), 0).Microseconds())
		w.close('}')
	}
	w.close(']')
	w.close('}')
	return w.err
}
