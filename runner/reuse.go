package runner

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/shell"
)

// buildRecords remembers which files each build step of a job made, so that a
// retry or the next device need not compile again. A step is reused only if
//   - it comes before the first run step, whose effects could be its inputs;
//   - it and all steps before it have the same text as when it ran;
//   - it is a single call of the compiler, so that no cleaning up is skipped along with it; and
//   - it made files under %t, and they are all unchanged.
type buildRecords struct {
	outputs map[[sha256.Size]byte]fileStates // by buildTracker.key
}

type fileStates map[string]fs.FileInfo

// A buildTracker reads and updates the records during one attempt. A nil tracker reuses nothing.
type buildTracker struct {
	records    *buildRecords
	prefix     string // %t
	reuse      bool
	key        [sha256.Size]byte // a digest of the commands so far
	before     fileStates        // the files before the current step; nil unless the step is to be recorded
	sawRunStep bool
}

func (r *buildRecords) newTracker(prefix string, reuse bool) *buildTracker {
	if r == nil {
		return nil
	}
	if r.outputs == nil {
		r.outputs = map[[sha256.Size]byte]fileStates{}
	}
	return &buildTracker{records: r, prefix: prefix, reuse: reuse}
}

// canSkip must be called before each step. It reports whether the step's outputs are still there, unchanged.
func (t *buildTracker) canSkip(step *Step, line *shell.Line) bool {
	if t == nil {
		return false
	}
	t.before = nil
	if step.Phase != PhaseBuild {
		t.sawRunStep = true
	}
	if t.sawRunStep {
		return false
	}
	t.key = sha256.Sum256(append(t.key[:], step.Command...))
	if !step.Compiles || len(line.Commands()) != 1 {
		return false
	}
	now := filesUnder(t.prefix)
	outputs := t.records.outputs[t.key]
	if t.reuse && len(outputs) > 0 && len(outputs.changedIn(now)) == 0 {
		return true
	}
	delete(t.records.outputs, t.key)
	t.before = now
	return false
}

// recordOutputs must be called after each step that succeeded.
func (t *buildTracker) recordOutputs() {
	if t != nil && t.before != nil {
		t.records.outputs[t.key] = filesUnder(t.prefix).changedIn(t.before)
	}
}

// changedIn returns the files that are missing or different in other.
func (s fileStates) changedIn(other fileStates) fileStates {
	changed := fileStates{}
	for path, info := range s {
		if other[path] == nil || !sameFileState(info, other[path]) {
			changed[path] = info
		}
	}
	return changed
}

func sameFileState(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}

// sameEntry compares two results of entriesUnder, either of which may be nil. A folder's content does not count.
func sameEntry(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.IsDir() && b.IsDir() || sameFileState(a, b)
}

// filesUnder lists the regular files among entriesUnder.
func filesUnder(prefix string) fileStates {
	states := entriesUnder(prefix)
	maps.DeleteFunc(states, func(_ string, info fs.FileInfo) bool { return !info.Mode().IsRegular() })
	return states
}

// entriesUnder lists the files, links and folders whose path starts with prefix.
// One that cannot be read counts as missing.
func entriesUnder(prefix string) fileStates {
	states := fileStates{}
	dir, stem := filepath.Split(prefix)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stem) {
			continue
		}
		_ = filepath.WalkDir(dir+entry.Name(), func(path string, file fs.DirEntry, err error) error {
			if err == nil {
				if info, err := file.Info(); err == nil {
					states[path] = info
				}
			}
			return nil
		})
	}
	return states
}
