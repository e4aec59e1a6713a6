package lint

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/textdiff"
	"github.com/e2elit/e2elit/internal/lint/runline"
)

// A Change is the migration of one file.
type Change struct {
	File          string
	before, after []byte
}

// migrate returns the change, or nil if there is none, and the uses of spir64_gen that remain.
// Their line numbers are those of the changed file.
func (t *test) migrate() (change *Change, left []Finding) {
	uses, edits := t.planMigration()
	if len(edits) > 0 {
		change = &Change{t.path, t.data, runline.Apply(t.data, edits)}
		uses, _ = readTest(t.folder, t.source, change.after).planMigration()
	}
	for _, use := range uses {
		if use.Obstacle != nil {
			message := "spir64_gen stays, because " + use.Obstacle.Error()
			left = append(left, reporter{t, genRule}.finding(positionOf(use.Word.At), "", message))
		}
	}
	return change, left
}

// WriteChanges replaces the files.
func (r *Result) WriteChanges() error {
	for _, change := range r.Changes {
		if err := files.ReplaceAtomic(change.File, change.after); err != nil {
			return err
		}
	}
	return nil
}

// WriteDiff shows the changes in the form that `patch -p0` takes.
func (r *Result) WriteDiff(ctx context.Context, w io.Writer) error {
	out := bufio.NewWriter(w)
	options := textdiff.Options{Unified: true, Context: 3, Rewrite: markUnendedLine}
	for _, change := range r.Changes {
		name := patchName(change.File)
		before := textdiff.Input{Name: name, Reader: bytes.NewReader(change.before)}
		after := textdiff.Input{Name: name, Reader: bytes.NewReader(change.after)}
		if _, err := textdiff.Compare(ctx, out, before, after, options); err != nil {
			return err
		}
	}
	return out.Flush()
}

// patchName returns a file's name for a diff header.
// patch refuses a symbolic link, and ends a name at a space unless a tab follows the name.
func patchName(file string) string {
	name := filepath.ToSlash(shown(files.RealPath(file)))
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

func markUnendedLine(line string) (string, error) {
	if !strings.HasSuffix(line, "\n") {
		line += "\n\\ No newline at end of file\n"
	}
	return line, nil
}
