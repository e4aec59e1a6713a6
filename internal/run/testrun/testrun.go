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
	BalanceFile    string
	QuarantineFile string
	// Rerun is the start of a command that would run one test as this run does.
	Rerun []string

	Stdout, Stderr io.Writer
}

func (o *Options) log() *diag.Log { return o.Workspace.Suite.Log }

// Run returns the exit status. An error means that the set-up is at fault, or that ctx ended before any test.
// The reports then hold that error.
func Run(ctx context.Context, options *Options) (status int, err error) {
	if options.Listing != (Listing{}) {
		return 0, listOnly(ctx, options)
	}
	// The file of --balance may be one of the old reports, so it is read before they go.
	times, err := selection.ReadTimes(options.BalanceFile)
	if err != nil {
		err = fmt.Errorf("--balance: %w", err)
	}
	if err = errors.Join(err, RemoveOldOutputs(options)); err == nil {
		status, err = run(ctx, options, times)
	}
	if err != nil {
		options.Reports.WriteSetUpError(ctx, err)
	}
	return status, err
}

// RemoveOldOutputs removes the reports, the event file and the archive of an earlier run that has the same options.
func RemoveOldOutputs(options *Options) error {
	err := errors.Join(options.Reports.RemoveOld(), report.RemoveOldJournal(options.EventsFile))
	// In any other mode, --archive-out is probably a slip for --archive, and names an input.
	if w := options.Workspace; w.Suite.Params["test-mode"] == string(sycl.BuildOnly) && w.Archives.In == "" {
		err = errors.Join(err, prebuilt.RemoveOldArchive(w.Archives.Out))
	}
	return err
}

func listOnly(ctx context.Context, options *Options) error {
	w, _, err := openWorkspace(ctx, options)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, test := range w.Found.Tests {
		if test.IsGuessed() {
			return test.Dir.Unavailable
		}
	}
	return list(w.Found.Tests, options)
}

func run(ctx context.Context, options *Options, times selection.Times) (status int, err error) {
	if err := checkOutputs(options); err != nil { // first, so that a bad path costs no time
		return 0, err
	}
	w, quarantine, err := openWorkspace(ctx, options)
	if err != nil {
		return 0, err
	}
	defer w.Close()
	selected, err := selectTests(w, options, times)
	if err != nil {
		return 0, err
	}
	locks := suite.NewLocks(options.log())
	defer locks.Close()
	tracker, err := trackBuilds(ctx, w, selected, locks, options)
	if err != nil {
		return 0, err
	}
	if selected == nil {
		return endEmptyRun(ctx, w.Found, tracker, options), nil
	}
	return execute(ctx, w, selected, tracker, locks, quarantine, options)
}

// endEmptyRun writes the reports of a run whose filters have left no test. Like lit, it prints no summary.
func endEmptyRun(ctx context.Context, found *suite.Found, tracker *prebuilt.Tracker, options *Options) (status int) {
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
	return record.ExitStatus()
}

func checkOutputs(options *Options) error {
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

// openWorkspace returns an error if the paths name no test.
func openWorkspace(ctx context.Context, options *Options) (*workspace.Workspace, *quarantine, error) {
	quarantine, err := readQuarantine(options.QuarantineFile)
	if err != nil {
		return nil, nil, fmt.Errorf("--quarantine: %w", err)
	}
	o := options.Workspace
	o.WillExecute = true
	o.Plan.Quarantined = quarantine.contains
	o.Live.KeepMasks = o.Plan.Spread
	o.Suite.LitConfig.Order = string(options.Selection.Order)
	o.Suite.AcrossMachines = options.Selection.Shards > 0
	o.Suite.LitConfig.UpdateTests = options.Runner.UpdateTests
	w, err := workspace.Open(ctx, options.Paths, o)
	if err != nil {
		return nil, nil, err
	}
	if len(w.Found.Tests) == 0 {
		w.Close()
		return nil, nil, suite.ErrNoTests
	}
	quarantine.warnOfUnmatched(w, options)
	return w, quarantine, nil
}

// selectTests returns nil if the filters match nothing and that is allowed.
func selectTests(w *workspace.Workspace, options *Options, times selection.Times) (*selection.Selection, error) {
	log := options.log()
	discovered := len(w.Found.Tests)
	from := selection.Source{
		Tests: w.Found.Tests, Planner: w.Planner, Balance: times, Workers: options.Runner.Workers, Log: log,
	}
	selected, err := selection.Select(from, options.Selection)
	switch {
	case errors.Is(err, selection.ErrNoMatch) && options.AllowEmptyRuns:
		log.Warnf("%v (of %d discovered), which --allow-empty-runs permits", err, discovered)
		return nil, nil
	case errors.Is(err, selection.ErrNoMatch):
		return nil, fmt.Errorf("%w (of %d discovered); use --allow-empty-runs if that is fine", err, discovered)
	case err != nil:
		return nil, err
	}
	for _, item := range selected.Chosen {
		if err := checkFormat(item, options); err != nil {
			return nil, err
		}
	}
	if len(selected.Chosen) == 0 {
		log.Warnf("shard does not contain any tests; consider decreasing the number of shards")
	}
	return selected, nil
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

// trackBuilds accepts a nil selection.
func trackBuilds(
	ctx context.Context, w *workspace.Workspace, selected *selection.Selection, locks *suite.Locks, options *Options,
) (*prebuilt.Tracker, error) {
	run := prebuilt.Run{
		Found:     w.Found,
		Planner:   w.Planner,
		Locks:     locks,
		Strict:    options.Strict,
		OwnFiles:  append(w.OwnFolders(), options.EventsFile, options.Workspace.Archives.Out),
		NoExecute: options.Workspace.Plan.NoExecute,
	}
	for _, output := range options.Reports.Outputs {
		run.OwnFiles = append(run.OwnFiles, output.Path)
	}
	if selected != nil {
		for _, item := range selected.Chosen {
			run.Selected = append(run.Selected, item.Test)
		}
	}
	return w.Builds.Track(ctx, run)
}
