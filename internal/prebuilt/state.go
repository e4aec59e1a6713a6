package prebuilt

import (
	"cmp"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/suite"
)

// StateOf compares the manifest's record of a test with the files that are here now. It returns nil if the suite
// is not in run-only, or has no manifest. It is safe for concurrent use once the suites are loaded.
func (b *Builds) StateOf(t *suite.Test) *plan.BuildState {
	earlier := b.earlier[t.Suite.ExecRoot]
	if earlier == nil {
		return nil
	}
	m := earlier.manifest
	record := m.Tests[t.Path]
	if record == nil {
		record = &manifest.Test{Outcome: manifest.NotBuilt, Reason: "no build-only run has seen this test"}
	}
	state := &plan.BuildState{}
	add := func(kind plan.BuildProblemKind, detail string) {
		state.Problems = append(state.Problems, plan.BuildProblem{Kind: kind, Detail: detail})
	}
	switch {
	case record.Pending:
		add(plan.NotBuilt, "the last run that was to build it did not get that far, or is still running")
		return state
	case record.Outcome == manifest.NotBuilt:
		add(plan.NotBuilt, record.Reason)
	case record.Outcome == manifest.Failed:
		add(plan.BuildFailed, record.Reason)
		state.Cause = record.Cause
	}
	state.XFailTargets = record.TargetsLeftOutByXFail()
	if len(state.XFailTargets) > 0 {
		state.AllTargets = m.Builds[record.Build].Targets
	}
	if changed := earlier.sources.Changed(t.Path, record); len(changed) > 0 {
		add(plan.SourceChanged, diag.ListSome(changed)+" is not the text that the build read")
	}
	if record.Outcome == manifest.NotBuilt {
		return state
	}
	state.Build = m.Builds[record.Build]
	state.Targets = record.Targets
	state.FastBuild = record.FastBuild
	state.UsesAOTTarget = record.UsesAOTTarget
	tree := &manifest.Tree{ExecRoot: t.Suite.ExecRoot}
	difference := m.Compare(tree, t.Path, earlier.users)
	state.Contested = difference.Contested
	state.Err = cmp.Or(earlier.sources.Err(), tree.Err())
	if len(difference.Missing) > 0 {
		add(plan.FilesMissing, "the build wrote "+diag.ListSome(difference.Missing))
	}
	if len(difference.Changed) > 0 {
		add(plan.FilesChanged, diag.ListSome(difference.Changed)+" is not what the build wrote")
	}
	if root := embeddedOldRoot(t.Suite, m, record); root != "" {
		add(plan.PathChanged, "its build lines embedded "+root)
	}
	return state
}

// embeddedOldRoot returns the root that a test's build lines put into its files, if the suite has moved since.
func embeddedOldRoot(s *suite.Suite, m *manifest.Manifest, record *manifest.Test) string {
	switch build := m.Builds[record.Build]; {
	case record.EmbedsExecRoot && build.ExecRoot != s.ExecRoot:
		return build.ExecRoot
	case record.EmbedsSourceRoot && build.SourceRoot != s.SourceRoot:
		return build.SourceRoot
	}
	return ""
}
