package htmlreport

import (
	"fmt"
	"io"
	"regexp"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
)

// Format is the HTML report of one run.
var Format = report.Format{Name: "HTML", Render: writeRun, Start: regexp.MustCompile(`<title>e2elit report<`)}

func writeRun(out io.Writer, r *report.Run) error {
	head := &pageHead{Status: "Passed", Colour: "good", Start: r.Start, Facts: runFacts(r), Problems: r.Problems()}
	if status := r.ExitStatus(); status != 0 {
		head.Status, head.Colour = fmt.Sprint("Failed, exit status ", status), "bad"
	} else if r.HasFailures() {
		head.Status, head.Colour = "Failures ignored", "warn"
	}
	for _, group := range report.GroupByCause(r.Tests) {
		c := pageCause{Key: group.Cause.Key(), Signature: group.Cause.Signature, Phase: group.Cause.Phase}
		c.Quarantined = group.IsQuarantined()
		if devices := group.Devices(); len(devices) > 0 {
			c.Where = "on " + diag.ListSome(devices)
		}
		head.Causes = append(head.Causes, c)
	}
	head.addSetup("What ran the tests", factLines(r.Facts()))
	head.addSetup("Warnings", r.Warnings)
	return writePage(out, head, []column{{tests: r.Tests, start: r.Start, choosesDevices: !r.BuildOnly}})
}

func runFacts(r *report.Run) []string {
	facts := []string{r.Elapsed.Round(100 * time.Millisecond).String()}
	if r.Workers > 0 {
		facts = append(facts, report.Count(r.Workers, "worker"))
	}
	if r.Shard != nil {
		facts = append(facts, fmt.Sprintf("shard %d of %d", r.Shard.Index, r.Shard.Count))
	}
	if r.FailuresOnly {
		facts = append(facts, "failures only")
	}
	for _, counter := range r.Counters {
		facts = append(facts, counter.String())
	}
	return facts
}
