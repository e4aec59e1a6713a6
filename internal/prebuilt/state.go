package prebuilt

import (
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/suite"
)

// StateOf compares the manifest's record of a test with the files that are here now. It returns nil if the suite
// is not in run-only, or has no manifest. It is safe for concurrent use once the suites are loaded.
func (b *Builds) StateOf(t *suite.Test) *plan.BuildState {
	m := b.manifests[t.Suite.ExecRoot]
	if m == nil {
		return nil
	}
	record := m.Tests[t.Path]
	if record == nil {
		record = &manifest.Test{Outcome: manifest.NotBuilt, Reason: "no build-only run has seen this test"}
	}
	state := &plan.BuildState{}
	add := func(kind plan.BuildProblemKind, detail string) {
		state.Problems = append(state.Problems, plan.BuildProblem{Kind: kind, Detail: detail})
	}
	switch record.Outcome {
	case manifest.NotBuilt:
		add(plan.NotBuilt, record.Reason)
	case manifest.Failed:
		add(plan.BuildFailed, record.Reason)
	}
	if hash, err := manifest.HashSource(t.Source()); err == nil && record.Source != "" && hash != record.Source {
		add(plan.SourceChanged, t.Path+" is not the text that the build read")
	}
	if record.Outcome == manifest.NotBuilt {
		return state
	}
	state.Build = m.Builds[record.Build]
	state.Targets = record.Targets
	state.UsesAOTTarget = record.UsesAOTTarget
	if missing := missingFiles(t.Suite, record); len(missing) > 0 {
		add(plan.FilesMissing, "the build wrote "+listSome(missing))
	}
	if root := embeddedOldRoot(t.Suite, m, record); root != "" {
		add(plan.PathChanged, "its build lines embedded "+root)
	}
	return state
}

func missingFiles(s *suite.Suite, record *manifest.Test) (missing []string) {
	tree := manifest.Tree{ExecRoot: s.ExecRoot}
	for _, name := range record.Files {
		if tree.Lacks(name) {
			missing = append(missing, name)
		}
	}
	return missing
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
