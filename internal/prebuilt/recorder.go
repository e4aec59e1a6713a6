package prebuilt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A buildRecorder writes into the manifest what a run builds for one suite. Build-only always has one.
// A full run has one if the execution root has a manifest, which would otherwise go out of date.
type buildRecorder struct {
	suite *suite.Suite
	run   Run

	selected []string          // the paths of the suite's selected tests
	before   manifest.Snapshot // the execution root before the first test
	deleted  []string          // tests of earlier builds that the suite no longer has
	// outdated holds the tests whose files are from before a build that did not get to them. They stay pending.
	outdated    features.Set
	replaced    []string // tests whose files something else has changed since they were built
	builtBefore []string // the files of earlier builds

	sources *manifest.Sources
	inputs  sync.Map // by test, the hashes of its sources, taken before it was compiled

	filesAtEnd map[string]manifest.Snapshot // by test, its files at the moment that it ended
	built      *manifest.Manifest           // of this run alone
	commands   map[string][]string          // the build lines of each test that began them
	saved      *manifest.Manifest           // of the whole root, once the run has ended
}

func (t *Tracker) addRecorder(s *suite.Suite, run Run) error {
	existing, err := manifest.Read(s.ExecRoot)
	switch {
	case s.Machine.Mode == sycl.Full && existing == nil:
		return nil // a damaged manifest can stay, because run-only rejects it
	case errors.Is(err, manifest.ErrDamaged):
		t.builds.log.Warnf("the manifest in %s is damaged, so it is begun anew, without the tests of earlier builds",
			s.ExecRoot)
	case err != nil:
		return err
	}
	r := &buildRecorder{
		suite: s, run: run,
		outdated:   features.NewSet(),
		selected:   pathsOf(testsOf(s, run.Selected)),
		sources:    &manifest.Sources{Root: s.SourceRoot},
		filesAtEnd: map[string]manifest.Snapshot{},
		built:      manifest.New(s.Machine.Record()),
		commands:   map[string][]string{},
	}
	if existing != nil {
		r.deleted = deletedTests(existing, s.SourceRoot)
		r.builtBefore = existing.Files()
		for name, record := range existing.Tests {
			if record.Pending && record.Outcome != manifest.NotBuilt {
				r.outdated.Add(name)
			}
		}
	}
	r.before = r.tree().Scan(r.selected)
	t.recorders[s] = r
	if err := manifest.BeginBuild(s.ExecRoot, s.Machine.Record(), r.selected); err != nil {
		return fmt.Errorf("could not save the manifest: %w", err)
	}
	return nil
}

// readSources hashes a test's sources before they are compiled, so that an edit during the compile shows as a change.
func (r *buildRecorder) readSources(test *suite.Test, plans []*plan.Plan) {
	var commands []string
	for _, p := range plans {
		commands = append(commands, buildCommands(p)...)
	}
	if len(commands) > 0 {
		r.inputs.Store(test.Path, r.sources.InputsOf(test.Path, commands, test.WorkDir()))
	}
}

func deletedTests(m *manifest.Manifest, sourceRoot string) (names []string) {
	for name := range m.Tests {
		if _, err := os.Lstat(filepath.Join(sourceRoot, name)); errors.Is(err, fs.ErrNotExist) {
			names = append(names, name)
		}
	}
	return names
}

// tree returns the execution root without the files that this run writes for itself.
func (r *buildRecorder) tree() *manifest.Tree {
	tree := &manifest.Tree{ExecRoot: r.suite.ExecRoot, SourceRoot: r.suite.SourceRoot}
	ignore := func(info fs.FileInfo, err error) {
		if err == nil {
			tree.Foreign = append(tree.Foreign, info)
		}
	}
	ignore(os.Stdout.Stat())
	ignore(os.Stderr.Stat())
	for _, name := range r.run.OwnFiles {
		ignore(os.Stat(name))
	}
	return tree
}

func (r *buildRecorder) add(test *suite.Test, p *plan.Plan, result *runner.Result) {
	record := &manifest.Test{
		Build: r.built.Latest, Outcome: manifest.NotBuilt, Verdict: result.Verdict, MayCompile: p.RunLinesCompile,
		XFailTargets: p.TargetsLeftOutByXFail(),
	}
	if p.File != nil {
		record.Source = r.sources.Hash(test.Path)
	}
	commands := buildCommands(p)
	switch {
	case len(commands) > 0 && !result.Start.IsZero():
		record.Outcome, record.Reason = outcomeOf(p, result)
		if record.Outcome == manifest.Failed {
			record.Cause = cause.Of(result, "")
		}
		record.Targets = p.Targets
		record.FastBuild = result.FastBuild
		record.UsesAOTTarget = slices.ContainsFunc(commands, r.suite.Machine.UsesAOTTarget)
		record.EmbedsSourceRoot, record.EmbedsExecRoot = manifest.Embeds(commands, r.suite.SourceRoot, r.suite.ExecRoot)
		inputs, _ := r.inputs.Load(test.Path)
		record.Inputs = maps.Clone(inputs.(map[string]string))
		record.Source = record.Inputs[test.Path]
		delete(record.Inputs, test.Path)
		r.commands[test.Path] = append(r.commands[test.Path], commands...)
		r.filesAtEnd[test.Path] = (&manifest.Tree{ExecRoot: r.suite.ExecRoot}).ScanTemp(test.Path)
	case r.suite.Machine.Mode == sycl.Full || r.commands[test.Path] != nil:
		return // this result changed no built file, so the record that exists stays true
	case r.run.NoExecute && result.Verdict != runner.Unsupported:
		record.Reason = "build-only ran with --no-execute"
	default:
		if result.Verdict == runner.Skipped {
			r.outdated.Add(test.Path)
		}
		why := cmp.Or(result.Reason, "the run ended first")
		record.Reason = fmt.Sprintf("it was %s in build-only: %s", result.Verdict, why)
	}
	r.built.Tests[test.Path] = record
}

func buildCommands(p *plan.Plan) (commands []string) {
	for _, step := range p.Steps {
		if step.Phase == runner.PhaseBuild {
			commands = append(commands, step.Command)
		}
	}
	return commands
}

// outcomeOf tells how far the build lines of a test got, and why not further.
func outcomeOf(p *plan.Plan, result *runner.Result) (manifest.Outcome, string) {
	switch verdict := result.Verdict; {
	case verdict == runner.Pass || verdict == runner.FlakyPass || verdict == runner.XPass:
		return manifest.Built, ""
	case verdict == runner.Skipped:
		return manifest.Failed, "it was interrupted"
	case result.Failure == nil:
		return manifest.Failed, fmt.Sprintf("it was %s", verdict)
	case comesAfterBuild(p, result.Failure):
		return manifest.Built, ""
	}
	return manifest.Failed, fmt.Sprintf("it was %s at line %d", result.Verdict, result.Failure.Line)
}

// comesAfterBuild reports whether a failure is on a run line that no build line follows.
func comesAfterBuild(p *plan.Plan, failure *runner.Failure) bool {
	for _, step := range slices.Backward(p.Steps) {
		if step.Phase == runner.PhaseBuild {
			return false
		}
		if step.Line == failure.Line {
			return true
		}
	}
	return false
}

func (r *buildRecorder) save() (err error) {
	if len(r.commands) > 0 {
		if err := r.addFiles(); err != nil { // the tests stay marked as pending
			return fmt.Errorf("could not record the build in the manifest: %w", err)
		}
	}
	if r.suite.Machine.Mode == sycl.BuildOnly {
		r.addUnselected()
	}
	settled := slices.DeleteFunc(slices.Clone(r.selected), r.outdated.Has)
	if r.saved, err = manifest.EndBuild(r.suite.ExecRoot, r.built, settled, r.deleted); err != nil {
		return fmt.Errorf("could not save the manifest: %w", err)
	}
	return nil
}

// addFiles records what the builds wrote.
func (r *buildRecorder) addFiles() error {
	tree := r.tree()
	now := tree.Scan(r.selected)
	for test, atEnd := range r.filesAtEnd {
		if atEnd.ChangedIn(now) { // another run has built the test since, and the record is that run's to write
			delete(r.commands, test)
			r.replaced = append(r.replaced, test)
			r.built.Tests[test] = &manifest.Test{
				Build: r.built.Latest, Outcome: manifest.NotBuilt, Verdict: runner.Skipped,
				Reason: "something replaced its files before the build had ended",
			}
		}
	}
	r.built.AssignFiles(tree, r.before, now, r.commands)
	r.built.AddDigests(tree)
	// Where the execution root is among the sources, a generated header looks like one of them.
	for _, name := range slices.Concat(r.builtBefore, r.built.Files()) {
		if source, err := filepath.Rel(r.suite.SourceRoot, tree.Path(name)); err == nil && !manifest.InOutput(name) {
			for _, record := range r.built.Tests {
				delete(record.Inputs, filepath.ToSlash(source))
			}
		}
	}
	return cmp.Or(r.sources.Err(), tree.Err())
}

func (r *buildRecorder) addUnselected() {
	for _, test := range r.run.Found.Tests {
		if test.Suite == r.suite && r.built.Tests[test.Path] == nil {
			r.built.Tests[test.Path] = &manifest.Test{
				Build: r.built.Latest, Outcome: manifest.NotBuilt, Verdict: runner.Excluded,
				Reason: "a filter or a shard left it out of build-only",
			}
		}
	}
}
