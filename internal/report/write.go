package report

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Format is a kind of report.
type Format struct {
	Name string
	// Render writes a run whose tests are in scheduled order.
	Render func(io.Writer, *Run) error
	// Start matches the first bytes of such a report.
	Start *regexp.Regexp
}

// The formats that lit has too.
var (
	JSON      = Format{"JSON", writeJSON, litJSONStart}
	XUnit     = Format{"xunit", writeXUnit, regexp.MustCompile(`^<\?xml[^>]*>\s*<testsuites`)}
	ResultDB  = Format{"ResultDB", writeResultDB, litJSONStart}
	TimeTrace = Format{"time trace", writeTimeTrace, regexp.MustCompile(`^\{\s*"traceEvents"`)}
	WTT       = Format{"WTT", writeWTT, regexp.MustCompile(`^<\?xml[^>]*>\s*<WTT-Logger`)}

	litJSONStart = regexp.MustCompile(`^\{\s*"__version__"`)
)

// An Output is a report to write.
type Output struct {
	Format Format
	Path   string
}

// Files are the reports to write at the end of a run, a merge or a replay.
type Files struct {
	Outputs      []Output
	FailuresOnly bool
	UniqueNames  bool // put a random part before each file's extension
}

// Check returns an error for the first path that cannot be written.
func (f Files) Check() error {
	for _, output := range f.Outputs {
		if err := CheckWritable(output.Path); err != nil {
			return err
		}
	}
	return nil
}

// RemoveOld removes the reports that an earlier run left at the paths, so that they cannot pass for this run's
// if it ends without writing any. A file that is not such a report stays until a report replaces it.
func (f Files) RemoveOld() (err error) {
	if f.UniqueNames {
		return nil
	}
	for _, output := range f.Outputs {
		err = errors.Join(err, removeIfStartsWith(output.Path, output.Format.Start), RemoveOldJournal(output.Path))
	}
	return err
}

// Write writes every report that it can and then, unless it is nil, ends the journal. Whatever fails is added to
// the run's errors, and the files that were written before are written again, so that none hides the failure.
// Once ctx has ended, a pipe whose reader stalls is given up.
func (f Files) Write(ctx context.Context, r *Run, journal *Journal) {
	outputs := slices.Clone(f.Outputs)
	for i := range outputs {
		if f.UniqueNames {
			outputs[i].Path = uniqueName(outputs[i].Path)
		}
	}
	// Files come before pipes, which can block.
	files := slices.DeleteFunc(slices.Clone(outputs), func(o Output) bool { return isStream(o.Path) })
	streams := slices.DeleteFunc(outputs, func(o Output) bool { return !isStream(o.Path) })
	if journal != nil && journal.Err() != nil {
		r.AddError(journal.Err())
	}
	errorsBefore := len(r.Errors)
	files = f.writeEach(ctx, r, files)
	f.writeEach(ctx, r, streams)
	if len(r.Errors) > errorsBefore && r.Stop.Kind == "" { // what ended the wait for a pipe
		r.Stop = StopFor(context.Cause(ctx))
	}
	if journal != nil {
		r.AddError(journal.Close(r))
	}
	if len(r.Errors) > errorsBefore {
		f.writeEach(ctx, r, files)
	}
}

// writeEach returns the outputs that it has written.
func (f Files) writeEach(ctx context.Context, r *Run, outputs []Output) (written []Output) {
	for _, output := range outputs {
		view := r.reported(f.FailuresOnly)
		err := WriteFile(ctx, output.Path, func(w io.Writer) error { return output.Format.Render(w, view) })
		if err == nil {
			written = append(written, output)
		} else {
			r.AddError(fmt.Errorf("cannot write the %s report: %w", output.Format.Name, err))
		}
	}
	return written
}

// WriteSetUpError writes reports that hold nothing but the reason why a run could not start. It leaves alone
// pipes, and the files that [Files.RemoveOld] did not take for reports.
func (f Files) WriteSetUpError(ctx context.Context, cause error) {
	f.Outputs = slices.DeleteFunc(slices.Clone(f.Outputs), func(o Output) bool {
		_, err := os.Stat(o.Path)
		return err == nil && !f.UniqueNames
	})
	r := &Run{Errors: []string{cause.Error()}, Setup: SetupOfHost(), GaveUp: time.Now()}
	if signal, ok := errors.AsType[SignalError](context.Cause(ctx)); ok {
		r.Stop = StopFor(signal)
	}
	f.Write(ctx, r, nil) // if that fails too, the cause is still the error to show
}

// reported returns the run as reports show it. A shard keeps to its own
// tests, so that the shards' reports together name no test twice.
func (r *Run) reported(failuresOnly bool) *Run {
	view := *r
	view.LeastStatus = r.ExitStatus()
	if failuresOnly {
		view.StrictFindings = r.Findings()
		view.FailuresOnly = true
	}
	view.Tests = slices.DeleteFunc(r.Scheduled(), func(t *Test) bool {
		return r.Shard != nil && t.unselected() || failuresOnly && !t.Verdict.IsFailure()
	})
	return &view
}

func uniqueName(path string) string {
	extension := filepath.Ext(strings.TrimLeft(filepath.Base(path), "."))
	return strings.TrimSuffix(path, extension) + "." + strings.ToLower(rand.Text()[:8]) + extension
}
