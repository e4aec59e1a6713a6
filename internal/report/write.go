package report

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// A Format is a kind of report.
type Format struct {
	Name string
	// Render writes a run whose tests are in scheduled order.
	Render func(io.Writer, *Run) error
}

// The formats that lit has too.
var (
	JSON      = Format{"JSON", writeJSON}
	XUnit     = Format{"xunit", writeXUnit}
	ResultDB  = Format{"ResultDB", writeResultDB}
	TimeTrace = Format{"time trace", writeTimeTrace}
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

// Write writes every report that it can, and returns the errors of the others.
func (f Files) Write(r *Run) error {
	if len(f.Outputs) == 0 {
		return nil
	}
	view := r.reported(f.FailuresOnly)
	var errs []error
	for _, output := range f.Outputs {
		path := output.Path
		if f.UniqueNames {
			path = uniqueName(path)
		}
		err := writeFile(path, func(w io.Writer) error { return output.Format.Render(w, view) })
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot write the %s report: %w", output.Format.Name, err))
		}
	}
	return errors.Join(errs...)
}

// reported returns the run as reports show it. A shard lists only its own
// tests, so that the shards' reports together name no test twice.
func (r *Run) reported(failuresOnly bool) *Run {
	view := *r
	view.FailuresOnly = r.FailuresOnly || failuresOnly
	view.Tests = slices.DeleteFunc(r.Scheduled(), func(t *Test) bool {
		return r.Shard != nil && t.unselected() || failuresOnly && !t.Verdict.IsFailure()
	})
	return &view
}

func uniqueName(path string) string {
	extension := filepath.Ext(strings.TrimLeft(filepath.Base(path), "."))
	return strings.TrimSuffix(path, extension) + "." + strings.ToLower(rand.Text()[:8]) + extension
}
