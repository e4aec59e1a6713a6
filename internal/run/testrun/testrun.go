// Package testrun takes one run from its paths to its exit status:
// discover, select, plan, execute, report.
package testrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/prebuilt"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/workspace"
	"github.com/e2elit/e2elit/runner"
)

// Options hold a whole command line, divided by who reads it.
type Options struct {
	Paths     []string
	Workspace workspace.Options
	Choices   Choices
	Selection selection.Options
	Runner    runner.Options
	Console   console.Options
	Reports   report.Files
	Devices   DeviceOptions
	Listing   Listing

	MaxTime        time.Duration
	Strict         bool
	IgnoreFail     bool
	AllowEmptyRuns bool
	SkipHistory    bool
	EventsFile     string
	QuarantineFile string
	// Rerun is the start of a command that would run one test as this run does.
	Rerun []string

	Stdout, Stderr io.Writer
}

func (o *Options) log() *diag.Log { return o.Workspace.Suite.Log }

// OwnFiles returns the paths that the run is told to write. Some may be empty.
func (o *Options) OwnFiles() []string {
	paths := []string{o.EventsFile, o.Workspace.Archives.Out}
	for _, output := range o.Reports.Outputs {
		paths = append(paths, output.Path)
	}
	return paths
}

// Run returns the record of the run, without its logs. An error means that the set-up is at fault, or that ctx
// ended before any test. The reports then hold that error.
func Run(ctx context.Context, options *Options) (record *report.Run, err error) {
	if err = errors.Join(options.ReadChoices(), RemoveOldOutputs(options)); err == nil {
		record, err = run(ctx, options)
	}
	if err != nil {
		options.Reports.WriteSetUpError(ctx, err)
	}
	return record, err
}

// RemoveOldOutputs removes the reports, the event file and the archive of an earlier run that has the same options.
func RemoveOldOutputs(options *Options) error {
	err := errors.Join(options.Reports.RemoveOld(), report.RemoveOldJournal(options.EventsFile))
	// In any other mode, --archive-out is probably a slip for --archive, and names an input.
	// If the mode is the suite's default, the workspace removes the archive when it has read that.
	if w := options.Workspace; w.Suite.Params["test-mode"] == string(sycl.BuildOnly) && w.Archives.In == "" {
		err = errors.Join(err, prebuilt.RemoveOldArchive(w.Archives.Out))
	}
	return err
}

func run(ctx context.Context, options *Options) (*report.Run, error) {
	if err := CheckOutputs(options); err != nil { // first, so that a bad path costs no time
		return nil, err
	}
	options.Workspace.WillPack = true
	s, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	selected, err := s.Select(ctx)
	if nothing, isFine := errors.AsType[selection.NothingChosen](err); isFine {
		fmt.Fprintf(options.Stdout, "Nothing to run: %s.\n", nothing)
	} else if err != nil {
		return nil, err
	}
	return s.Execute(ctx, selected)
}

// Execute runs the selected tests and writes the reports. The selection may be nil.
func (s *Session) Execute(ctx context.Context, selected *selection.Selection) (*report.Run, error) {
	locks := suite.NewLocks(s.options.log())
	defer locks.Close()
	tracker, err := s.TrackBuilds(ctx, selected, locks)
	if err != nil {
		return nil, err
	}
	if selected == nil {
		return endEmptyRun(ctx, s.Found, tracker, s.options), nil
	}
	return s.execute(ctx, selected, tracker, locks)
}

// endEmptyRun writes the reports of a run whose filters have left no test. Like lit, it prints no summary.
func endEmptyRun(ctx context.Context, found *suite.Found, tracker *prebuilt.Tracker, options *Options) *report.Run {
	record := newRecord(ctx, found, options)
	endBuilds(ctx, tracker, record)
	record.Warnings = options.log().Warnings()
	options.Reports.Write(ctx, record, nil)
	for _, message := range record.Errors {
		options.log().Report(diag.Error, "", message)
	}
	if options.Strict {
		options.log().Report(diag.Error, "", strings.Join(record.Findings(), "; ")+" (--strict)")
	}
	return record
}

// CheckOutputs returns an error if a report or the event file cannot be written.
func CheckOutputs(options *Options) error {
	if err := options.Reports.Check(); err != nil || options.EventsFile == "" {
		return err
	}
	for _, output := range options.Reports.Outputs {
		if output.Path == options.EventsFile {
			return fmt.Errorf("%s is given for both --events and a report", options.EventsFile)
		}
	}
	return report.CheckWritable(options.EventsFile)
}

// checkFormat refuses a selected test whose format cannot do what the run asks.
func checkFormat(item *selection.Item, options *Options) error {
	dir := item.Test.Dir
	if item.Declined || dir.Python == nil {
		return nil
	}
	if options.Workspace.Archives.Out != "" && item.Test.Suite.Machine != nil {
		return fmt.Errorf("--archive-out cannot pack the files of %s, which runs in Python because %s; "+
			"leave it out, or share the execution root with the run-only job", item.Name, dir.WhyPython())
	}
	return dir.Unavailable
}

// TrackBuilds checks that the tests can run here, and unpacks the archive of a run-only run. The selection may be nil.
func (s *Session) TrackBuilds(
	ctx context.Context, selected *selection.Selection, locks *suite.Locks,
) (*prebuilt.Tracker, error) {
	run := prebuilt.Run{
		Found:     s.Found,
		Planner:   s.Planner,
		Locks:     locks,
		Strict:    s.options.Strict,
		OwnFiles:  append(s.OwnFolders(), s.options.OwnFiles()...),
		NoExecute: s.options.Workspace.Plan.NoExecute,
	}
	if selected != nil {
		for _, item := range selected.Chosen {
			if err := checkFormat(item, s.options); err != nil {
				return nil, err
			}
			run.Selected = append(run.Selected, item.Test)
		}
	}
	return s.Builds.Track(ctx, run)
}
