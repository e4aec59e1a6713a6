package testrun

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A stage is a SYCL suite's part in a split run: it writes the manifest, or reads it.
type stage interface {
	// planned is called on a worker before a test starts, and may amend its plan.
	planned(test *suite.Test, p *plan.Plan)
	finished(test *suite.Test, result *runner.Result)
	end() error
}

// openStages is called once the tests are selected.
func (r *run) openStages(ctx context.Context) (err error) {
	if err := r.checkArchivedSuite(); err != nil {
		return err
	}
	r.stages = map[*suite.Suite]stage{}
	for _, s := range r.found.Suites {
		switch {
		case s.Machine == nil:
		case s.Machine.Mode != sycl.RunOnly:
			err = r.openBuildStage(s)
		case r.workspace.Manifests[s.ExecRoot] != nil:
			err = r.openRunStage(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	r.markBuildShard()
	return nil
}

// markBuildShard keeps a build's report from standing in for a shard that never ran.
func (r *run) markBuildShard() {
	if r.selected != nil && r.selected.Shard != nil {
		r.selected.Shard.BuildOnly = slices.ContainsFunc(r.machines(), func(m *sycl.Machine) bool { return m.Mode == sycl.BuildOnly })
	}
}

// stageOf returns nil for a test that has nothing to do with a manifest.
func (r *run) stageOf(test *suite.Test) stage {
	if test.Dir.Format.Kind != config.SYCLFormat {
		return nil
	}
	return r.stages[test.Suite]
}

func (r *run) endStages() (err error) {
	for _, s := range r.stages {
		err = errors.Join(err, s.end())
	}
	return err
}

// chosenIn returns a suite's selected tests, sorted by path.
func (r *run) chosenIn(s *suite.Suite) (tests []*suite.Test) {
	if r.selected == nil {
		return nil
	}
	for _, item := range r.selected.Chosen {
		if item.Test.Suite == s {
			tests = append(tests, item.Test)
		}
	}
	slices.SortFunc(tests, func(a, b *suite.Test) int { return strings.Compare(a.Path, b.Path) })
	return tests
}

func pathsOf(tests []*suite.Test) []string {
	paths := make([]string, len(tests))
	for i, test := range tests {
		paths[i] = test.Path
	}
	return paths
}

// someOf lists the first few names.
func someOf(names []string) string {
	const shown = 10
	if len(names) > shown {
		return strings.Join(names[:shown], ", ") + " and " + strconv.Itoa(len(names)-shown) + " more"
	}
	return strings.Join(names, ", ")
}
