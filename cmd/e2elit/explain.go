package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/inspect/explain"
	"github.com/e2elit/e2elit/internal/workspace"
)

func init() { subcommands = append(subcommands, newExplainCommand) }

func newExplainCommand() *cobra.Command {
	var f suiteFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "explain [options] TEST...",
		Short: "Show where a test would run, why, and with which commands",
		Long: `Shows for each device or target whether the test is for it, and the directives and features that
decided. Then come the test's commands, ready to paste into bash. Nothing of the test is executed.`,
		Example: `  e2elit explain sycl/test-e2e/Basic/usm.cpp
  e2elit explain --machine pvc.txt --param sycl_devices=level_zero:gpu sycl/test-e2e/Basic/usm.cpp`,
		Args: needArguments("the path of a test", 1, -1),
		RunE: func(command *cobra.Command, paths []string) error {
			report, err := explainTests(command.Context(), f.options(standardError), paths)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(report)
			}
			return report.WriteText(standardOutput)
		},
	}
	addJSONFlag(command, &asJSON)
	f.addMachineTo(command)
	groupOf(command, "Options").on("per-device",
		"Explain the test once for each device, as a run with this option treats it.", &f.workspace.Plan.PerDevice)
	f.addTo(command)
	f.addProbesTo(command)
	f.addCacheTo(command)
	return command
}

func explainTests(ctx context.Context, options workspace.Options, paths []string) (*explain.Report, error) {
	w, err := workspace.Open(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if len(w.Found.Tests) == 0 {
		return nil, errors.New("there is no test to explain; " +
			"a test's file must exist, have one of its folder's suffixes, and not be excluded")
	}
	return explain.Of(w.Found.Tests, w.Planner, options.Suite.Log), nil
}
