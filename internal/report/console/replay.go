package console

import (
	"errors"
	"io"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// Replay writes the reports of a run that has ended, prints it, and returns its exit status.
func Replay(run *report.Run, files report.Files, options Options, stdout, stderr io.Writer) (status int, err error) {
	err = files.Write(run)
	out := New(stdout, stderr, options, func() {})
	defer out.Close()
	if options.Results != Off {
		out.Begin(run.Selected, len(run.Tests), run.Workers)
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
	out.Summary(run)
	return run.ExitStatus(), err
}
