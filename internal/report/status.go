package report

import (
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/runner"
)

// ExitStatus returns the status that the run ends with.
func (r *Run) ExitStatus() int {
	status := r.Stop.exitStatus()
	if len(r.LostDevices()) > 0 {
		status = max(status, 2)
	}
	unfinished := slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.Verdict == runner.Skipped })
	if unfinished || r.HasFailures() && !r.IgnoreFail || r.Strict && len(r.Warnings()) > 0 {
		status = max(status, 1)
	}
	return status
}

// HasFailures reports whether a test that is not in quarantine failed.
func (r *Run) HasFailures() bool {
	return slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.FailsRun() })
}

// Warnings describes the findings that are errors with --strict, and warnings without it.
func (r *Run) Warnings() []string {
	warnings := slices.Clone(r.StrictFindings)
	if r.nothingExecuted() {
		warnings = append(warnings, "no test was executed")
	}
	for _, t := range r.Tests {
		for _, leak := range t.Leaks {
			warnings = append(warnings, fmt.Sprintf("%s left a process running: %s", t.Name(), leak))
		}
	}
	return warnings
}

func (r *Run) nothingExecuted() bool {
	emptyShard := r.Shard != nil && r.Selected == 0
	if emptyShard || r.FailuresOnly || r.Stop.Kind != "" {
		return false
	}
	return !slices.ContainsFunc(r.Tests, func(t *Test) bool { return t.Verdict.Executed() })
}
