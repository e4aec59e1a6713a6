package testrun

import (
	"errors"
	"io"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/internal/report/htmlreport"
	"github.com/e2elit/e2elit/runner"
)

// Reports are the files to write at the end of a run, a merge or a replay.
type Reports struct {
	Outputs []report.Output
	report.WriteOptions
}

// Check finds a path that cannot be written.
func (r *Reports) Check() error {
	for _, output := range r.Outputs {
		if err := report.CheckWritable(output.Path); err != nil {
			return err
		}
	}
	return nil
}

// Write writes every report that it can.
func (r *Reports) Write(run *report.Run) error {
	options := r.WriteOptions
	options.HTML = htmlreport.Write
	return report.Write(run, r.Outputs, options)
}

// Replay shows and reports a run that has ended, and returns its exit status.
func Replay(run *report.Run, reports Reports, options console.Options, stdout, stderr io.Writer) (status int, err error) {
	err = reports.Write(run)
	out := console.New(stdout, stderr, options, func() {})
	defer out.Close()
	if options.Results != console.Off {
		out.Begin(run.Selected, len(run.Tests), run.Workers)
		for _, t := range run.Scheduled() {
			if t.Verdict == runner.Excluded {
				continue
			}
			log, readErr := t.Output()
			shown := &report.Test{Result: t.Result, Rerun: t.Rerun}
			shown.Log, err = log, errors.Join(err, readErr)
			out.Result(shown)
		}
	}
	out.Summary(run)
	return run.ExitStatus(), err
}

// MergeFiles reads reports and joins them. The caller closes the result.
func MergeFiles(paths []string) (*report.Run, error) {
	runs := make([]*report.Run, 0, len(paths))
	defer func() {
		for _, run := range runs {
			run.Close()
		}
	}()
	for _, path := range paths {
		run, err := report.Read(path)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return report.Merge(runs, paths)
}
