package lint

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/directives"
)

var workingDir = sync.OnceValue(func() string {
	dir, _ := os.Getwd() // without one, paths stay absolute
	return files.RealPath(dir)
})

// shown returns a path relative to the working directory, if it lies in it.
func shown(path string) string {
	if inside, err := filepath.Rel(workingDir(), path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

// Position returns "file:line".
func (f Finding) Position() string { return directives.Position(shown(f.File), f.Line) }

// WriteText prints one line for each finding.
func (r *Result) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		fmt.Fprintf(out, "%s: %s [%s]\n", f.Position(), f.Message, f.Rule)
	}
	return out.Flush()
}

// UnreportedLeft returns the uses of spir64_gen that stay, and that no finding reports.
func (r *Result) UnreportedLeft() []Finding {
	reported := map[position]bool{}
	for _, f := range r.Findings {
		if f.Rule == genRule {
			reported[position{f.File, f.Line}] = true
		}
	}
	isReported := func(f Finding) bool { return reported[position{f.File, f.Line}] }
	return slices.DeleteFunc(slices.Clone(r.Left), isReported)
}

// A Document is the JSON form of a result.
type Document struct {
	FormatVersion int       `json:"format_version"`
	Tests         int       `json:"tests"`
	Accepted      int       `json:"accepted"`
	Changed       []string  `json:"changed"`
	Findings      []Finding `json:"findings"`
}

// Document returns the result for --json.
func (r *Result) Document() Document {
	d := Document{FormatVersion: 1, Tests: r.Tests, Accepted: r.Accepted, Changed: []string{}, Findings: []Finding{}}
	for _, change := range r.Changes {
		d.Changed = append(d.Changed, filepath.ToSlash(shown(change.File)))
	}
	for _, f := range r.Findings {
		f.File = filepath.ToSlash(shown(f.File))
		d.Findings = append(d.Findings, f)
	}
	return d
}
