// Package baseline reads and writes the file in which a suite accepts findings of lint, matrix and run-only.
package baseline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/suite"
)

// DefaultName is looked for in a suite's root unless another file is named.
const DefaultName = "e2elit-baseline.json"

const version = 1

// An Entry is what a baseline stores of a finding. It has no line number and no message,
// so that neither moving a line nor a new e2elit changes it.
type Entry struct {
	File    string `json:"file"` // relative to the suite's root
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
}

// NewEntry returns the entry for a finding about the text subject.
func NewEntry(file, rule, subject string) Entry {
	subject = strings.Join(strings.Fields(subject), " ")
	return Entry{file, rule, strings.ToValidUTF8(subject, "?")}
}

// JSON returns the entry as it can be written into the file.
func (e Entry) JSON() string { return encode(e) }

func encode(entry any) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entry) // strings and numbers always encode
	return strings.TrimSpace(line.String())
}

// Counts holds how many findings each entry accepts.
type Counts map[Entry]int

type countedEntry struct {
	Entry
	Count int `json:"count"`
}

// PathOf returns a suite's baseline, and whether its e2elit.toml names the file, which then has to exist.
func PathOf(s *suite.Suite) (path string, named bool) {
	path = cmp.Or(s.File.Lint.Baseline, DefaultName)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.SourceRoot, path)
	}
	return path, s.File.Lint.Baseline != ""
}

// Read returns the entries of the file at path. Its errors call the file name.
func Read(path, name string, mustExist bool) (Counts, error) {
	counts := Counts{}
	data, err := files.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mustExist:
		return nil, fmt.Errorf("the baseline %s does not exist; --write-baseline makes it", name)
	case errors.Is(err, fs.ErrNotExist):
		return counts, nil
	case err != nil:
		return nil, err
	}
	var file struct {
		Version  int            `json:"version"`
		Findings []countedEntry `json:"findings"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s is no baseline: %w; repair it, or remove it and use --write-baseline", name, err)
	}
	if file.Version != version {
		return nil, fmt.Errorf("%s has format version %d, and this e2elit reads baselines of version %d",
			name, file.Version, version)
	}
	for _, finding := range file.Findings {
		counts[finding.Entry] += max(finding.Count, 1)
	}
	return counts, nil
}

// Write puts each entry on a line of its own, in order, so that changes merge well.
func (c Counts) Write(w io.Writer) error {
	var lines []string
	for entry, count := range c {
		lines = append(lines, "\n  "+encode(countedEntry{entry, count}))
	}
	slices.Sort(lines)
	_, err := fmt.Fprintf(w, "{\"version\": %d, \"findings\": [%s\n]}\n", version, strings.Join(lines, ","))
	return err
}
