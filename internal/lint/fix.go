package lint

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/textdiff"
	"github.com/e2elit/e2elit/internal/directives/runline"
)

// A Change is the migration of one file.
type Change struct {
	File          string
	before, after []byte
	// undefined lists the substitutions that the change brings in, and that e2elit defines but the suite does not.
	undefined []string
	config    string // the suite's lit.cfg.py
}

// migrate returns the change, or nil if there is none, and the uses of spir64_gen that remain.
// Their line numbers are those of the changed file.
func (t *test) migrate() (change *Change, left []Finding) {
	uses, edits := t.planMigration()
	if len(edits) > 0 {
		change = &Change{File: t.path, before: t.data, after: runline.Apply(t.data, edits)}
		change.undefined = t.undefinedKeysIn(change)
		change.config = t.profile().Revision.ConfigFile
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

// undefinedKeysIn returns the keys that a change adds, and that lit would not know.
// A suite without a lit.cfg.py is run by e2elit alone, so it has none.
func (t *test) undefinedKeysIn(change *Change) (keys []string) {
	revision := t.profile().Revision
	if revision.ConfigFile == "" {
		return nil
	}
	for _, key := range t.folder.keys {
		isAdded := bytes.Count(change.after, []byte(key)) > bytes.Count(change.before, []byte(key))
		definesKey := func(file configFile) bool {
			_, found := file.find(key)
			return found
		}
		if isAdded && !slices.Contains(revision.Substitutions, key) &&
			!slices.ContainsFunc(t.folder.files, definesKey) {
			keys = append(keys, key)
		}
	}
	return keys
}

// WarnOfUndefinedKeys logs one warning for each substitution that the changes bring in and their suite lacks.
func (r *Result) WarnOfUndefinedKeys(log *diag.Log) {
	users := map[string][]string{} // by the text of the warning
	for _, change := range r.Changes {
		for _, key := range change.undefined {
			text := fmt.Sprintf("the fix writes %s, which %s does not define; e2elit supplies it, but lit will fail on",
				key, shown(change.config))
			users[text] = append(users[text], shown(change.File))
		}
	}
	for _, text := range slices.Sorted(maps.Keys(users)) {
		log.Warnf("%s %s", text, diag.ListSome(users[text]))
	}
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
