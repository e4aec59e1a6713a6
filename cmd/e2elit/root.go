package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/internal/run/testrun"
)

// runFlags gathers the options of a run.
type runFlags struct {
	options     testrun.Options // Workspace is filled in from the suite flags
	suite       suiteFlags
	showVersion bool
	incremental bool
}

func newRootCommand() *cobra.Command {
	f := &runFlags{}
	root := &cobra.Command{
		Use:   "e2elit [options] PATH...",
		Short: "Run SYCL end-to-end suites, and other lit suites, in place of llvm-lit",
		Long: `Runs the tests at or below each PATH, which may be a glob. Every option of lit 22 and 23 works,
in each of its spellings; $LIT_OPTS adds options, and @FILE one argument a line.`,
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
	if err := applyVariables(command.Flags()); err != nil {
		return usageError{err}
	}
	if err := f.check(paths); err != nil {
		return usageError{err}
	}
	if f.incremental {
		fmt.Fprintln(standardOutput, "WARNING: --incremental is deprecated. Failing tests now always run first.")
	}
	options := f.options
	options.Paths = paths
	options.Stdout, options.Stderr = standardOutput, standardError
	options.Console.GitHub = github.Enabled()
	options.Rerun = append([]string{invocation()}, f.suite.rerun...)
	options.Workspace = f.suite.options(standardOutput)
	return asError(testrun.Run(command.Context(), &options))
}

func (f *runFlags) check(paths []string) error {
	o, live := &f.options, &f.suite.workspace.Live
	shard, shards := o.Selection.Shard, o.Selection.Shards
	switch {
	case len(paths) == 0:
		return fmt.Errorf("give the path of a suite, a folder or a test; see %s --help", programName())
	case (shard == 0) != (shards == 0):
		return errors.New("--num-shards and --run-shard must be used together")
	case shard > shards:
		return errors.New("--run-shard must be between 1 and --num-shards (inclusive)")
	case o.BalanceFile != "" && shards == 0:
		return errors.New("--balance divides tests among shards; give --num-shards and --run-shard")
	case o.Runner.RetryOn != nil && o.Runner.RetryRuns == 0:
		return errors.New("--retry-on chooses the failures that --retry-runs repeats; give --retry-runs N too")
	case o.SkipHistory && o.Console.TimeTests:
		return errors.New("--time-tests is not allowed with --skip-test-time-recording")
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
