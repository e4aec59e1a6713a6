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
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt/archive"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/run/selection"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/workspace"
	"github.com/e2elit/e2elit/runner"
)

// Options hold a whole command line, divided by who reads it.
type Options struct {
	Paths     []string
	Workspace workspace.Options
	Selection selection.Options
	Plan      plan.Options
	Runner    runner.Options
	Console   console.Options
	Reports   report.Files
	Devices   DeviceOptions
	Listing   Listing
	Archives  Archives

	MaxTime        time.Duration
	Strict         bool
	IgnoreFail     bool
	AllowEmptyRuns bool
	SkipHistory    bool
	EventsFile     string
	BalanceFile    string
	QuarantineFile string
	ValgrindArgs   []string
	// Rerun is the start of a command that would run one test as this run does.
	Rerun []string

	Stdout, Stderr io.Writer
}

// A run holds what the stages hand on to each other.
type run struct {
	Options
	log       *diag.Log
	workspace *workspace.Workspace
	found     *suite.Found
	planner   *plan.Planner
	selected  *selection.Selection
	stages    map[*suite.Suite]stage
	archive   *archive.Reader    // with --archive
	toPack    *manifest.Manifest // the execution root's, once a build has ended
}

// Run returns the exit status. An error means that the set-up is at fault, or that ctx ended before any test.
func Run(ctx context.Context, options Options) (status int, err error) {
	r := &run{Options: options, log: options.Workspace.Log}
	if err := r.checkFiles(); err != nil {
		return 0, err
	}
	if r.workspace, err = workspace.Open(r.Workspace); err != nil {
		return 0, err
	}
	defer r.workspace.Close()
	closeArchive, err := r.openArchives()
	if err != nil {
		return 0, err
	}
	defer closeArchive()
	if r.found, err = r.workspace.Discover(ctx, r.Paths); err != nil {
		return 0, err
	}
	if len(r.found.Tests) == 0 {
		return 0, suite.ErrNoTests
	}
	if r.planner, err = r.newPlanner(); err != nil {
		return 0, err
	}
	if r.Listing != (Listing{}) {
		return 0, r.list()
	}
	if err := r.selectTests(); err != nil {
		return 0, err
	}
	if err := r.openStages(ctx); err != nil {
		return 0, err
	}
	if r.selected == nil {
		status, err = r.allowedEmptyStatus(), r.endStages()
	} else {
		status, err = r.execute(ctx)
	}
	return status, errors.Join(err, r.pack(ctx))
}

// checkFiles finds a bad path before any time is spent.
func (r *run) checkFiles() (err error) {
	if err := r.Reports.Check(); err != nil {
		return err
	}
	if r.EventsFile != "" {
		if slices.ContainsFunc(r.Reports.Outputs, func(o report.Output) bool { return o.Path == r.EventsFile }) {
			return fmt.Errorf("%s is given for both --events and a report", r.EventsFile)
		}
		if err := report.CheckWritable(r.EventsFile); err != nil {
			return err
		}
	}
	if r.QuarantineFile != "" {
		if r.Plan.Quarantined, err = readQuarantine(r.QuarantineFile); err != nil {
			return fmt.Errorf("--quarantine: %w", err)
		}
	}
	if r.BalanceFile != "" {
		if r.Selection.Balance, err = selection.ReadTimes(r.BalanceFile); err != nil {
			return fmt.Errorf("--balance: %w", err)
		}
	}
	return nil
}

func (r *run) newPlanner() (*plan.Planner, error) {
	options := r.Plan
	options.Log, options.TempVariables = r.log, r.workspace.TempVariables
	options.ConfigTimeout = r.found.Timeout
	options.PerTestCoverage = options.PerTestCoverage || r.found.PerTestCoverage
	if asked, forced := options.ConfigTimeout, options.Timeout; asked != nil && forced != nil && *asked != *forced {
		r.log.Notef("the configuration asks for a timeout of %d seconds, but --timeout makes it %d", *asked, *forced)
	}
	var err error
	options.ShellCommand, err = externalShell(r.Workspace.Settings, r.ValgrindArgs, r.found.Tests)
	return &plan.Planner{Options: options}, err
}

// selectTests leaves r.selected nil if the filters match nothing and that is allowed.
func (r *run) selectTests() (err error) {
	r.Selection.Workers, r.Selection.Log = r.Runner.Workers, r.log
	r.Selection.Requirements = r.planner.Requirements
	r.selected, err = selection.Select(r.found.Tests, r.planner.Tests, r.Selection)
	switch {
	case errors.Is(err, selection.ErrNoMatch) && r.AllowEmptyRuns:
		r.log.Warnf("%v (of %d discovered), which --allow-empty-runs permits", err, len(r.found.Tests))
		return nil
	case errors.Is(err, selection.ErrNoMatch):
		return fmt.Errorf("%w (of %d discovered); use --allow-empty-runs if that is fine", err, len(r.found.Tests))
	case err == nil && len(r.selected.Chosen) == 0:
		r.log.Warnf("shard does not contain any tests; consider decreasing the number of shards")
	}
	return err
}

func (r *run) allowedEmptyStatus() int {
	empty := report.Run{Strict: r.Strict}
	return empty.ExitStatus()
}
