package runner

// A Verdict is one of lit's result codes.
type Verdict string

// The verdicts, in the order of lit's summary.
const (
	Excluded    Verdict = "EXCLUDED"
	Skipped     Verdict = "SKIPPED"
	Unsupported Verdict = "UNSUPPORTED"
	Pass        Verdict = "PASS"
	FlakyPass   Verdict = "FLAKYPASS"
	XFail       Verdict = "XFAIL"
	Unresolved  Verdict = "UNRESOLVED"
	Timeout     Verdict = "TIMEOUT"
	Fail        Verdict = "FAIL"
	XPass       Verdict = "XPASS"
)

// IsFailure reports whether the verdict fails a run.
func (v Verdict) IsFailure() bool {
	return v == Unresolved || v == Timeout || v == Fail || v == XPass
}

// Executed reports whether the verdict comes from running the test's commands.
func (v Verdict) Executed() bool {
	return v == Pass || v == FlakyPass || v == XFail || v == Timeout || v == Fail || v == XPass
}

// commandsFailed reports whether the test's commands failed or could not run, expectedly or not.
func (v Verdict) commandsFailed() bool {
	return v == Unresolved || v == Timeout || v == Fail || v == XFail
}

// applyXFail returns the verdict of a test once its XFAIL mark, if it has one, is taken into account.
//
// A pass becomes XPASS, and a failure becomes XFAIL. A failure stays FAIL if it is not the test's own:
// the plan says so, the machine lacks a tool, or the shell refused a command.
// All other verdicts, such as TIMEOUT, stay as they are.
func applyXFail(plan *Plan, result attemptResult) Verdict {
	if !plan.ExpectFailure {
		return result.verdict
	}
	switch {
	case result.verdict == Pass:
		return XPass
	case result.verdict == Fail && !plan.Unexcused && !result.missingTool && !result.usageError:
		return XFail
	}
	return result.verdict
}
