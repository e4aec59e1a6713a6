package report

import (
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/runner"
)

// ExitStatus returns the status that the run ends with.
func (r *Run) ExitStatus() int {
	status := max(r.LeastStatus, r.statusApartFromFailures())
	if r.HasFailures() && !r.IgnoreFail {
		status = max(status, 1)
	}
	return status
}

// CannotBeTested is the exit status with which `git bisect run` skips a commit.
const CannotBeTested = 125

// StatusForBisect is [Run.ExitStatus], but CannotBeTested unless the run shows the commit to be good or bad.
func (r *Run) StatusForBisect() int {
	status := r.ExitStatus()
	executed := slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.Verdict.Executed() && !t.assumed() })
	isUnfinished := r.count(isSkipped) > 0 && !r.HasFailures()
	if status < 128 && (status == 2 || !executed || isUnfinished) {
		return CannotBeTested
	}
	return status
}

// statusApartFromFailures returns the status that the run would have if none of its tests had failed.
func (r *Run) statusApartFromFailures() int {
	status := r.Stop.exitStatus()
	if len(r.Errors) > 0 || len(r.LostDevices()) > 0 {
		status = max(status, 2)
	}
	if r.count(isSkipped) > 0 || r.Strict && len(r.Findings()) > 0 {
		status = max(status, 1)
	}
	return status
}

func isSkipped(t *Test) bool { return t.Verdict == runner.Skipped }

func (r *Run) count(matches func(*Test) bool) (n int) {
	for _, t := range r.Tests {
		if matches(t) {
			n++
		}
	}
	return n
}

// HasFailures reports whether a test that is not in quarantine failed.
func (r *Run) HasFailures() bool {
	return slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.FailsRun() })
}

// Findings describes all that is an error with --strict, and a warning without it.
func (r *Run) Findings() []string {
	findings := slices.Clone(r.StrictFindings)
	if r.FailuresOnly { // they were worked out before the other results were dropped
		return findings
	}
	if r.nothingExecuted() {
		findings = append(findings, nothingExecuted)
	}
	if assumed := r.count((*Test).assumed); assumed > 0 {
		findings = append(findings, fmt.Sprintf("%d test(s) were not executed, because of --no-execute", assumed))
	}
	for _, t := range r.WithoutCases() {
		for _, leak := range t.Leaks {
			findings = append(findings, fmt.Sprintf("%s left a process running: %s", t.Name(), leak))
		}
	}
	return findings
}

const nothingExecuted = "no test was executed"

func (r *Run) nothingExecuted() bool {
	emptyShard := r.Shard != nil && r.Selected == 0
	if emptyShard || r.Stop.Kind != "" || len(r.Errors) > 0 {
		return false
	}
	return !slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.Verdict.Executed() })
}

// results counts the results of selected tests.
func (r *Run) results() int {
	return len(r.Replaced) + r.count(func(t *Test) bool { return !t.unselected() && !t.IsCase() })
}

// checkComplete records an error if a run that was read from a file has fewer results than it selected.
func (r *Run) checkComplete() {
	results := r.results()
	if !r.FailuresOnly && results < r.Selected {
		r.Errors = append(r.Errors, fmt.Sprintf("a test is missing: there are %d of %d results", results, r.Selected))
	}
}
