package testrun

import (
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// describe adds to a result what the runner does not know. The plan is nil if the test was never planned.
func (r *recorder) describe(t *report.Test, test *suite.Test, p *plan.Plan) {
	unbuilt := ""
	if p != nil {
		for _, problem := range p.BuildProblems {
			t.BuildProblems = append(t.BuildProblems, problem.String())
		}
		unbuilt = string(p.MissingBuild())
		noteXFails(t, test, p)
	}
	if t.Quarantined {
		t.QuarantinedBy = r.quarantine.entriesFor(plan.Aliases(test, t.Test))
	}
	if !t.Verdict.IsFailure() {
		return
	}
	t.Rerun = r.rerunCommand(test, t.Test.Variant)
	t.Cause = cause.Of(&t.Result, unbuilt)
	if t.Cause.Kind == cause.NotBuilt && p != nil && p.BuildCause != nil {
		t.Cause = p.BuildCause
	}
	if t.Cause.Phase == runner.PhaseBuild && !r.record.BuildOnly { // where the candidates are targets
		for i, d := range t.Devices {
			if d.Verdict.IsFailure() {
				t.Devices[i].Verdict = runner.Skipped
				t.Devices[i].Reason = "the test's build is at fault, so this device has no result"
			}
		}
	}
}

// describeCase returns the result of one of a GoogleTest shard's cases.
func (r *recorder) describeCase(result runner.Result, shard *report.Test) *report.Test {
	t := &report.Test{Result: result, Order: shard.Order}
	if t.Quarantined {
		t.QuarantinedBy = r.quarantine.entriesFor([]runner.Test{t.Test, shard.Test})
	}
	if t.Verdict.IsFailure() {
		t.Rerun = "env " + words.JoinForUser([]string{"GTEST_FILTER=" + t.CaseName}) + " " + shard.Rerun
		t.Cause = cause.Of(&t.Result, "")
	}
	return t
}

// noteXFails records the XFAIL entries that held, and names them in the log of a test that passed all the same.
func noteXFails(t *report.Test, test *suite.Test, p *plan.Plan) {
	for _, held := range p.HeldXFails() {
		c := held.Condition
		xfail := report.XFail{
			Condition: c.Text, File: plan.Relative(test.Suite.SourceRoot, c.File), Line: c.Line, LeftOut: held.LeftOut,
		}
		if t.Verdict == runner.XPass {
			if c.File == t.Test.File {
				data, _ := directives.ReadTest(c.File) // a file that has gone since has no tracker
				xfail.Tracker = directives.XFailTracker(data, c.Line)
			}
			t.Log += "The test passed in spite of " + xfail.String() + "\n"
		}
		t.XFails = append(t.XFails, xfail)
	}
}

func (r *recorder) rerunCommand(test *suite.Test, variant string) string {
	command := append(slices.Clone(r.options.Rerun), "-v")
	if variant != "" {
		command = append(command, "--filter", pyregex.Escape("["+variant+"]"))
	}
	inSuite := test.Path
	if test.Made != nil {
		inSuite = test.Made.From
		if !plan.IsShard(test) { // whose name depends on the machine
			command = append(command, "--filter", pyregex.Escape(test.Path)+"$")
		}
	}
	return words.JoinForUser(append(command, filepath.Join(test.Suite.Home, filepath.FromSlash(inSuite))))
}
