package lint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// DefaultBaseline is looked for in a suite's root unless another file is named.
const DefaultBaseline = "e2elit-baseline.json"

const baselineVersion = 1

// An identity is what a baseline stores of a finding. It has no line number and no message,
// so that neither moving a line nor a new e2elit changes it.
type identity struct {
	File    string `json:"file"` // relative to the suite's root
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
}

type baselineEntry struct {
	identity
	Count int `json:"count"`
}

type baselineFile struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

func (f Finding) identity() identity {
	file := f.File
	if inside, err := filepath.Rel(f.suite.SourceRoot, file); err == nil {
		file = filepath.ToSlash(inside)
	}
	return identity{file, f.Rule, strings.ToValidUTF8(f.subject, "?")}
}

// baselinePath returns the suite's baseline, and whether the user named the file, which then has to exist.
func (l *linter) baselinePath(given string) (path string, named bool) {
	if given != "" {
		return given, true
	}
	path = cmp.Or(l.suite.File.Lint.Baseline, DefaultBaseline)
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.suite.SourceRoot, path)
	}
	return path, l.suite.File.Lint.Baseline != ""
}

func readBaseline(path string, mustExist bool) (map[identity]int, error) {
	counts := map[identity]int{}
	data, err := files.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mustExist:
		return nil, fmt.Errorf("the baseline %s does not exist; --write-baseline makes it", shown(path))
	case errors.Is(err, fs.ErrNotExist):
		return counts, nil
	case err != nil:
		return nil, err
	}
	var file baselineFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s is no baseline: %w; repair it, or remove it and use --write-baseline",
			shown(path), err)
	}
	if file.Version != baselineVersion {
		return nil, fmt.Errorf("%s has format version %d, and this e2elit reads baselines of version %d",
			shown(path), file.Version, baselineVersion)
	}
	for _, entry := range file.Findings {
		counts[entry.identity] += max(entry.Count, 1)
	}
	return counts, nil
}

// covers reports whether this run would have found an entry again if it still applied.
func (l *linter) covers(entry identity) bool {
	return (l.whole || l.linted[entry.File]) && !slices.Contains(l.suite.File.Lint.Disable, entry.Rule)
}

func (r *Result) checkOneSuite(given string) error {
	if given != "" && len(r.suites) > 1 {
		return fmt.Errorf("--baseline is for one suite, and the paths name %d; "+
			"set lint.baseline in each e2elit.toml", len(r.suites))
	}
	return nil
}

// ApplyBaselines takes out the findings that the suites' baselines accept. A given file replaces a suite's own.
func (r *Result) ApplyBaselines(given string) error {
	if err := r.checkOneSuite(given); err != nil {
		return err
	}
	for _, l := range r.suites {
		counts, err := readBaseline(l.baselinePath(given))
		if err != nil {
			return err
		}
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
			if f.suite != l.suite || counts[f.identity()] == 0 {
				return false
			}
			counts[f.identity()]--
			r.Accepted++
			return true
		})
		for entry, count := range counts {
			if l.covers(entry) {
				r.Gone += count
			}
		}
	}
	return nil
}

// WriteBaselines accepts all the findings. The entries of files that were not linted stay.
func (r *Result) WriteBaselines(given string) (paths []string, err error) {
	if err := r.checkOneSuite(given); err != nil {
		return nil, err
	}
	for _, l := range r.suites {
		path, _ := l.baselinePath(given)
		counts, err := readBaseline(path, false)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(counts, func(entry identity, _ int) bool { return l.covers(entry) })
		found := map[identity]int{}
		for _, f := range r.Findings {
			if f.suite == l.suite {
				found[f.identity()]++
			}
		}
		maps.Copy(counts, found)
		if err := files.WriteAtomic(path, func(w io.Writer) error { return writeBaseline(w, counts) }); err != nil {
			return nil, err
		}
		paths = append(paths, shown(path))
	}
	r.Accepted = len(r.Findings)
	r.Findings = nil
	return paths, nil
}

// writeBaseline puts each entry on a line of its own, in order, so that changes merge well.
func writeBaseline(w io.Writer, counts map[identity]int) error {
	var lines []string
	for entry, count := range counts {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(baselineEntry{entry, count}); err != nil {
			return err
		}
		lines = append(lines, "\n  "+strings.TrimSpace(line.String()))
	}
	slices.Sort(lines)
	_, err := fmt.Fprintf(w, "{\"version\": %d, \"findings\": [%s\n]}\n", baselineVersion, strings.Join(lines, ","))
	return err
}
