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

// A File is an e2elit.toml. The zero File changes nothing. The doc tags make the reference manual.
type File struct {
	Path string `toml:"-"`

	Name          string            `toml:"name" doc:"The suite's name, the first part of every test name. Default: SYCL, or the folder's name."`
	Profile       string            `toml:"profile" doc:"sycl, or shtest for plain lit. Default: shtest, but sycl in intel/llvm's suite."`
	Suffixes      []string          `toml:"suffixes" doc:"Endings of test files. Default: .cpp for sycl, .test for shtest."`
	Exclude       []string          `toml:"exclude" doc:"Globs of paths that hold no tests. One without a slash matches a name at any depth."`
	Timeout       *int              `toml:"timeout" doc:"Seconds for one attempt of a test; 0 for no limit. --timeout wins."`
	Features      []string          `toml:"features" doc:"Features that are always available."`
	Params        map[string]any    `toml:"params" doc:"Defaults for --param."`
	Environment   map[string]string `toml:"environment" doc:"Variables for every test."`
	Substitutions map[string]string `toml:"substitutions" doc:"Literal keys and their values. They win over built-in ones and may use them."`
	Groups        map[string]int    `toml:"groups" doc:"How many tests of each parallelism group may run at once."`
	Rules         []Rule            `toml:"rules" doc:"Settings for the tests that match a glob."`
	SYCL          SYCL              `toml:"sycl" doc:"Additions to the tables of the sycl profile."`
	Lint          Lint              `toml:"lint" doc:"Settings of e2elit lint."`
}

// A Rule applies to the tests whose path matches.
type Rule struct {
	Paths       []string `toml:"paths" doc:"Globs of tests or their folders, relative to the suite's root."`
	Requires    []string `toml:"requires" doc:"Entries added to REQUIRES."`
	Unsupported []string `toml:"unsupported" doc:"Entries added to UNSUPPORTED."`
	XFail       []string `toml:"xfail" doc:"Entries added to XFAIL."`
	Timeout     *int     `toml:"timeout" doc:"Seconds for one attempt. The last matching rule wins."`
	Group       string   `toml:"group" doc:"A parallelism group from [groups]."`
	MultiDevice bool     `toml:"multi_device" doc:"The tests use all GPUs behind a selector, so --spread leaves them alone."`
}

// SYCL extends the sycl profile's embedded tables, which have the same form.
type SYCL struct {
	Tools         []string            `toml:"tools" doc:"Programs whose bare name becomes their path in the toolchain."`
	FeatureTools  []string            `toml:"feature_tools" doc:"The same, and the name is a feature if the program is found."`
	BuildFeatures []string            `toml:"build_features" doc:"Features that build-only can decide. A final * stands for any ending."`
	RunMarkers    []string            `toml:"run_markers" doc:"Further texts that make a line a run line, which is executed once."`
	Directives    map[string]string   `toml:"directives" doc:"Further directives, each one of: requires, ignore, or the driver format lin, win or cpu."`
	Probes        []Probe             `toml:"probes" doc:"Compiles that decide a feature. One with a built-in probe's feature replaces it."`
	Aliases       map[string][]string `toml:"aliases" doc:"Other names of an architecture, by the name that sycl-ls prints."`
	Families      map[string][]string `toml:"families" doc:"Architectures that have a family feature."`
}

// A Probe gives a feature if the compiler exits with 0.
type Probe struct {
	Feature   string `toml:"feature" doc:"The feature's name."`
	Arguments string `toml:"arguments" doc:"The compiler's arguments, as on a RUN line: %s is the source, %t a file to write."`
	Source    string `toml:"source" doc:"The text of the source file."`
}

// Lint configures `e2elit lint`.
type Lint struct {
	Disable       []string `toml:"disable" doc:"Rules to switch off."`
	KnownFeatures []string `toml:"known_features" doc:"Features that exist although nothing here defines them."`
	Baseline      string   `toml:"baseline" doc:"A file of findings to accept, relative to the suite's root."`
}

// Entries returns the file's substitutions, longest key first so that no key breaks a longer one.
func (f *File) Entries() []substitutions.Entry {
	var entries []substitutions.Entry
	for _, key := range slices.SortedFunc(maps.Keys(f.Substitutions), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	}) {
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
		if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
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
