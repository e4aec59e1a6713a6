package plan

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/panics"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/gtest"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// googleTestFormat is lit's GoogleTest: each test is a shard of a program's cases.
type googleTestFormat struct {
	settings config.GoogleTestSettings
	seen     map[string]bool // the programs that have been found, by their paths in the suite
}

//nolint:unparam // the table of formats fixes the signature
func newGoogleTestFormat(dir *config.Dir, _ *sycl.Machine) (format, error) {
	return googleTestFormat{settings: dir.FormatSettings.GoogleTest, seen: map[string]bool{}}, nil
}

func (googleTestFormat) parser() *directives.Parser { return nil }
func (googleTestFormat) machine() *sycl.Machine     { return nil }

// A googleTestShard is the Detail of such a test.
type googleTestShard struct {
	program      gtest.Program
	index, count int          // count is 0 with --no-gtest-sharding
	cases        []gtest.Case // of the whole program; only the first shard has them
	listErr      error
}

// IsShard reports whether a test is a shard of a GoogleTest program.
func IsShard(t *suite.Test) bool {
	shard := shardOf(t)
	return shard != nil && shard.listErr == nil
}

func shardOf(t *suite.Test) *googleTestShard {
	if t.Made == nil {
		return nil
	}
	shard, _ := t.Made.Detail.(*googleTestShard)
	return shard
}

// ListedCases returns the names of a program's cases for its first shard, and nothing for any other test.
func ListedCases(t *suite.Test) (cases []runner.Test) {
	if shard := shardOf(t); shard != nil {
		for _, c := range shard.cases {
			cases = append(cases, caseOf(t, c))
		}
	}
	return cases
}

// caseOf names a case as lit does: in place of the last two parts of the test's path. Without shards,
// those are the program and its folder.
func caseOf(t *suite.Test, c gtest.Case) runner.Test {
	parts := strings.Split(t.Path, "/")
	parts = append(parts[:max(0, len(parts)-2)], c.Suite, c.Name)
	return runner.Test{Suite: t.Suite.Name, Path: strings.Join(parts, "/"), File: t.Source()}
}

func (f googleTestFormat) isProgram(name string) bool {
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return !hasPrefix(".") && slices.ContainsFunc(f.settings.Suffixes, hasSuffix) &&
		(len(f.settings.Prefixes) == 0 || slices.ContainsFunc(f.settings.Prefixes, hasPrefix))
}

// programPath keeps a subfolder of "." or "" in the name, as lit does.
func programPath(folder, subfolder, name string) string {
	if folder == "" {
		return subfolder + "/" + name
	}
	return folder + "/" + subfolder + "/" + name
}

// TestsInFolder implements [suite.Format].
func (f googleTestFormat) TestsInFolder(ctx context.Context, folder suite.Folder, _ []string) ([]suite.Test, error) {
	var programs []foundProgram
	for _, subfolder := range f.settings.Folders {
		dir := proc.Resolve(filepath.Join(folder.Suite.SourceRoot, folder.Path), cmp.Or(subfolder, "."))
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			file := filepath.Join(dir, entry.Name())
			if !f.isProgram(entry.Name()) {
				continue
			}
			if info, err := os.Stat(file); err != nil || !info.IsDir() { // a broken link is a failure
				programs = append(programs, foundProgram{programPath(folder.Path, subfolder, entry.Name()), file})
			}
		}
	}
	return f.listAll(ctx, folder, programs)
}

// TestsInFile implements [suite.Format]. The tests have the names that they have in a run of the whole suite.
func (f googleTestFormat) TestsInFile(ctx context.Context, folder suite.Folder, file string) ([]suite.Test, error) {
	if !f.isProgram(path.Base(file)) {
		return nil, nil
	}
	program := foundProgram{file, filepath.Join(folder.Suite.SourceRoot, file)}
	if at := slices.IndexFunc(f.settings.Folders, func(name string) bool { return path.Clean(name) == "." }); at >= 0 {
		program.inSuite = programPath(folder.Path, f.settings.Folders[at], path.Base(file))
	}
	return f.listAll(ctx, folder, []foundProgram{program})
}

type foundProgram struct{ inSuite, file string }

func (f googleTestFormat) listAll(
	ctx context.Context, folder suite.Folder, programs []foundProgram,
) ([]suite.Test, error) {
	tests := make([][]suite.Test, len(programs))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, program := range programs {
		if f.seen[program.inSuite] {
			folder.Options.Log.Warnf("Skip adding '%s' since it has been added to the test pool", program.file)
			continue
		}
		f.seen[program.inSuite] = true
		group.Go(panics.AsError(func() (err error) {
			tests[i], err = f.list(ctx, folder, program)
			return err
		}))
	}
	err := group.Wait()
	return slices.Concat(tests...), err
}

// coresAcrossMachines stands for the machine's own number where several machines must arrive at the same shards.
const coresAcrossMachines = 16

func (f googleTestFormat) list(ctx context.Context, folder suite.Folder, found foundProgram) ([]suite.Test, error) {
	options := folder.Options
	program := gtest.Program{
		Path: found.file, Launcher: f.settings.RunUnder, Env: folder.Dir.Env,
		ListTimeout: cmp.Or(options.ListTimeout, sycl.DefaultProbeTimeout),
	}
	if strings.HasSuffix(found.file, ".py") {
		program.Launcher = append(slices.Clip(program.Launcher), f.settings.Python)
	}
	newTest := func(pathEnd string, shard googleTestShard) suite.Test {
		shard.program = program
		made := &suite.Made{File: found.file, From: found.inSuite, Detail: &shard}
		return suite.Test{Path: found.inSuite + pathEnd, Made: made}
	}
	cases, err := program.List(ctx)
	switch {
	case err != nil && (ctx.Err() != nil || proc.IsHostFault(err)):
		return nil, cmp.Or(ctx.Err(), err)
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		options.Log.Warnf("unable to discover google-tests in '%s': %s", found.file, cause)
		return []suite.Test{newTest("/failed_to_discover_tests_from_gtest", googleTestShard{listErr: err})}, nil
	case !options.LitConfig.GTestSharding:
		return []suite.Test{newTest("", googleTestShard{cases: cases})}, nil
	}
	cores := runtime.NumCPU()
	if options.AcrossMachines {
		cores = coresAcrossMachines
	}
	tests := make([]suite.Test, gtest.ShardCount(len(cases), cores))
	for i := range tests {
		shard := googleTestShard{index: i, count: len(tests), cases: cases}
		tests[i] = newTest(fmt.Sprintf("/%d/%d", i, len(tests)), shard)
		cases = nil
	}
	return tests, nil
}

func (googleTestFormat) decide(d *draft) error {
	found := shardOf(d.test)
	if err := d.checkConditions(); err != nil || d.plan.Verdict != "" {
		return err
	}
	if found.listErr != nil {
		reason := "the program cannot list its cases"
		d.setVerdict(runner.Fail, fmt.Sprintf("%s: %v\n", found.program.Path, found.listErr), reason)
		return nil
	}
	if d.planner.options.NoExecute {
		d.assumePass()
		return nil
	}
	inputs := d.planner.inputs
	shard := &gtest.Shard{
		Program: found.program, Index: found.index, Count: found.count,
		Valgrind: inputs.ValgrindCommand, Shuffle: inputs.Shuffle, Timeout: d.plan.Timeout,
		ExpectFailure: d.plan.ExpectFailure, Describe: d.describeCase,
	}
	shard.Env = environ.With(shard.Env, inputs.Variables...)
	d.plan.Dir = filepath.Dir(filepath.Join(d.test.Suite.ExecRoot, d.test.Made.From))
	d.plan.TempBase = filepath.Join(d.plan.Dir, "Output", filepath.Base(shard.Path))
	shard.ReportFile = fmt.Sprintf("%s-%d-%d-%d.json", d.plan.TempBase, os.Getpid(), found.index, found.count)
	if found.count > 0 { // lit lets the caller's own variables choose the shard
		shard.Index = numberFromEnv("GTEST_SHARD_INDEX", shard.Index)
		shard.Count = numberFromEnv("GTEST_TOTAL_SHARDS", shard.Count)
	}
	d.plan.Env = shard.Env
	d.delegate(shard.Execute, runner.Step{Command: shard.Script(shard.Variables()), Phase: runner.PhaseRun})
	return nil
}

func numberFromEnv(name string, otherwise int) int {
	if number, err := strconv.Atoi(os.Getenv(name)); err == nil && number >= 0 {
		return number
	}
	return otherwise
}

// describeCase lets --xfail and the quarantine name single cases. lit knows only shards there.
func (d *draft) describeCase(c gtest.Case) (test runner.Test, expectFailure, quarantined bool) {
	test = caseOf(d.test, c)
	options := d.planner.options
	isListed := func(list features.Set) bool { return len(list) > 0 && (list.Has(test.Path) || list.Has(test.Name())) }
	expectFailure = isListed(options.XFail) && !isListed(options.XFailNot)
	return test, expectFailure, options.Quarantined != nil && options.Quarantined(test)
}
