package testrun

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A runStage holds a run-only run against the manifest.
type runStage struct {
	*run
	suite   *suite.Suite
	machine *sycl.Machine
	built   *manifest.Manifest

	doubtful     sync.Map // the runner.Test of each plan whose files are not those of a good build of its source
	hampered     sync.Map // by runner.Test, a cause of failure that no XFAIL means
	passedAnyway []string
	excused      []string
}

func (r *run) openRunStage(ctx context.Context, s *suite.Suite) error {
	tests := r.chosenIn(s)
	if r.archive != nil && len(tests) > 0 {
		if err := r.unpack(ctx, s, pathsOf(tests)); err != nil {
			return err
		}
	}
	stage := &runStage{run: r, suite: s, machine: s.Machine, built: r.workspace.Manifests[s.ExecRoot]}
	stage.warnOfBuilds(tests)
	stage.warnOfMovedRoots(tests)
	if !s.Machine.HasCompiler() {
		stage.warnOfCompiles(tests)
	}
	r.stages[s] = stage
	return nil
}

// warnOfBuilds compares this machine with each build that a selected test comes from.
func (s *runStage) warnOfBuilds(tests []*suite.Test) {
	usesAOTTarget := map[string]bool{} // by build
	for _, test := range tests {
		if record := s.built.Tests[test.Path]; record != nil {
			usesAOTTarget[record.Build] = usesAOTTarget[record.Build] || record.UsesAOTTarget
		}
	}
	for _, id := range slices.Sorted(maps.Keys(usesAOTTarget)) {
		build := s.built.Builds[id]
		if lost, gained := s.machine.FeatureChanges(build); len(lost)+len(gained) > 0 {
			s.warnOnce("features differ from the build's:" + labelled(" only the build had ", lost, ";") + labelled(" only this run has ", gained, ";") +
				" tests that depend on them may not have been built to match")
		}
		for _, d := range s.machine.Devices {
			if why := s.machine.MissingImage(d, build, build.Targets, usesAOTTarget[id] || build.Parameters["gpu_aot_target"] != ""); why != "" {
				s.warnOnce(why)
			}
		}
	}
}

func labelled(label string, names []string, end string) string {
	if len(names) == 0 {
		return ""
	}
	return label + someOf(names) + end
}

func (s *runStage) warnOnce(text string) {
	if s.log.First(text) {
		s.log.Warnf("%s", text)
	}
}

// movedRoot returns the old path that a test's build lines embedded, if it no longer holds.
func (s *runStage) movedRoot(record *manifest.Test) string {
	switch build := s.built.Builds[record.Build]; {
	case record.EmbedsExecRoot && build.ExecRoot != s.suite.ExecRoot:
		return build.ExecRoot
	case record.EmbedsSourceRoot && build.SourceRoot != s.suite.SourceRoot:
		return build.SourceRoot
	}
	return ""
}

func (s *runStage) warnOfMovedRoots(tests []*suite.Test) {
	byRoot := map[string][]string{}
	for _, test := range tests {
		if record := s.built.Tests[test.Path]; record != nil && s.movedRoot(record) != "" {
			byRoot[s.movedRoot(record)] = append(byRoot[s.movedRoot(record)], test.Path)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		s.log.Warnf("the build lines of %d test(s) embedded the old path %s, so they may work only there: %s", len(byRoot[root]), root, someOf(byRoot[root]))
	}
}

// warnOfCompiles plans ahead only the few tests that the build found suspect.
func (s *runStage) warnOfCompiles(tests []*suite.Test) {
	var compiling []string
	for _, test := range tests {
		if record := s.built.Tests[test.Path]; record != nil && record.MayCompile &&
			slices.ContainsFunc(s.planner.Plans(test), func(p *plan.Plan) bool { return compilingLine(p) > 0 }) {
			compiling = append(compiling, test.Path)
		}
	}
	if len(compiling) > 0 {
		s.log.Warnf("%d test(s) compile on a run line, and will fail without a compiler: %s", len(compiling), someOf(compiling))
	}
}

// compilingLine returns the first line that calls the missing compiler, or 0.
func compilingLine(p *plan.Plan) int {
	for _, step := range p.Steps {
		if strings.Contains(step.Command, sycl.NoCompiler) {
			return step.Line
		}
	}
	return 0
}

func (s *runStage) planned(test *suite.Test, p *plan.Plan) {
	if p.Verdict != "" {
		return
	}
	if line := compilingLine(p); line > 0 {
		p.Verdict, p.Steps = runner.Fail, nil
		p.Log = fmt.Sprintf("no compiler: line %d compiles on a run line. Give --param dpcpp_compiler=PATH, or leave this test out with --filter-out\n", line)
		return
	}
	if len(p.Lines(runner.PhaseBuild)) == 0 {
		return
	}
	record := s.built.Tests[test.Path]
	if record == nil {
		record = &manifest.Test{Outcome: manifest.NotBuilt, Reason: "no build-only run has seen this test"}
	}
	causes := s.buildCauses(test, record)
	if len(causes) > 0 {
		s.doubtful.Store(p.Test, true)
	}
	if p.Unexcused = record.Outcome == manifest.NotBuilt; !p.Unexcused {
		causes = append(causes, s.machineCauses(p, record)...)
	} else if p.ExpectFailure {
		causes = append(causes, "XFAIL does not apply, because the test's build lines were never run")
	}
	// A failed build may be just what XFAIL expects.
	if i := slices.IndexFunc(causes, func(cause string) bool { return !strings.HasPrefix(cause, buildFailed) }); i >= 0 {
		kind, _, _ := strings.Cut(causes[i], ":")
		s.hampered.Store(p.Test, kind)
	}
	p.FailureHint = strings.Join(causes, "\n")
}

const buildFailed = "build failed: "

// buildCauses says why a test's files are not those of a good build of its source.
func (s *runStage) buildCauses(test *suite.Test, record *manifest.Test) (causes []string) {
	switch record.Outcome {
	case manifest.NotBuilt:
		causes = append(causes, "not built: "+record.Reason)
	case manifest.Failed:
		causes = append(causes, buildFailed+record.Reason)
	}
	if hash, err := manifest.HashSource(test.Source()); err == nil && record.Source != "" && hash != record.Source {
		causes = append(causes, "source changed: "+test.Path+" is not the text that the build read")
	}
	return causes
}

// machineCauses says why what was built may not work here.
func (s *runStage) machineCauses(p *plan.Plan, record *manifest.Test) (causes []string) {
	tree := manifest.Tree{ExecRoot: s.suite.ExecRoot}
	missing := slices.DeleteFunc(slices.Clone(record.Files), func(name string) bool { return !tree.Lacks(name) })
	if len(missing) > 0 {
		causes = append(causes, "files missing: the build wrote "+someOf(missing))
	}
	for _, c := range p.Chosen() {
		if why := s.machine.MissingImage(c.Device, s.built.Builds[record.Build], record.Targets, record.UsesAOTTarget); why != "" {
			causes = append(causes, "built for other targets: "+why)
		}
	}
	if root := s.movedRoot(record); root != "" {
		causes = append(causes, "built at another path: its build lines embedded "+root)
	}
	return causes
}

func (s *runStage) finished(test *suite.Test, result *runner.Result) {
	if _, doubtful := s.doubtful.LoadAndDelete(result.Test); doubtful && (result.Verdict == runner.Pass || result.Verdict == runner.FlakyPass) {
		s.passedAnyway = append(s.passedAnyway, test.Path)
	}
	if cause, hampered := s.hampered.LoadAndDelete(result.Test); hampered && result.Verdict == runner.XFail {
		s.excused = append(s.excused, fmt.Sprintf("%s (%s)", test.Path, cause))
	}
}

func (s *runStage) end() error {
	slices.Sort(s.excused)
	if names := slices.Compact(s.excused); len(names) > 0 {
		s.log.Warnf("XFAIL may hide that %d test(s) had no fitting build: %s", len(names), someOf(names))
	}
	slices.Sort(s.passedAnyway)
	if names := slices.Compact(s.passedAnyway); len(names) > 0 {
		s.log.Warnf("%d test(s) passed without a successful build of their present source: %s", len(names), someOf(names))
	}
	return nil
}
