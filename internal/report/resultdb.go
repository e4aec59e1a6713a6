package report

import (
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"github.com/e2elit/e2elit/runner"
)

var resultDBStatus = map[runner.Verdict]string{
	runner.Pass: "PASS", runner.FlakyPass: "PASS", runner.XPass: "PASS",
	runner.Fail: "FAIL", runner.XFail: "FAIL",
	runner.Unsupported: "SKIP",
	runner.Unresolved:  "ABORT", runner.Timeout: "ABORT",
}

func writeResultDB(out io.Writer, r *Run) error {
	w := newJSONWriter(out)
	w.open('{')
	writeVersion(w)
	w.key("elapsed").float(r.Elapsed.Seconds())
	w.key("tests").open('[')
	for _, t := range r.Tests {
		if !listed(t) {
			continue
		}
		writeResultDBEntry(w.item(), t)
		for _, micro := range extrasOf(&t.Result).MicroResults {
			writeResultDBEntry(w.item(), microResultAsTest(t, micro))
		}
	}
	w.close(']')
	w.close('}')
	return w.err
}

// microResultAsTest has the name that lit gives it in this report.
func microResultAsTest(parent *Test, micro microResult) *Test {
	result := runner.Result{Test: parent.Test, Log: micro.Log, Start: parent.Start, Elapsed: parent.Elapsed}
	result.Test.Path += ":" + micro.Name + "microres"
	if micro.Seconds != nil && *micro.Seconds > 0 {
		result.Elapsed = duration(*micro.Seconds)
	}
	result.Verdict, _ = VerdictOf(runner.Code{Name: micro.Code}, micro.Failed)
	return &Test{Result: result}
}

func writeResultDBEntry(w *jsonWriter, t *Test) {
	const artifact = "artifact-content-in-request"
	log, err := t.Output()
	w.fail(err)
	log = strings.ToValidUTF8(log, "\uFFFD")
	w.open('{')
	w.key("artifacts").open('{')
	w.key(artifact).open('{')
	w.key("contents").value(base64.StdEncoding.EncodeToString([]byte(log)))
	w.close('}')
	w.close('}')
	w.key("duration").value(fmt.Sprintf("%.9fs", t.Elapsed.Seconds()))
	w.key("expected").value(!t.Verdict.IsFailure())
	w.key("start_time").value(t.Start.UTC().Format("2006-01-02T15:04:05.000000Z"))
	w.key("status").value(resultDBStatus[t.Verdict])
	w.key("summary_html").value(`<p><text-artifact artifact-id="` + artifact + `"></p>`)
	w.key("testId").value(t.Name())
	w.close('}')
}
