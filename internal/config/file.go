package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/substitutions"
)

// FileName marks the root of a natively configured suite.
const FileName = "e2elit.toml"

// The profiles.
const (
	SYCLProfile   = "sycl"
	ShTestProfile = "shtest"
)

// A File is an e2elit.toml. The zero File changes nothing. keyDocs describes each key.
type File struct {
	Path string `toml:"-"`

	Name          string            `toml:"name"`
	Profile       string            `toml:"profile"`
	Suffixes      []string          `toml:"suffixes"`
	Exclude       []string          `toml:"exclude"`
	Timeout       *int              `toml:"timeout"`
	FastCompile   bool              `toml:"fast_compile"`
	Features      []string          `toml:"features"`
	Params        map[string]any    `toml:"params"`
	Environment   map[string]string `toml:"environment"`
	Substitutions map[string]string `toml:"substitutions"`
	Groups        map[string]int    `toml:"groups"`
	Rules         []Rule            `toml:"rules"`
	SYCL          SYCL              `toml:"sycl"`
	Lint          Lint              `toml:"lint"`
}

// A Rule applies to the tests whose path matches.
type Rule struct {
	Paths       []string `toml:"paths"`
	Requires    []string `toml:"requires"`
	Unsupported []string `toml:"unsupported"`
	XFail       []string `toml:"xfail"`
	Timeout     *int     `toml:"timeout"`
	Group       string   `toml:"group"`
	MultiDevice bool     `toml:"multi_device"`
}

// SYCL extends the sycl profile's embedded tables, which have the same form.
type SYCL struct {
	Tools         []string            `toml:"tools"`
	FeatureTools  []string            `toml:"feature_tools"`
	BuildFeatures []string            `toml:"build_features"`
	RunMarkers    []string            `toml:"run_markers"`
	Directives    map[string]string   `toml:"directives"`
	Probes        []Probe             `toml:"probes"`
	Aliases       map[string][]string `toml:"aliases"`
	Families      map[string][]string `toml:"families"`
}

// A Probe gives a feature if the compiler exits with 0.
type Probe struct {
	Feature   string `toml:"feature"`
	Arguments string `toml:"arguments"`
	Source    string `toml:"source"`
}

// Lint configures `e2elit lint`.
type Lint struct {
	Disable       []string `toml:"disable"`
	KnownFeatures []string `toml:"known_features"`
	Baseline      string   `toml:"baseline"`
}

// Entries returns the file's substitutions, longest key first so that no key breaks a longer one.
func (f *File) Entries() []substitutions.Entry {
	var entries []substitutions.Entry
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(f.Substitutions), longestFirst) {
		entry := substitutions.Entry{Key: key, Value: f.Substitutions[key]}
		if _, literal := pyregex.Literal(key); !literal {
			entry.Key = pyregex.Escape(key)
		}
		entries = append(entries, entry)
	}
	return entries
}

// Excludes reports whether the file or folder at a slash-separated path is left out.
func (f *File) Excludes(path string) bool { return matchesAny(f.Exclude, path) }

// Matches reports whether the rule applies to the test at a slash-separated path.
func (r *Rule) Matches(path string) bool { return matchesAny(r.Paths, path) }

// matchesAny reads globs as .gitignore does: one that names a folder covers all below it.
func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// Overrides reports whether the file has its own value for an entry's key.
func (f *File) Overrides(entry substitutions.Entry) bool {
	_, own := f.Substitutions[entry.Key]
	return own
}
