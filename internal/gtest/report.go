package gtest

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/e2elit/e2elit/runner"
)

// outputVariable, followed by a path, asks for a report.
const outputVariable = "GTEST_OUTPUT=json:"

// A report is the JSON file that a program writes after its last case.
type report struct {
	Seed   int `json:"random_seed"`
	Suites []struct {
		Name  string         `json:"name"`
		Cases []reportedCase `json:"testsuite"`
	} `json:"testsuites"`
}

type reportedCase struct {
	Name     string `json:"name"`
	Result   string `json:"result"`
	Time     string `json:"time"`
	Failures []struct {
		Message string `json:"failure"`
	} `json:"failures"`
}

// readReport returns nil if the file is missing, or is no whole report.
func readReport(path string) *report {
	data, err := os.ReadFile(path)
	var r report
	if err != nil || json.Unmarshal(data, &r) != nil || r.Suites == nil {
		return nil
	}
	return &r
}

// results leaves out the disabled cases. GoogleTest reports a failure outside any case as a case without a name.
func (r *report) results(start time.Time) (results []*caseResult) {
	for _, suite := range r.Suites {
		for _, c := range suite.Cases {
			if c.Result == "SUPPRESSED" {
				continue
			}
			result := &caseResult{Case: Case{suite.Name, c.Name}, start: start}
			result.verdict, result.message = c.verdict()
			result.elapsed, _ = time.ParseDuration(c.Time) // a case without a time counts for none
			start = start.Add(result.elapsed)
			results = append(results, result)
		}
	}
	return results
}

func (c *reportedCase) verdict() (_ runner.Verdict, message string) {
	switch {
	case c.Result == "SKIPPED" && len(c.Failures) == 0:
		return runner.Skipped, ""
	case len(c.Failures) > 0:
		var text strings.Builder
		for _, failure := range c.Failures {
			text.WriteString(failure.Message + "\n")
		}
		return runner.Fail, text.String()
	case c.Result == "COMPLETED":
		return runner.Pass, ""
	}
	return runner.Unresolved, "unresolved test result\n"
}
