package lint

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/suite/baseline"
)

func (f Finding) identity() baseline.Entry {
	file := f.File
	if inside, err := filepath.Rel(f.suite.SourceRoot, file); err == nil {
		file = filepath.ToSlash(inside)
	}
	return baseline.NewEntry(file, f.Rule, f.subject)
}

// baselinePath returns the suite's baseline, and whether the user named the file, which then has to exist.
func (l *linter) baselinePath(given string) (path string, named bool) {
	if given != "" {
		return given, true
	}
	return baseline.PathOf(l.suite)
}

func readBaseline(path string, mustExist bool) (baseline.Counts, error) {
	return baseline.Read(path, shown(path), mustExist)
}

// covers reports whether this run would have found an entry again if it still applied.
func (l *linter) covers(entry baseline.Entry) bool {
	if _, needsDevice := l.deviceEntries.Load(entry); needsDevice {
		return false
	}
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
		maps.DeleteFunc(counts, func(entry baseline.Entry, _ int) bool { return l.covers(entry) })
		found := baseline.Counts{}
		for _, f := range r.Findings {
			if f.suite == l.suite {
				found[f.identity()]++
			}
		}
		maps.Copy(counts, found)
		if err := files.WriteAtomic(path, counts.Write); err != nil {
			return nil, err
		}
		paths = append(paths, shown(path))
	}
	r.Accepted = len(r.Findings)
	r.Findings = nil
	return paths, nil
}
