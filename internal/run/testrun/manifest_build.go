package testrun

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A buildStage records what a run builds: always in build-only, and in a full run if the root has a manifest to keep true.
type buildStage struct {
	*run
	suite  *suite.Suite
	paths  []string // of the selected tests
	before manifest.Snapshot
	gone   []string // tests of earlier builds that the suite no longer has

	mu       sync.Mutex
	built    *manifest.Manifest // of this run alone
	drafts   map[runner.Test]buildDraft
	commands map[string][]string // of each test whose build lines were begun
}

// A buildDraft is what is kept of a plan until its result comes.
type buildDraft struct {
	record   *manifest.Test
	commands []string
	// linesAfter holds the run lines that no build line follows.
	linesAfter []int
}

func (r *run) openBuildStage(s *suite.Suite) error {
	existing, err := manifest.Read(s.ExecRoot)
	switch full := s.Machine.Mode == sycl.Full; {
	case full && existing == nil:
		return nil // run-only refuses one that cannot be read, so it misleads nobody
	case errors.Is(err, manifest.ErrDamaged):
		r.log.Warnf("the manifest in %s is damaged, so it is begun anew, without the tests of earlier builds", s.ExecRoot)
	case err != nil:
		return err
	}
	b := &buildStage{
		run: r, suite: s, paths: pathsOf(r.chosenIn(s)),
		built: manifest.New(s.Machine.Record()), drafts: map[runner.Test]buildDraft{}, commands: map[string][]string{},
	}
	if existing != nil {
		b.gone = deletedTests(existing, s.SourceRoot)
	}
	b.before = b.tree().Scan(b.paths)
	r.stages[s] = b
	return nil
}

func deletedTests(m *manifest.Manifest, sourceRoot string) (names []string) {
	for name := range m.Tests {
		if _, err := os.Lstat(filepath.Join(sourceRoot, name)); errors.Is(err, fs.ErrNotExist) {
			names = append(names, name)
		}
	}
	return names
}

// tree leaves out the files that this run writes for itself.
func (b *buildStage) tree() *manifest.Tree {
	tree := &manifest.Tree{ExecRoot: b.suite.ExecRoot, SourceRoot: b.suite.SourceRoot}
	add := func(info fs.FileInfo, err error) {
		if err == nil {
			tree.Foreign = append(tree.Foreign, info)
		}
	}
	add(os.Stdout.Stat())
	add(os.Stderr.Stat())
	for _, name := range []string{b.EventsFile, b.Archives.Out, b.workspace.Cache.Dir, b.workspace.TempDir()} {
		add(os.Stat(name))
	}
	for _, output := range b.Reports.Outputs {
		add(os.Stat(output.Path))
	}
	return tree
}

// mayCompile finds %clangxx, %{build} and any substitution that could stand for them.
var (
	mayCompile = regexp.MustCompile(`%clang|%\{[-\w:]+\}`)
	noMarkers  = strings.NewReplacer(sycl.RunMarker, "", sycl.UnfilteredMarker, "", sycl.AuxMarker, "")
)

func (b *buildStage) planned(test *suite.Test, p *plan.Plan) {
	d := buildDraft{record: &manifest.Test{Build: b.built.Latest, Outcome: manifest.NotBuilt}}
	for _, step := range p.Steps {
		if d.linesAfter = append(d.linesAfter, step.Line); step.Phase == runner.PhaseBuild {
			d.commands, d.linesAfter = append(d.commands, step.Command), nil
		}
	}
	record := d.record
	if p.File != nil {
		record.Source, _ = manifest.HashSource(test.Source()) // it has just been read; if it is gone, the build will fail
		record.MayCompile = mayCompile.MatchString(noMarkers.Replace(strings.Join(p.Lines(runner.PhaseRun), "\n")))
	}
	if len(d.commands) > 0 {
		record.Targets, record.UsesAOTTarget = p.Targets, slices.ContainsFunc(d.commands, b.suite.Machine.UsesAOTTarget)
		record.EmbedsSourceRoot, record.EmbedsExecRoot = manifest.Embeds(d.commands, b.suite.SourceRoot, b.suite.ExecRoot)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drafts[p.Test] = d
}

func (b *buildStage) finished(test *suite.Test, result *runner.Result) {
	b.mu.Lock()
	d, wasPlanned := b.drafts[result.Test]
	delete(b.drafts, result.Test)
	b.mu.Unlock()
	if !wasPlanned {
		d.record = &manifest.Test{Build: b.built.Latest, Outcome: manifest.NotBuilt}
	}
	record := d.record
	record.Verdict = result.Verdict
	switch {
	case len(d.commands) > 0 && !result.Start.IsZero():
		record.Outcome, record.Reason = d.outcome(result)
		b.commands[test.Path] = append(b.commands[test.Path], d.commands...)
	case b.suite.Machine.Mode == sycl.Full || b.commands[test.Path] != nil:
		return // it has touched no file of a build
	case b.Plan.NoExecute && result.Verdict != runner.Unsupported:
		record.Reason = "build-only ran with --no-execute"
	default:
		record.Targets = nil
		record.Reason = fmt.Sprintf("it was %s in build-only: %s", result.Verdict, cmp.Or(result.Reason, "the run ended first"))
	}
	b.built.Tests[test.Path] = record
}

// outcome judges a test that was started.
func (d *buildDraft) outcome(result *runner.Result) (manifest.Outcome, string) {
	failure := result.Failure
	switch verdict := result.Verdict; {
	case verdict == runner.Pass || verdict == runner.FlakyPass || verdict == runner.XPass:
		return manifest.Built, ""
	case verdict == runner.Skipped:
		return manifest.Failed, "it was interrupted"
	case failure == nil:
		return manifest.Failed, fmt.Sprintf("it was %s", verdict)
	case failure.Phase == runner.PhaseRun && slices.Contains(d.linesAfter, failure.Line):
		return manifest.Built, ""
	}
	return manifest.Failed, fmt.Sprintf("it was %s at line %d", result.Verdict, failure.Line)
}

func (b *buildStage) end() (err error) {
	if b.suite.Machine.Mode == sycl.Full && len(b.commands) == 0 {
		return nil
	}
	tree := b.tree()
	b.built.AssignFiles(tree, b.before, tree.Scan(b.paths), b.commands)
	for i := range b.found.Tests {
		test := &b.found.Tests[i]
		if test.Suite == b.suite && b.suite.Machine.Mode == sycl.BuildOnly && b.built.Tests[test.Path] == nil {
			b.built.Tests[test.Path] = &manifest.Test{
				Build: b.built.Latest, Outcome: manifest.NotBuilt, Verdict: runner.Excluded, Reason: "a filter or a shard left it out of build-only",
			}
		}
	}
	if b.toPack, err = manifest.Update(b.suite.ExecRoot, b.built, b.gone...); err != nil {
		return fmt.Errorf("could not save the manifest: %w", err)
	}
	return nil
}
