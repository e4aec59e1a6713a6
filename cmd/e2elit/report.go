package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/report/github"
)

func init() { subcommands = append(subcommands, newReportCommand, newMergeCommand) }

// replayFlags are the options of a command that reports on runs that have ended.
type replayFlags struct {
	console console.Options
	reports report.Files
	level   diag.Level
}

func (f *replayFlags) addTo(command *cobra.Command) {
	f.console.Results = console.Off
	addReportFlags(command, &f.reports)
	addConsoleFlags(command, &f.console, &f.level)
}

// replay reads a run from the inputs, writes its reports and its summary, and returns its exit status as an error.
// Old reports are removed first, except those for which isInput is true.
func (f *replayFlags) replay(ctx context.Context, isInput func(string) bool, read func() (*report.Run, error)) error {
	others := f.reports
	others.Outputs = slices.DeleteFunc(slices.Clone(others.Outputs), func(o report.Output) bool {
		return isInput(o.Path)
	})
	if err := others.RemoveOld(); err != nil {
		return err
	}
	run, err := read()
	if err != nil {
		others.WriteSetUpError(ctx, err)
		return err
	}
	defer run.Close()
	f.console.GitHub = github.Enabled()
	return asError(console.Replay(ctx, run, f.reports, f.console, standardOutput, standardError))
}

// isOneOf reports whether path and one of the others lead to the same file.
func isOneOf(path string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return files.RealPath(other) == files.RealPath(path) })
}

func newReportCommand() *cobra.Command {
	var f replayFlags
	command := &cobra.Command{
		Use:   "report [options] FILE",
		Short: "Turn an --events file or a JSON report into any report",
		Long: `Turns an --events file or a JSON report into a summary and any other report, and exits as
that run would. Tests that a killed run did not finish are SKIPPED.`,
		Args: needArguments("the path of an --events file or a JSON report", 1, 1),
		RunE: func(command *cobra.Command, paths []string) error {
			isInput := func(path string) bool { return isOneOf(path, paths) }
			return f.replay(command.Context(), isInput, func() (*report.Run, error) { return report.Read(paths[0]) })
		},
	}
	f.addTo(command)
	return command
}

func newMergeCommand() *cobra.Command {
	var f replayFlags
	command := &cobra.Command{
		Use:   "merge [options] SHARD.json...",
		Short: "Join the reports of shards into one",
		Long: `Joins the JSON reports or --events files of shards into any report, and exits as the whole run
would. A missing or repeated shard or test is an error.`,
		Example: "  e2elit merge -o all.json --html all.html shard-*.json",
		RunE: func(command *cobra.Command, paths []string) error {
			// In `merge -o shard-*.json`, the first shard has become the output by mistake.
			isInput := func(path string) bool { return isOneOf(path, paths) || report.IsShard(path) }
			return f.replay(command.Context(), isInput, func() (*report.Run, error) {
				// Checked here, so that a glob which matches nothing leaves no old report behind.
				if err := needArguments("the reports of the shards", 1, -1)(command, paths); err != nil {
					return nil, err
				}
				return report.MergeFiles(paths)
			})
		},
	}
	f.addTo(command)
	return command
}

// needArguments checks the number of arguments; what describes them in the error.
// There is no upper limit if most is negative.
func needArguments(what string, least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("%s takes %s; see %s --help", command.Name(), what, command.CommandPath())
		}
		return nil
	}
}
