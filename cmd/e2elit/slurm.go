package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/cli/litargs"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/internal/run/slurm"
)

func init() { subcommands = append(subcommands, newSlurmCommand) }

func newSlurmCommand() *cobra.Command {
	o := slurm.Options{BlockedTimeout: slurm.DefaultBlockedTimeout}
	var attempt string
	command := &cobra.Command{
		Use:   "slurm --shards N [--sbatch 'OPTIONS'] -- RUN-ARGUMENTS",
		Short: "Run the shards of a run as a Slurm job array",
		Long: `Submits a job array, shows its results as they come, submits again a shard that is lost with its
node, and exits as the whole run would. Console and report options apply to the merged result.
The nodes must see this program, the suite and the working directory at the same paths.`,
		Example: "  e2elit slurm --shards 8 --sbatch '-p gpu --gpus=1 -c 8 -t 30' -- -sv --html all.html test-e2e",
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case attempt != "":
				return runAttempt(command.Context(), attempt, args)
			case o.Shards == 0 || command.ArgsLenAtDash() != 0:
				return slurmUsageError(command,
					errors.New("slurm takes --shards N, then --, then the arguments of a run"))
			}
			if err := errors.Join(divideArguments(args, &o), removeOldOutputs(args, nil)); err != nil {
				return err
			}
			status, err := slurm.Run(command.Context(), o)
			if err != nil {
				err = errors.Join(err, o.Reports.RemoveOld()) // one that --balance reads was kept for the shards
				o.Reports.WriteSetUpError(command.Context(), err)
			}
			return asError(status, err)
		},
	}
	command.SetFlagErrorFunc(slurmUsageError)
	g := groupOf(command, "Options")
	g.count("shards N", "Divide the tests among N tasks.", &o.Shards)
	g.value("sbatch OPTIONS", "Options for sbatch, which give each task its resources.", func(text string) error {
		options, err := words.Split(text)
		o.Sbatch = append(o.Sbatch, options...)
		return err
	})
	g.count("max-running N", "Run at most N shards at once, as %N does in sbatch's --array.", &o.MaxRunning)
	g.seconds("blocked-timeout SECONDS",
		"Give up a task that Slurm cannot start without a person's help after this long (default 30).",
		0, &o.BlockedTimeout)
	g.text("work-dir DIR",
		"Keep the shards' files below DIR, which the nodes share, in place of the working directory.", &o.WorkDir)
	g.text("attempt STEM", "How the batch script runs a shard.", &attempt).Hidden = true
	return command
}

// slurmUsageError is for a mistake in slurm's own options. It also removes the reports of an earlier run.
func slurmUsageError(command *cobra.Command, err error) error {
	err = fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	if dash := slices.Index(os.Args, "--"); dash >= 0 {
		return errors.Join(err, removeOldOutputs(os.Args[dash+1:], nil))
	}
	return err
}

// notOnSlurm gives the reason against each option that a sharded run cannot take.
var notOnSlurm = map[string]string{
	"num-shards":         "--shards divides the tests",
	"run-shard":          "every shard is run",
	"max-tests":          "the shards would not cover the selection; use --filter",
	"filter-failed":      "shards that end change the list for those that start later; use --filter",
	"archive-out":        "each shard would replace the others' archive; build without shards",
	"show-suites":        "it runs no test",
	"show-tests":         "it runs no test",
	"show-used-features": "it runs no test",
	"version":            "it runs no test",
	"help-all":           "it runs no test",
	"help":               "it runs no test",
}

// divideArguments reads a run's arguments, with $LIT_OPTS, its variables and each @FILE.
// It keeps the console and report options for this process, and passes the others to the shards.
func divideArguments(args []string, o *slurm.Options) (err error) {
	f := &runFlags{}
	command := &cobra.Command{}
	f.addTo(command)
	flags := command.Flags()
	if args, err = litargs.Normalize(args, os.Getenv("LIT_OPTS"), flags); err != nil {
		return err
	}
	if o.Arguments, err = parseForShards(flags, args); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(notOnSlurm)) {
		if flags.Changed(name) {
			return fmt.Errorf("--%s is not allowed with slurm: %s", name, notOnSlurm[name])
		}
	}
	f.options.Selection.Shard, f.options.Selection.Shards = 1, o.Shards
	if err := f.check(flags.Args()); err != nil {
		return err
	}
	o.Arguments = append(o.Arguments, "--diagnostic-level="+diag.Names[f.suite.level], "--")
	o.Arguments = append(o.Arguments, flags.Args()...)
	o.AllowEmptyRuns = f.options.AllowEmptyRuns
	o.Reports = f.options.Reports
	o.EventsFile = f.options.EventsFile
	o.Console = f.options.Console
	o.Console.GitHub = github.Enabled()
	o.Log = f.suite.newLog()
	o.Stdout, o.Stderr = standardOutput, standardError
	o.Program, err = os.Executable()
	return err
}

// parseForShards sets the flags, and returns the options that the shards need.
// That includes options from environment variables, because sbatch --export may not pass those on.
func parseForShards(flags *pflag.FlagSet, args []string) (options []string, err error) {
	set := func(flag *pflag.Flag, value string) error {
		if group := headingOf(flag); group != consoleHeading && group != reportsHeading {
			options = append(options, optionWithValue(flag.Name, value))
		}
		return flags.Set(flag.Name, value)
	}
	if err := flags.ParseAll(args, set); err != nil {
		return nil, fmt.Errorf("%w; see %s --help", err, programName())
	}
	for _, d := range variableDefaults(flags) {
		if err := set(d.flag, d.value); err != nil {
			return nil, fmt.Errorf("%s: %w", d.variable, err)
		}
	}
	return options, nil
}

// runAttempt runs one shard on its node.
func runAttempt(ctx context.Context, stem string, args []string) error {
	// The arguments already include LIT_OPTS, and only the merged result belongs in the step summary.
	if err := errors.Join(os.Unsetenv("LIT_OPTS"), os.Unsetenv("GITHUB_STEP_SUMMARY")); err != nil {
		return err
	}
	return asError(slurm.Attempt(stem, func(eventsFile string) (int, error) {
		err := execute(ctx, append([]string{"--events=" + eventsFile}, args...))
		if status, isStatus := errors.AsType[exitStatus](err); isStatus || err == nil {
			return int(status), nil
		}
		if signal, signalled := errors.AsType[report.SignalError](context.Cause(ctx)); signalled {
			return int(statusSignal) + int(signal), nil
		}
		return int(statusSetUp), err
	}))
}
