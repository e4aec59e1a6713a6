package console

import (
	"context"
	"errors"
	"io"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// ShowWarnings prints the warnings of a run that was not followed as it happened.
func (c *Console) ShowWarnings(warnings []string) {
	for _, warning := range warnings {
		c.Message("e2elit: warning: " + warning)
	}
}

// Replay writes the reports of a run that has ended, prints it, and returns its exit status.
func Replay(
	ctx context.Context, run *report.Run, files report.Files, options Options, stdout, stderr io.Writer,
) (status int, err error) {
	files.Write(ctx, run, nil)
	out := New(stdout, stderr, options, func() {})
	defer out.Close()
	defer context.AfterFunc(ctx, out.Stopping)()
	if options.Results != Off {
		withCases := run.Selected + len(run.Tests) - len(run.WithoutCases())
		out.Begin(withCases, len(run.Tests), run.Workers)
		for _, t := range run.Scheduled() {
			if t.Verdict == runner.Excluded {
				continue
			}
			log, readErr := t.Output()
			err = errors.Join(err, readErr)
			shown := &report.Test{Result: t.Result, Rerun: t.Rerun}
			shown.Log = log
			out.Result(shown)
		}
	}
	out.ShowWarnings(run.Warnings)
	out.Summary(run)
	return run.ExitStatus(), err
}
