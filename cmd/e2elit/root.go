package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/proc/debugger"
	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/internal/run/testrun"
	"github.com/e2elit/e2elit/internal/run/watch"
)

// runFlags gathers the options of a run.
type runFlags struct {
	options                  testrun.Options // Workspace is filled in from the suite flags
	suite                    suiteFlags
	showVersion              bool
	incremental              bool
	backtrace, watch, bisect bool
}

func newRootCommand() *cobra.Command {
	f := &runFlags{}
	root := &cobra.Command{
		Use:   "e2elit [options] PATH...",
		Short: "Run SYCL end-to-end suites, and other lit suites, in place of llvm-lit",
		Long: `Runs the tests at or below each PATH, which may be a glob. Every option of lit 22 and 23 works,
in each of its spellings. $LIT_OPTS adds options, and @FILE adds each line of FILE as an argument.`,
		Example: `  e2elit -sv sycl/test-e2e --param sycl_devices=level_zero:gpu
  e2elit -sv build-e2e --param test-mode=build-only`,
		Args:                  cobra.ArbitraryArgs,
		DisableFlagsInUseLine: true,
		SilenceErrors:         true,
		SilenceUsage:          true,
		RunE:                  f.run,
	}
	root.SetOut(standardOutput)
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return usageError{fmt.Errorf("%w; see %s --help", err, command.CommandPath())}
	})
	f.addTo(root)
	for _, construct := range subcommands {
		command := construct()
		command.DisableFlagsInUseLine = true
		root.AddCommand(command)
	}
	addCompletions(root)
	return root
}

func (f *runFlags) run(command *cobra.Command, paths []string) error {
	if f.showVersion {
		fmt.Fprintln(standardOutput, versionLine())
		return nil
	}
	if err := f.complete(command, paths); err != nil {
		return err
	}
	if f.incremental {
		fmt.Fprintln(standardOutput, "WARNING: --incremental is deprecated. Failing tests now always run first.")
	}
	options := f.runOptions(paths)
	if f.backtrace {
		tool, err := debugger.Find()
		if err != nil {
			return usageError{fmt.Errorf("--backtrace: %w", err)}
		}
		options.Runner.Debugger = tool
	}
	ctx := command.Context()
	switch {
	case options.Listing != (testrun.Listing{}):
		return testrun.List(ctx, options)
	case f.watch:
		return watch.Run(ctx, options)
	}
	record, err := testrun.Run(ctx, options)
	if err != nil {
		return err
	}
	if f.bisect {
		return asError(record.StatusForBisect(), nil)
	}
	return asError(record.ExitStatus(), nil)
}

// complete takes the defaults from lit's variables, and checks that the options fit together.
func (f *runFlags) complete(command *cobra.Command, paths []string) error {
	if err := cmp.Or(applyVariables(command.Flags()), f.check(paths)); err != nil {
		return usageError{err}
	}
	return nil
}

// runOptions returns the options that the flags have set.
func (f *runFlags) runOptions(paths []string) *testrun.Options {
	options := f.options
	options.Paths = paths
	options.Stdout, options.Stderr = standardOutput, standardError
	options.Console.GitHub = github.Enabled()
	options.Rerun = append([]string{invocation()}, f.suite.rerun...)
	options.Workspace = f.suite.options(standardOutput)
	options.Workspace.WillExecute = true
	return &options
}

func (f *runFlags) check(paths []string) error {
	o, live := &f.options, &f.suite.workspace.Live
	shard, shards := o.Selection.Shard, o.Selection.Shards
	switch {
	case len(paths) == 0 && len(o.Choices.FailedIn) == 0:
		return fmt.Errorf("give the path of a suite, a folder or a test; see %s --help", programName())
	case (shard == 0) != (shards == 0):
		return errors.New("--num-shards and --run-shard must be used together")
	case shard > shards:
		return errors.New("--run-shard must be between 1 and --num-shards (inclusive)")
	case o.Choices.Balance != "" && shards == 0:
		return errors.New("--balance divides tests among shards; give --num-shards and --run-shard")
	case o.Runner.RetryOn != nil && o.Runner.RetryRuns == 0:
		return errors.New("--retry-on chooses the failures that --retry-runs repeats; give --retry-runs N too")
	case o.SkipHistory && o.Console.TimeTests:
		return errors.New("--time-tests is not allowed with --skip-test-time-recording")
	case f.watch && (f.bisect || shards > 0 || f.suite.workspace.Archives.Out != ""):
		return errors.New("--watch is not allowed with --bisect, --num-shards or --archive-out, which are for one run")
	case f.backtrace && runtime.GOOS == "windows":
		return errors.New("--backtrace does not work on Windows; try `e2elit debug --with DEBUGGER`")
	case live.NoCache && live.Cache.Verify:
		return errors.New("--cache-verify is not allowed with --no-cache")
	}
	return nil
}

// invocation returns how a user's shell can reach this program.
func invocation() string {
	if self, err := os.Executable(); err == nil && os.Args[0] != "e2elit" {
		return self
	}
	return os.Args[0]
}
