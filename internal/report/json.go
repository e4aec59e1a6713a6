package report

import (
	"io"
	"slices"

	"github.com/e2elit/e2elit/runner"
)

// litVersion is the release of lit whose report schemas these are.
var litVersion = []int{22, 1, 1}

// listed reports whether lit's JSON and ResultDB reports have a test.
func listed(t *Test) bool {
	return t.Verdict != runner.Excluded && t.CodeName() != string(runner.Skipped) && !t.ReplacedByCases
}

// ran reports whether lit's xunit and trace reports treat a test with this verdict as run.
func ran(v runner.Verdict) bool {
	return v != runner.Excluded && v != runner.Skipped && v != runner.Unsupported
}

func writeJSON(out io.Writer, r *Run) error {
	w := newJSONWriter(out)
	w.open('{')
	writeVersion(w)
	w.key("e2elit").open('{')
	w.key("run").value(factsOfRun(r))
	writeRecords(w.key("omitted"), slices.Concat(r.Tests, r.Replaced), false)
	w.close('}')
	w.key("elapsed").float(r.Elapsed.Seconds())
	writeRecords(w.key("tests"), r.Tests, true)
	w.close('}')
	return w.err
}

func writeVersion(w *jsonWriter) {
	w.key("__version__").open('[')
	for _, number := range litVersion {
		w.item().value(number)
	}
	w.close(']')
}

// writeRecords writes either the tests that lit lists or all the others.
func writeRecords(w *jsonWriter, tests []*Test, wantListed bool) {
	w.open('[')
	for _, t := range tests {
		if listed(t) != wantListed {
			continue
		}
		rec, err := recordOf(t)
		w.fail(err)
		for _, micro := range rec.Facts.MicroResults {
			writeMicroResult(w.item(), rec.Name, micro)
		}
		w.item().open('{')
		w.key("code").value(&rec.Code)
		w.key("e2elit").value(&rec.Facts)
		w.key("elapsed").float(rec.Elapsed)
		writeMetrics(w, rec.Facts.Metrics)
		w.key("name").value(&rec.Name)
		w.key("output").value(&rec.Output)
		w.close('}')
	}
	w.close(']')
}
