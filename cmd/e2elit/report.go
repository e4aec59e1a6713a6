package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/base/diag"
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

// replay writes the reports and the summary of a run, and returns the run's exit status as an error.
func (f *replayFlags) replay(run *report.Run) error {
	f.console.GitHub = github.Enabled()
	return asError(console.Replay(run, f.reports, f.console, os.Stdout, os.Stderr))
}

func newReportCommand() *cobra.Command {
	var f replayFlags
	command := &cobra.Command{
		Use:   "report [options] FILE",
		Short: "Turn an --events file or a JSON report into any report",
		Long: `Turns an --events file or a JSON report into a summary and any other report, and exits as
that run would. Tests that a killed run did not finish are SKIPPED.`,
		Args: needArguments("the path of an --events file or a JSON report", 1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			run, err := report.Read(args[0])
			if err != nil {
				return err
			}
			defer run.Close()
			return f.replay(run)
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
		Args:    needArguments("the reports of the shards", 1, -1),
		RunE: func(_ *cobra.Command, paths []string) error {
			merged, err := report.MergeFiles(paths)
			if err != nil {
				return err
			}
			defer merged.Close()
			return f.replay(merged)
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
