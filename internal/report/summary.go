package report

import (
	"fmt"
	"slices"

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
	byCode := map[string][]*Test{}
	for _, t := range r.Tests {
		if t.Verdict.IsFailure() && t.Quarantined {
			quarantined = append(quarantined, t)
		} else {
			byCode[t.CodeName()] = append(byCode[t.CodeName()], t)
		}
	}
	for _, category := range Categories {
		if tests := byCode[string(category.Verdict)]; len(tests) > 0 {
			groups = append(groups, Group{category, tests})
		}
	}
	for _, own := range r.OwnCodes() {
		if tests := byCode[own.Name]; len(tests) > 0 {
			groups = append(groups, Group{Category{own.CountsAs, own.Label}, tests})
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
	var problems []string
	for _, text := range r.Errors {
		problems = append(problems, "Error: "+text)
	}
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
	if skipped := r.count(isSkipped); skipped > 0 && len(problems) == 0 {
		problems = append(problems, fmt.Sprintf("Cut short: %d test(s) were skipped", skipped))
	}
	findings := r.Findings()
	label := "Warning: "
	if r.Strict {
		label = "Error (--strict): "
	}
	problems = append(problems, firstFew(label, findings)...)
	return append(problems, firstFew("Warning: ", without(r.Warnings, findings))...)
}

// firstFew puts a label before each of the first texts, and counts the rest.
func firstFew(label string, texts []string) (lines []string) {
	const most = 10
	for _, text := range texts[:min(most, len(texts))] {
		lines = append(lines, label+text)
	}
	if len(texts) > most {
		lines = append(lines, fmt.Sprintf("%s%d more like these", label, len(texts)-most))
	}
	return lines
}

// without returns the items of list that are not in other.
func without[T comparable](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(other, item) })
}
