package htmlreport

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/triage"
	"github.com/e2elit/e2elit/runner"
)

// Logs are cut so that a browser can still open the page of a run in which everything failed.
const (
	maxLogBytes      = 512 << 10
	maxTotalLogBytes = 32 << 20
)

// A pageHead is all of the page's data but the tests.
type pageHead struct {
	Status   string    `json:"status"`
	Colour   string    `json:"colour"` // the CSS class of Status
	Start    time.Time `json:"start,omitzero"`
	Facts    []string  `json:"facts,omitempty"`
	Problems []string  `json:"problems,omitempty"`

	Verdicts   []pageVerdict    `json:"verdicts"`
	BySeverity []runner.Verdict `json:"bySeverity"`
	Causes     []pageCause      `json:"causes,omitempty"`
	// Setup is shown in a view of its own, and so are the findings of a fleet.
	Setup    []triage.Section `json:"setup,omitempty"`
	Findings []triage.Section `json:"findings,omitempty"`
	Fleet    *pageFleet       `json:"fleet,omitempty"`
}

type pageVerdict struct {
	Code    runner.Verdict `json:"code"`
	Label   string         `json:"label"`
	Failure bool           `json:"failure"`
	Like    runner.Verdict `json:"like,omitempty"` // the verdict that a format's own code counts as
}

type pageCause struct {
	Key         string       `json:"key"`
	Signature   string       `json:"signature"`
	Phase       runner.Phase `json:"phase"`
	Quarantined bool         `json:"quarantined,omitempty"`
	Where       string       `json:"where,omitempty"`
}

// writeData streams the page's data. The encoder escapes "<", so no text can end the element that holds it.
func writeData(w io.Writer, head *pageHead, columns []column) error {
	var all []*report.Test
	for _, c := range columns {
		all = append(all, c.tests...)
	}
	head.addVerdicts((&report.Run{Tests: all}).OwnCodes())
	logs := len(slices.DeleteFunc(all, func(t *report.Test) bool { return !showsLog(t) }))
	logLimit := min(maxLogBytes, maxTotalLogBytes/max(logs, 1))

	encoder := json.NewEncoder(w)
	fmt.Fprint(w, `{"head":`)
	if err := encoder.Encode(head); err != nil {
		return err
	}
	fmt.Fprint(w, `,"tests":[`)
	separator := ""
	for _, c := range columns {
		for _, t := range c.tests {
			test, err := c.describe(t, logLimit)
			if err != nil {
				return err
			}
			fmt.Fprint(w, separator)
			if err := encoder.Encode(test); err != nil {
				return err
			}
			separator = ","
		}
	}
	fmt.Fprint(w, "]}")
	return nil
}

func (h *pageHead) addVerdicts(ownCodes []report.OwnCode) {
	h.BySeverity = report.BySeverity
	for _, category := range report.Categories {
		verdict := pageVerdict{Code: category.Verdict, Label: category.Label, Failure: category.Verdict.IsFailure()}
		h.Verdicts = append(h.Verdicts, verdict)
	}
	for _, own := range ownCodes {
		code := runner.Verdict(own.Name)
		h.Verdicts = append(h.Verdicts, pageVerdict{code, own.Label, own.CountsAs.IsFailure(), own.CountsAs})
		after := slices.Index(h.BySeverity, own.CountsAs) + 1
		h.BySeverity = slices.Insert(slices.Clip(h.BySeverity), after, code)
	}
}

// addSetup adds a section with one item for each line, unless there is none.
func (h *pageHead) addSetup(title string, lines []string) {
	section := triage.Section{Title: title}
	for _, line := range lines {
		section.Items = append(section.Items, triage.Item{Headline: line})
	}
	if len(lines) > 0 {
		h.Setup = append(h.Setup, section)
	}
}

func factLines(facts []report.Fact) (lines []string) {
	for _, fact := range facts {
		lines = append(lines, fact.Name+": "+fact.Value)
	}
	return lines
}
