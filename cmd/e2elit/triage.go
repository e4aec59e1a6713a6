package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/internal/report/htmlreport"
	"github.com/e2elit/e2elit/internal/report/triage"
)

func init() { subcommands = append(subcommands, newTriageCommand) }

type triageFlags struct {
	asJSON           bool
	page, quarantine string
}

func newTriageCommand() *cobra.Command {
	var f triageFlags
	command := &cobra.Command{
		Use:   "triage [options] [MACHINE=]REPORT...",
		Short: "Group the failures of several machines and nights by cause, and find new and flaky ones",
		Long: `Reads JSON reports, ours or lit's, and --events files. The reports of one machine are its history.
A REPORT after MACHINE= may be a glob, which the shell would not expand there. Without MACHINE=, reports
with the same kinds of device are one machine. Exits with 1 if a machine's latest run is red.`,
		Example: `  e2elit triage 'bmg=nights/bmg-*.json' 'pvc=nights/pvc-*.json' --html fleet.html`,
		Args:    needArguments("the reports of at least one run", 1, -1),
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command.Context(), args) },
	}
	addJSONFlag(command, &f.asJSON)
	options := groupOf(command, "Options")
	options.text("html FILE", "Write one self-contained page, with a column for each machine.", &f.page)
	options.text("quarantine-out FILE", "Write the flaky tests as a file for --quarantine.", &f.quarantine)
	return command
}

func (f *triageFlags) run(ctx context.Context, args []string) error {
	inputs, err := triage.ParseInputs(args)
	if err := errors.Join(err, f.prepareOutputs(inputs)); err != nil {
		return err
	}
	t, err := triage.Of(ctx, inputs)
	if err != nil {
		return err
	}
	defer t.Close()
	for _, warning := range t.Warnings {
		printMessage(programName() + ": warning: " + warning)
	}
	if err := errors.Join(f.writeFiles(ctx, t), f.print(t)); err != nil || !t.Red {
		return err
	}
	return statusFindings
}

// prepareOutputs checks the paths, and removes an earlier page so that it cannot pass for this one.
func (f *triageFlags) prepareOutputs(inputs []triage.Input) error {
	for _, path := range []string{f.page, f.quarantine} {
		if path == "" {
			continue
		}
		isInput := slices.ContainsFunc(inputs, func(in triage.Input) bool { return isOneOf(path, []string{in.Path}) })
		if isInput || report.IsJSON(path) { // in `--html *.json`, the first report has become the output
			return fmt.Errorf("%s is a report, and would be overwritten; give another name for the output", path)
		}
		if err := report.CheckWritable(path); err != nil {
			return err
		}
	}
	return report.Files{Outputs: []report.Output{{Format: htmlreport.Format, Path: f.page}}}.RemoveOld()
}

func (f *triageFlags) writeFiles(ctx context.Context, t *triage.Triage) (err error) {
	if f.page != "" {
		err = report.WriteFile(ctx, f.page, func(w io.Writer) error { return htmlreport.WriteFleet(w, t) })
	}
	if f.quarantine != "" {
		err = errors.Join(err, report.WriteFile(ctx, f.quarantine, t.WriteQuarantine))
	}
	if github.Enabled() {
		if err := github.AppendTriage(t); err != nil {
			printMessage(programName() + ": warning: cannot write the step summary: " + err.Error())
		}
	}
	return err
}

func (f *triageFlags) print(t *triage.Triage) error {
	if f.asJSON {
		return printJSON(t)
	}
	var text strings.Builder
	err := t.WriteText(&text)
	shown := text.String()
	if github.Enabled() {
		shown = github.Defuse(shown)
	}
	_, writeErr := io.WriteString(standardOutput, shown)
	return errors.Join(err, writeErr)
}
