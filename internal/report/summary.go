package report

import (
	"fmt"

	"github.com/e2elit/e2elit/runner"
)

// A Category is a verdict with its label in lit's summary.
type Category struct {
	Verdict runner.Verdict
	Label   string
}

// Categories lists every verdict, in the order of lit's summary.
var Categories = []Category{
	{runner.Excluded, "Excluded"},
	{runner.Skipped, "Skipped"},
	{runner.Unsupported, "Unsupported"},
	{runner.Pass, "Passed"},
	{runner.FlakyPass, "Passed With Retry"},
	{runner.XFail, "Expectedly Failed"},
	{runner.Unresolved, "Unresolved"},
	{runner.Timeout, "Timed Out"},
	{runner.Fail, "Failed"},
	{runner.XPass, "Unexpectedly Passed"},
}

// A Group is the tests that a summary counts on one line.
type Group struct {
	Category
	Tests []*Test
}

// Groups sorts the tests into the categories that are not empty.
// Failures in quarantine belong to none, and are returned separately.
func (r *Run) Groups() (groups []Group, quarantined []*Test) {
	byVerdict := map[runner.Verdict][]*Test{}
	for _, t := range r.Tests {
		if t.Verdict.IsFailure() && t.Quarantined {
			quarantined = append(quarantined, t)
		} else {
			byVerdict[t.Verdict] = append(byVerdict[t.Verdict], t)
		}
	}
	for _, category := range Categories {
		if tests := byVerdict[category.Verdict]; len(tests) > 0 {
			groups = append(groups, Group{category, tests})
		}
	}
	return groups, quarantined
}

// String returns the counter's line in a summary.
func (c Counter) String() string {
	line, separator := c.Title, ": "
	for _, part := range c.Parts {
		line += fmt.Sprintf("%s%d %s", separator, part.Count, part.Name)
		separator = ", "
	}
	return line
}

// Problems describes what went wrong apart from failing tests, for the top of a page.
func (r *Run) Problems() []string {
	const maxWarnings = 10
	var problems []string
	if r.Stop.Kind != "" {
		problems = append(problems, "Cut short: "+r.Stop.String())
	}
	for _, change := range r.LostDevices() {
		problem := fmt.Sprintf("Lost device %s: %s", change.Device, change.Cause)
		if change.Suspect != "" {
			problem += "; first suspect: " + change.Suspect
		}
		problems = append(problems, problem)
	}
	warnings := r.Warnings()
	if more := len(warnings) - maxWarnings; more > 0 {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("%d more like these", more))
	}
	for _, warning := range warnings {
		problems = append(problems, "Warning: "+warning)
	}
	return problems
}
