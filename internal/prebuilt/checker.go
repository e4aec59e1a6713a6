package prebuilt

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// A runChecker warns where a run-only run of one suite does not fit the manifest. Verdicts are the plan's business.
type runChecker struct {
	suite    *suite.Suite
	manifest *manifest.Manifest
	log      *diag.Log

	// passedUnbuilt lists the tests that passed without a successful build of their present source.
	passedUnbuilt []string
	// hiddenByXFail lists the XFAIL results of tests whose build is unusable, for a reason that XFAIL should not hide.
	hiddenByXFail []string
}

func (t *Tracker) addChecker(ctx context.Context, s *suite.Suite, run Run) error {
	builds, tests := t.builds, testsOf(s, run.Selected)
	if builds.archive != nil && len(tests) > 0 {
		if err := unpack(ctx, builds.archive, s, pathsOf(tests)); err != nil {
			return fmt.Errorf("%s: %w", builds.archives.In, err)
		}
	}
	c := &runChecker{suite: s, manifest: builds.manifests[s.ExecRoot], log: builds.log}
	c.warnOfOtherSettings(tests)
	c.warnOfMovedRoots(tests)
	if !s.Machine.HasCompiler() {
		c.warnOfCompiles(tests, run.Planner)
	}
	t.checkers[s] = c
	return nil
}

// warnOfOtherSettings compares this machine with each build that a selected test comes from.
func (c *runChecker) warnOfOtherSettings(tests []*suite.Test) {
	usesAOTTarget := map[string]bool{} // by build
	for _, test := range tests {
		if record := c.manifest.Tests[test.Path]; record != nil {
			usesAOTTarget[record.Build] = usesAOTTarget[record.Build] || record.UsesAOTTarget
		}
	}
	machine := c.suite.Machine
	for _, id := range slices.Sorted(maps.Keys(usesAOTTarget)) {
		build := c.manifest.Builds[id]
		c.warnOnce(describeFeatureChanges(machine.FeatureChanges(build)))
		aheadOfTime := usesAOTTarget[id] || build.Parameters["gpu_aot_target"] != ""
		for _, device := range machine.Devices {
			c.warnOnce(machine.MissingImage(device, build, build.Targets, aheadOfTime))
		}
	}
}

func describeFeatureChanges(lost, gained []string) string {
	if len(lost)+len(gained) == 0 {
		return ""
	}
	text := "features differ from the build's:"
	if len(lost) > 0 {
		text += " only the build had " + listSome(lost) + ";"
	}
	if len(gained) > 0 {
		text += " only this run has " + listSome(gained) + ";"
	}
	return text + " tests that depend on them may not have been built to match"
}

// warnOnce ignores an empty text.
func (c *runChecker) warnOnce(text string) {
	if text != "" && c.log.First(text) {
		c.log.Warnf("%s", text)
	}
}

func (c *runChecker) warnOfMovedRoots(tests []*suite.Test) {
	byRoot := map[string][]string{}
	for _, test := range tests {
		record := c.manifest.Tests[test.Path]
		if record == nil {
			continue
		}
		if root := embeddedOldRoot(c.suite, c.manifest, record); root != "" {
			byRoot[root] = append(byRoot[root], test.Path)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		c.log.Warnf("the build lines of %d test(s) embedded the old path %s, so they may work only there: %s",
			len(byRoot[root]), root, listSome(byRoot[root]))
	}
}

func (c *runChecker) warnOfCompiles(tests []*suite.Test, planner *plan.Planner) {
	needsCompiler := func(p *plan.Plan) bool { return p.RunLinesCompile && p.Verdict == runner.Fail }
	var names []string
	for _, test := range tests {
		if slices.ContainsFunc(planner.Plans(test), needsCompiler) {
			names = append(names, test.Path)
		}
	}
	c.warnOfTests("%d test(s) compile on a run line, and will fail without a compiler: %s", names)
}

func (c *runChecker) add(test *suite.Test, p *plan.Plan, result *runner.Result) {
	switch result.Verdict {
	case runner.Pass, runner.FlakyPass:
		if p.HasBuildProblem(plan.NotBuilt, plan.BuildFailed, plan.SourceChanged) {
			c.passedUnbuilt = append(c.passedUnbuilt, test.Path)
		}
	case runner.XFail:
		for _, problem := range p.BuildProblems {
			if problem.Kind != plan.BuildFailed { // which may be just what XFAIL expects
				c.hiddenByXFail = append(c.hiddenByXFail, fmt.Sprintf("%s (%s)", test.Path, problem.Kind))
				break
			}
		}
	}
}

func (c *runChecker) warnOfResults() {
	c.warnOfTests("XFAIL may hide that %d test(s) had no fitting build: %s", c.hiddenByXFail)
	c.warnOfTests("%d test(s) passed without a successful build of their present source: %s", c.passedUnbuilt)
}

// warnOfTests takes a format for the number of tests and their names. It says nothing if there are none.
func (c *runChecker) warnOfTests(format string, names []string) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > 0 {
		c.log.Warnf(format, len(names), listSome(names))
	}
}
