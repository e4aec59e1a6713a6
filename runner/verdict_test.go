package runner

import "testing"

func TestApplyXFail(t *testing.T) {
	xfail := Plan{ExpectFailure: true}
	unexcused := Plan{ExpectFailure: true, Unexcused: true}
	for _, c := range []struct {
		name        string
		plan        Plan
		verdict     Verdict
		missingTool bool
		want        Verdict
	}{
		{name: "a pass without XFAIL", verdict: Pass, want: Pass},
		{name: "a failure without XFAIL", verdict: Fail, want: Fail},
		{name: "an expected failure", plan: xfail, verdict: Fail, want: XFail},
		{name: "an unexpected pass", plan: xfail, verdict: Pass, want: XPass},
		{name: "a pass on a retry, as in lit", plan: xfail, verdict: FlakyPass, want: FlakyPass},
		{name: "a timeout", plan: xfail, verdict: Timeout, want: Timeout},
		{name: "a script that could not run", plan: xfail, verdict: Unresolved, want: Unresolved},
		{name: "a stopped test", plan: xfail, verdict: Skipped, want: Skipped},
		{name: "a failure for lack of a tool", plan: xfail, verdict: Fail, missingTool: true, want: Fail},
		{name: "a pass in spite of a missing tool", plan: xfail, verdict: Pass, missingTool: true, want: XPass},
		{name: "a failure that the plan does not excuse", plan: unexcused, verdict: Fail, want: Fail},
		{name: "a pass of such a plan", plan: unexcused, verdict: Pass, want: XPass},
	} {
		got := applyXFail(&c.plan, attemptResult{verdict: c.verdict, missingTool: c.missingTool})
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
