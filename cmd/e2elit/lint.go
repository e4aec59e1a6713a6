package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/e2elit/e2elit/internal/suite/baseline"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/lint"
	"github.com/e2elit/e2elit/internal/suite"
)

func init() { subcommands = append(subcommands, newLintCommand) }

type lintFlags struct {
	suite                     suiteFlags
	asJSON, fix, diff         bool
	baseline                  string
	writeBaseline, noBaseline bool
}

func newLintCommand() *cobra.Command {
	var f lintFlags
	var rules strings.Builder
	for _, rule := range lint.Rules {
		fmt.Fprintf(&rules, "\n  %-23s %s", rule.Name, rule.Summary)
	}
	command := &cobra.Command{
		Use:   "lint [options] PATH...",
		Short: "Find mistakes in tests that a run passes over, and migrate spir64_gen",
		Long: `Reads every test at or below each PATH, along every %if branch. It needs no compiler and no GPU.
Exits with 1 if there are findings. lint.disable in e2elit.toml switches off any of these rules:
` + rules.String(),
		Example: `  e2elit lint sycl/test-e2e
  e2elit lint --diff sycl/test-e2e/AOT`,
		Args: needArguments("the path of a suite, a folder or a test", 1, -1),
		RunE: func(command *cobra.Command, paths []string) error { return f.run(command.Context(), paths) },
	}
	addJSONFlag(command, &f.asJSON)
	g := groupOf(command, "Options")
	g.on("fix", "Migrate spir64_gen to intel_gpu_* targets, in place.", &f.fix)
	g.on("diff", "Print what --fix would change, and write nothing.", &f.diff)
	g.on("write-baseline", "Accept the present findings, so that only new ones are reported.", &f.writeBaseline)
	g.text("baseline FILE",
		"Keep the accepted findings in FILE (default "+baseline.DefaultName+" in the suite's root).", &f.baseline)
	g.on("no-baseline", "Report the accepted findings too.", &f.noBaseline)
	f.suite.addTo(command)
	return command
}

func (f *lintFlags) check() error {
	switch {
	case f.diff && (f.asJSON || f.writeBaseline):
		return errors.New("--diff prints only a patch, and is not allowed with --json or --write-baseline")
	case f.noBaseline && (f.writeBaseline || f.baseline != ""):
		return errors.New("--no-baseline is not allowed with --baseline or --write-baseline")
	}
	return nil
}

func (f *lintFlags) run(ctx context.Context, paths []string) error {
	if err := f.check(); err != nil {
		return err
	}
	options := f.suite.options(standardError).Suite
	result, err := lint.Run(ctx, lint.Options{Paths: paths, Suite: options, Fix: f.fix || f.diff})
	switch {
	case err != nil:
		return err
	case result.Tests == 0:
		return suite.ErrNoTests
	case f.diff:
		noteLeft(result.Left, options.Log)
		result.WarnOfUndefinedKeys(options.Log)
		return findingsIf(len(result.Changes) > 0, result.WriteDiff(ctx, standardOutput))
	}
	if err := f.useBaselines(result, options.Log); err != nil {
		return err
	}
	if f.fix {
		if err := result.WriteChanges(); err != nil {
			return err
		}
		noteLeft(result.UnreportedLeft(), options.Log)
		result.WarnOfUndefinedKeys(options.Log)
		options.Log.Notef("changed %d file(s)", len(result.Changes))
	}
	if f.asJSON {
		return findingsIf(len(result.Findings) > 0, printJSON(result.Document()))
	}
	return findingsIf(len(result.Findings) > 0, result.WriteText(standardOutput))
}

func (f *lintFlags) useBaselines(result *lint.Result, log *diag.Log) error {
	switch {
	case f.noBaseline:
		return nil
	case f.writeBaseline:
		files, err := result.WriteBaselines(f.baseline)
		if err == nil {
			log.Notef("accepted %d finding(s) in %s", result.Accepted, strings.Join(files, ", "))
		}
		return err
	}
	err := result.ApplyBaselines(f.baseline)
	if result.Gone > 0 {
		log.Notef("%d finding(s) of the baseline are gone; --write-baseline drops them", result.Gone)
	}
	return err
}

func noteLeft(left []lint.Finding, log *diag.Log) {
	for _, use := range left {
		log.Report(diag.Note, use.Position(), use.Message)
	}
}

func findingsIf(found bool, err error) error {
	if err == nil && found {
		return statusFindings
	}
	return err
}
