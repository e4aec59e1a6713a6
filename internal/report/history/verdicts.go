package history

import (
	"encoding/json"
	"io"
	"path/filepath"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/runner"
)

// lit's file only says whether a test failed, so the verdicts go into a file beside it.
const (
	verdictsName    = ".e2elit-verdicts.json"
	verdictsVersion = 1
)

type verdictsFile struct {
	FormatVersion int                      `json:"format_version"`
	Tests         map[string]storedVerdict `json:"tests"`
}

type storedVerdict struct {
	Verdict runner.Verdict `json:"verdict"`
	// Time is the entry of lit's file that goes with it. If that has changed, lit has run the test since.
	Time string `json:"time"`
}

// addVerdicts completes the entries that were read from lit's file in dir.
func (times Times) addVerdicts(dir string) {
	var file verdictsFile
	text, _ := files.ReadText(filepath.Join(dir, verdictsName)) // an unreadable file counts as absent
	if json.Unmarshal(text, &file) != nil || file.FormatVersion != verdictsVersion {
		return
	}
	for path, stored := range file.Tests {
		if entry, found := times[path]; found && entry.time() == stored.Time {
			entry.Verdict = stored.Verdict
			times[path] = entry
		}
	}
}

func (times Times) writeVerdicts(dir string) error {
	file := verdictsFile{FormatVersion: verdictsVersion, Tests: map[string]storedVerdict{}}
	for path, entry := range times {
		if entry.Verdict != "" {
			file.Tests[path] = storedVerdict{entry.Verdict, entry.time()}
		}
	}
	if len(file.Tests) == 0 {
		return nil
	}
	return files.WriteAtomic(filepath.Join(dir, verdictsName), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(file)
	})
}
