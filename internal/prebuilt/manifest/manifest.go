// Package manifest records what build-only runs have built in an execution root,
// so that run-only can tell a failing test from one that was never built.
package manifest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// Version is the format that this release reads and writes.
const Version = 1

// A Manifest describes one execution root. Its paths are slash-separated, and relative to that root.
type Manifest struct {
	Version int                    `json:"version"`
	Latest  string                 `json:"latest"` // a key of Builds
	Builds  map[string]*sycl.Build `json:"builds"`
	Tests   map[string]*Test       `json:"tests"` // by path in the suite
	// Shared holds, by folder of tests, what their builds wrote outside their own %t.
	Shared map[string][]string `json:"shared,omitempty"`
	// Digests describes the regular files that the builds wrote.
	Digests map[string]Digest `json:"digests,omitempty"`
}

// An Outcome says how far a test's build lines got.
type Outcome string

// The outcomes.
const (
	Built    Outcome = "built"     // all of them succeeded
	Failed   Outcome = "failed"    // they started, but not all succeeded
	NotBuilt Outcome = "not-built" // none was run
)

// A Test is the record of one test file.
type Test struct {
	Build   string         `json:"build"`            // a key of Manifest.Builds
	Source  string         `json:"source,omitempty"` // from Sources.Hash; empty if the file was not read
	Outcome Outcome        `json:"outcome"`
	Verdict runner.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"` // why it is not Built
	Cause   *cause.Cause   `json:"cause,omitempty"`  // if it is Failed
	Targets []string       `json:"targets,omitempty"`
	Files   []string       `json:"files,omitempty"` // folders and links too
	// XFailTargets are the targets that its XFAIL kept out of a build for several.
	XFailTargets []string `json:"xfail_targets,omitempty"`
	// Uses lists the shared files that its build lines name.
	Uses []string `json:"uses,omitempty"`
	// Inputs holds the hash of each further source file that it was built from, by its path from the suite's root.
	// An empty hash stands for a header that did not exist, and would have been found before the one that did.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Pending says that a later build has selected the test, and has not recorded its end.
	Pending bool `json:"pending,omitempty"`

	UsesAOTTarget    bool `json:"uses_gpu_aot_target,omitempty"`
	EmbedsSourceRoot bool `json:"embeds_source_root,omitempty"`
	EmbedsExecRoot   bool `json:"embeds_exec_root,omitempty"`
	// FastBuild says that --fast-compile built it without the driver.
	FastBuild bool `json:"fast_build,omitempty"`
	// MayCompile says that a run line could call the compiler.
	MayCompile bool `json:"may_compile,omitempty"`
}

// New returns the manifest of a run that has not built anything yet.
func New(build *sycl.Build) *Manifest {
	text, _ := json.Marshal(build) // it holds only strings
	id := fmt.Sprintf("%.6x", sha256.Sum256(text))
	m := newEmpty(id)
	m.Builds[id] = build
	return m
}

func newEmpty(latest string) *Manifest {
	return &Manifest{
		Version: Version,
		Latest:  latest,
		Builds:  map[string]*sycl.Build{},
		Tests:   map[string]*Test{},
		Shared:  map[string][]string{},
		Digests: map[string]Digest{},
	}
}

// precedence decides which of a test's two records is kept: one of a run that began its build lines,
// then one of a run that looked at the test, then one of a run that left it out.
func (t *Test) precedence() int {
	switch {
	case t.Outcome != NotBuilt:
		return 2
	case t.Verdict != runner.Excluded && t.Verdict != runner.Skipped:
		return 1
	}
	return 0
}

// Add merges a later run into m. A test that this run did not build keeps the record of the run that did.
func (m *Manifest) Add(later *Manifest) {
	m.Latest = later.Latest
	maps.Copy(m.Builds, later.Builds)
	for name, test := range later.Tests {
		if earlier := m.Tests[name]; earlier == nil || test.precedence() >= earlier.precedence() {
			m.Tests[name] = test
		}
	}
	for _, name := range later.Files() {
		delete(m.Digests, name)
	}
	maps.Copy(m.Digests, later.Digests)
	for dir, files := range later.Shared {
		m.Shared[dir] = distinct(slices.Concat(m.Shared[dir], files))
	}
}

// Part returns a manifest in which only the named tests have their files.
// The others are not built, for the given reason.
func (m *Manifest) Part(tests []string, reason string) *Manifest {
	part := newEmpty(m.Latest)
	maps.Copy(part.Builds, m.Builds)
	for name, test := range m.Tests {
		part.Tests[name] = &Test{Build: test.Build, Outcome: NotBuilt, Verdict: runner.Excluded, Reason: reason}
	}
	for _, name := range tests {
		if test := m.Tests[name]; test != nil {
			part.Tests[name] = test
			if shared := m.Shared[path.Dir(name)]; shared != nil && test.Outcome != NotBuilt {
				part.Shared[path.Dir(name)] = shared
			}
		}
	}
	for _, name := range part.Files() {
		if digest, known := m.Digests[name]; known {
			part.Digests[name] = digest
		}
	}
	return part
}

// Files returns all that the builds wrote, sorted.
func (m *Manifest) Files() (files []string) {
	for _, test := range m.Tests {
		files = append(files, test.Files...)
	}
	for _, shared := range m.Shared {
		files = append(files, shared...)
	}
	return distinct(files)
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
