package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/inspect/explain"
	"github.com/e2elit/e2elit/internal/run/testrun"
	"github.com/e2elit/e2elit/internal/suite"
)

func init() { subcommands = append(subcommands, newExplainCommand) }

func newExplainCommand() *cobra.Command {
	var f runFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "explain [options] TEST...",
		Short: "Show where a test would run, why, and with which commands",
		Long: `Shows for each device or target whether the test is for it, and the directives and features that
decided. Then come the test's commands, ready to paste into bash. Nothing of the test is executed.
It takes all options of a run, so the word "explain" can be put into a "To rerun:" line.`,
		Example: `  e2elit explain sycl/test-e2e/Basic/usm.cpp
  e2elit explain --machine pvc.txt --param sycl_devices=level_zero:gpu sycl/test-e2e/Basic/usm.cpp`,
		Args: needArguments("the path or the name of a test", 1, -1),
		RunE: func(command *cobra.Command, paths []string) error {
			options := f.runOptions(paths)
			options.Workspace.WillExecute = false
			options.Workspace.Suite.Printed = standardError
			report, err := explainTests(command.Context(), options)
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
	f.suite.addMachineTo(command)
	f.addHiddenTo(command, "param", "per-device", "affected-by", "affected-since")
	return command
}

func explainTests(ctx context.Context, options *testrun.Options) (*explain.Report, error) {
	s, err := testrun.Open(ctx, options)
	if errors.Is(err, suite.ErrNoTests) {
		return nil, errors.New("there is no test to explain; " +
			"a test's file must exist, have one of its folder's suffixes, and not be excluded")
	} else if err != nil {
		return nil, err
	}
	defer s.Close()
	affected, err := s.Affected(ctx)
	if err != nil {
		return nil, err
	}
	items, err := s.Filtered()
	if err != nil {
		return nil, err
	}
	var subjects []explain.Subject
	for _, item := range items {
		subject := explain.Subject{Test: item.Test, Results: item.Results}
		if affected != nil {
			subject.Change = &explain.Change{Affected: affected.Include(item.Test), Reason: affected[item.Test]}
		}
		subjects = append(subjects, subject)
	}
	return explain.Of(subjects, s.Planner, options.Workspace.Suite.Log), nil
}
