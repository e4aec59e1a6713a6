// Package testrun takes one run from its paths to its exit status:
// discover, select, plan, execute, report.
package testrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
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
func Run(ctx context.Context, options *Options) (status int, err error) {
	// The files come first, so that a bad path costs no time.
	if err := checkOutputs(options); err != nil {
		return 0, err
	}
	quarantined, err := readQuarantine(options.QuarantineFile)
	if err != nil {
		return 0, fmt.Errorf("--quarantine: %w", err)
	}
	times, err := selection.ReadTimes(options.BalanceFile)
	if err != nil {
		return 0, fmt.Errorf("--balance: %w", err)
	}

	w, err := openWorkspace(ctx, options, quarantined)
	if err != nil {
		return 0, err
	}
	defer w.Close()
	if len(w.Found.Tests) == 0 {
		return 0, suite.ErrNoTests
	}
	if options.Listing != (Listing{}) {
		return 0, list(w.Found.Tests, options)
	}
	selected, err := selectTests(w, options, times)
	if err != nil {
		return 0, err
	}
	tracker, err := trackBuilds(ctx, w, selected, options)
	if err != nil {
		return 0, err
	}
	if selected == nil {
		empty := report.Run{Strict: options.Strict}
		status, err = empty.ExitStatus(), tracker.End()
	} else {
		status, err = execute(ctx, w, selected, tracker, options)
	}
	return status, errors.Join(err, tracker.Pack(ctx))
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

func openWorkspace(
	ctx context.Context, options *Options, quarantined func(runner.Test) bool,
) (*workspace.Workspace, error) {
	o := options.Workspace
	o.WillExecute = true
	o.Plan.Quarantined = quarantined
	o.Live.KeepMasks = o.Plan.Spread
	o.Suite.LitConfig.Order = string(options.Selection.Order)
	o.Suite.LitConfig.UpdateTests = options.Runner.UpdateTests
	return workspace.Open(ctx, options.Paths, o)
}

// selectTests returns nil if the filters match nothing and that is allowed.
func selectTests(w *workspace.Workspace, options *Options, times selection.Times) (*selection.Selection, error) {
	log, discovered := options.log(), len(w.Found.Tests)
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
	if len(selected.Chosen) == 0 {
		log.Warnf("shard does not contain any tests; consider decreasing the number of shards")
	}
	if selected.Shard != nil { // so that merge does not take a build's report for that of a run
		selected.Shard.BuildOnly = slices.ContainsFunc(w.Found.Machines(), func(m *sycl.Machine) bool {
			return m.Mode == sycl.BuildOnly
		})
	}
	return selected, nil
}

// trackBuilds accepts a nil selection.
func trackBuilds(
	ctx context.Context, w *workspace.Workspace, selected *selection.Selection, options *Options,
) (*prebuilt.Tracker, error) {
	run := prebuilt.Run{
		Found:     w.Found,
		Planner:   w.Planner,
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
