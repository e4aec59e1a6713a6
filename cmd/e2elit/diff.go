package main

import (
	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/compare"
)

func init() { subcommands = append(subcommands, newDiffCommand) }

func newDiffCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "diff [--json] OLD.json NEW.json",
		Short: "Compare two runs: new failures, fixes, lost coverage, slow-downs",
		Long: `Compares two JSON reports, ours or lit's. Exits with 1 if a test has begun to fail or has
stopped running.`,
		Args: needArguments("two JSON reports", 2, 2),
		RunE: func(_ *cobra.Command, paths []string) error { return diffReports(paths[0], paths[1], asJSON) },
	}
	addJSONFlag(command, &asJSON)
	return command
}

func diffReports(oldPath, newPath string, asJSON bool) error {
	before, err := report.Read(oldPath)
	if err != nil {
		return err
	}
	defer before.Close()
	after, err := report.Read(newPath)
	if err != nil {
		return err
	}
	defer after.Close()
	diff, err := compare.Runs(before, after)
	if err != nil {
		return err
	}
	if asJSON {
		err = printJSON(diff.Document())
	} else {
		err = diff.WriteText(standardOutput)
	}
	if err != nil || diff.Findings() == 0 {
		return err
	}
	return statusFindings
}
