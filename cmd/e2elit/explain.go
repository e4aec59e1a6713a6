package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/inspect/explain"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/workspace"
)

func init() { subcommands = append(subcommands, newExplainCommand) }

func newExplainCommand() *cobra.Command {
	var f suiteFlags
	var options plan.Options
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
			report, err := explainTests(command.Context(), f.options(os.Stderr), options, paths)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(report)
			}
			return report.WriteText(os.Stdout)
		},
	}
	addJSONFlag(command, &asJSON)
	addMachineFlag(command, &f)
	groupOf(command, "Options").on("per-device", "Explain the test once for each device, as a run with this option treats it.", &options.PerDevice)
	f.addTo(command)
	f.addProbesTo(command)
	f.addCacheTo(command)
	return command
}

func explainTests(ctx context.Context, loading workspace.Options, planning plan.Options, paths []string) (*explain.Report, error) {
	w, err := workspace.Open(loading)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	found, err := w.Discover(ctx, paths)
	if err != nil {
		return nil, err
	}
	if len(found.Tests) == 0 {
		return nil, errors.New("there is no test to explain; a test's file must exist, have one of its folder's suffixes, and not be excluded")
	}
	planning.Log = loading.Log
	return explain.Of(found, planning), nil
}
