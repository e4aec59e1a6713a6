package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// A draft is a plan that is being made.
type draft struct {
	plan    *Plan
	planner *Planner
	test    *suite.Test
	outline bool // commands need not be expanded

	// The conditions of the configuration, followed by the test's own.
	requires, unsupported, xfail []directives.Condition
	// syntaxError is the first expanded line that the shell cannot parse.
	syntaxError *syntaxError
}

func (p *Planner) newDraft(t *suite.Test) *draft {
	return &draft{
		plan: &Plan{}, planner: p, test: t,
		requires:    slices.Clip(t.Dir.Requires),
		unsupported: slices.Clip(t.Dir.UnsupportedOn),
		xfail:       slices.Clip(t.Dir.XFail),
	}
}

// decide does what is the same for all formats, and leaves the rest to the test's format.
func (d *draft) decide(read Reader) (err error) {
	// In lit it is the format that looks at config.unsupported, and GoogleTest does not.
	if dir := d.test.Dir; dir.Unsupported && dir.Python == nil && shardOf(d.test) == nil {
		file := Relative(d.test.Suite.SourceRoot, dir.SwitchedOffBy)
		reason := "its folder's configuration sets config.unsupported (" + file + ")"
		d.setVerdict(runner.Unsupported, "Test is unsupported", reason)
		return nil
	}
	d.plan.Timeout = d.defaultTimeout()
	d.plan.Group = d.test.Group
	if err := d.applyRules(); err != nil {
		return err
	}
	if forced := d.planner.options.Timeout; forced != nil {
		d.plan.Timeout = seconds(*forced)
	}
	if d.plan.File, err = read(); err != nil {
		return err
	}
	d.addOwnConditions()
	return formatOf(d.test).decide(d)
}

// delegate leaves the test, and its XFAIL, to an executor.
func (d *draft) delegate(executor runner.Executor, step runner.Step) {
	d.plan.Interpreter = runner.Delegated
	d.plan.Executor = executor
	d.plan.Steps = []runner.Step{step}
	d.plan.ExpectFailure = false
}

// setVerdict decides the result without executing anything.
func (d *draft) setVerdict(verdict runner.Verdict, log, reason string) {
	d.plan.Verdict = verdict
	d.plan.Log = log
	d.plan.Reason = reason
	d.plan.Steps = nil
}

func (d *draft) setUnresolved(err error) {
	d.setVerdict(runner.Unresolved, err.Error(), err.Error())
	if proc.IsHostFault(err) {
		d.plan.Err = err
	}
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		d.plan.Log = syntax.log()
		d.plan.Failure = &runner.Failure{Line: syntax.step.Line, Phase: syntax.step.Phase}
	}
	if bad, ok := errors.AsType[*directives.Error](err); ok && bad.File == d.plan.Test.File && bad.Line > 0 {
		d.plan.Failure = &runner.Failure{Line: bad.Line}
	}
}

func (d *draft) setExcludedAsXFail() {
	d.setVerdict(runner.Excluded, "excluding XFAIL tests", "it is expected to fail, and --exclude-xfail is given")
}

// assumePass gives the verdict of --no-execute.
func (d *draft) assumePass() {
	if d.plan.ExpectFailure {
		d.setVerdict(runner.XPass, "", "")
	} else {
		d.setVerdict(runner.Pass, "", "")
	}
}

func seconds(n int) time.Duration { return time.Duration(min(n, 1<<32)) * time.Second }

func (d *draft) defaultTimeout() time.Duration {
	if configured := cmp.Or(d.test.Dir.Timeout, d.planner.inputs.ConfigTimeout); configured != nil {
		return seconds(*configured)
	}
	return seconds(d.test.Suite.DefaultTimeout())
}
