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

// A runChecker finds where a run-only run of one suite does not fit the manifest. It changes no verdict.
// It also notes in the manifest which data files the tests change themselves.
type runChecker struct {
	suite    *suite.Suite
	manifest *manifest.Manifest
	users    map[string]int // of the manifest
	log      *diag.Log

	// These list tests, each with the kind of its problem.
	passedOnBadBuild     []string // passed, but perhaps not on a successful build of their present source
	xfailedOnBadBuild    []string // the same for XFAIL
	failedOnBadBuild     []string // the same for a failure, which quarantine or --ignore-fail may hide
	xfailedOnOtherTarget []string // XFAIL, and built for other devices or at another path

	// rewritten lists the data files of builds that the run lines of their own tests have changed.
	rewritten []string
}

func (t *Tracker) addChecker(ctx context.Context, s *suite.Suite, run Run) error {
	builds := t.builds
	tests := testsOf(s, run.Selected)
	if builds.archive != nil && len(tests) > 0 {
		if err := unpack(ctx, builds.archive, s, tests, run.Locks); err != nil {
			return fmt.Errorf("%s: %w", builds.archives.In, err)
		}
	}
	earlier := builds.earlier[s.ExecRoot]
	c := &runChecker{suite: s, manifest: earlier.manifest, users: earlier.users, log: builds.log}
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
		text += " only the build had " + diag.ListSome(lost) + ";"
	}
	if len(gained) > 0 {
		text += " only this run has " + diag.ListSome(gained) + ";"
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
			len(byRoot[root]), root, diag.ListSome(byRoot[root]))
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
	c.warnOnce(describeTests("%d test(s) compile on a run line, and will fail without a compiler: %s", names))
}

// badBuildKinds are the problems that leave it open which program a test has run.
var badBuildKinds = []plan.BuildProblemKind{
	plan.NotBuilt, plan.LeftOutByXFail, plan.BuildFailed, plan.SourceChanged, plan.FilesMissing, plan.FilesChanged,
}

func (c *runChecker) add(test *suite.Test, p *plan.Plan, result *runner.Result) {
	record := c.manifest.Tests[test.Path]
	if record != nil && result.Attempts > 0 && p.HasBuildLines && !p.HasBuildProblem(badBuildKinds...) {
		tree := &manifest.Tree{ExecRoot: c.suite.ExecRoot}
		if names := c.manifest.RewrittenData(tree, test.Path, c.users); tree.Err() == nil {
			c.rewritten = append(c.rewritten, names...)
		}
	}
	passed := result.Verdict == runner.Pass || result.Verdict == runner.FlakyPass
	xfailed := result.Verdict == runner.XFail
	for _, problem := range p.BuildProblems {
		entry := fmt.Sprintf("%s (%s)", test.Path, problem.Kind)
		isBad := slices.Contains(badBuildKinds, problem.Kind)
		switch {
		case passed && isBad:
			c.passedOnBadBuild = append(c.passedOnBadBuild, entry)
			if len(c.passedOnBadBuild) <= 3 { // no log is shown for a pass
				c.log.Notef("%s: %s", test.Path, problem)
			}
		case result.Verdict.IsFailure() && isBad && problem.Kind != plan.BuildFailed:
			c.failedOnBadBuild = append(c.failedOnBadBuild, entry)
		case xfailed && problem.Kind == plan.BuildFailed && record.Verdict == runner.XFail:
			continue // the build has failed as XFAIL expects
		case xfailed && problem.Kind == plan.LeftOutByXFail:
			continue
		case xfailed && isBad:
			c.xfailedOnBadBuild = append(c.xfailedOnBadBuild, entry)
		case xfailed:
			c.xfailedOnOtherTarget = append(c.xfailedOnOtherTarget, entry)
		default:
			continue
		}
		return
	}
}

// end returns the findings that fail a strict run.
func (c *runChecker) end() (findings []string) {
	if len(c.rewritten) > 0 {
		// Otherwise the next run would take what a test does to its own files for damage.
		if err := manifest.StopChecking(c.suite.ExecRoot, c.rewritten); err != nil {
			c.log.Warnf("could not note in the manifest that tests have changed their files: %v", err)
		}
	}
	c.warnOnce(describeTests("XFAIL may hide that %d test(s) were not built for this machine: %s",
		c.xfailedOnOtherTarget))
	findings = []string{
		describeTests("%d test(s) failed without an up-to-date build: %s", c.failedOnBadBuild),
		describeTests("XFAIL may hide that %d test(s) had no up-to-date, successful build: %s", c.xfailedOnBadBuild),
		describeTests("%d test(s) passed without a successful build of their present source: %s", c.passedOnBadBuild),
	}
	return slices.DeleteFunc(findings, func(text string) bool { return text == "" })
}

// describeTests takes a format for the number of tests and their names. It returns "" if there are none.
func describeTests(format string, names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(format, len(names), diag.ListSome(names))
}
