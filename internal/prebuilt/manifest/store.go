package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

const (
	// ownPrefix begins the name of everything that e2elit keeps for itself in an execution root.
	ownPrefix = ".e2elit-"
	// FileName is the manifest's name in the execution root.
	FileName = ownPrefix + "manifest.json"
	lockName = ownPrefix + "manifest.lock"
)

// ErrDamaged marks a manifest that no release could have written.
var ErrDamaged = errors.New("the manifest is damaged")

// Read returns the manifest of an execution root, or nil if there is none.
func Read(execRoot string) (*Manifest, error) {
	file := filepath.Join(execRoot, FileName)
	data, err := files.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil && !errors.Is(err, files.ErrNotText) { // which Parse reports as damage
		return nil, err
	}
	m, err := Parse(data)
	if errors.Is(err, ErrDamaged) {
		return nil, fmt.Errorf("%s: %w; build again, or delete the file to run without it", file, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return m, nil
}

// Parse reads and checks a manifest.
func Parse(data []byte) (*Manifest, error) {
	m := &Manifest{}
	// A newer format may not fit our types, but its version is decoded all the same.
	err := json.Unmarshal(data, m)
	if m.Version > Version {
		return nil, fmt.Errorf("the manifest has format %d, and this e2elit reads format %d; "+
			"use the release that built the tests", m.Version, Version)
	}
	if err == nil {
		err = m.checkRecords()
	}
	if err == nil {
		m = m.mapPaths(unescapeName)
		err = m.checkFiles()
	}
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return m, nil
}

func (m *Manifest) checkRecords() error {
	hasNullBuild := slices.Contains(slices.Collect(maps.Values(m.Builds)), nil)
	switch {
	case m.Version != Version:
		return errors.New("it has no format version")
	case m.Builds[m.Latest] == nil || hasNullBuild || m.Tests == nil:
		return errors.New("it lacks its build or its tests")
	}
	outcomes := []Outcome{Built, Failed, NotBuilt}
	for name, test := range m.Tests {
		if test == nil || m.Builds[test.Build] == nil || !slices.Contains(outcomes, test.Outcome) {
			return fmt.Errorf("the record of %q lacks its build or its outcome", name)
		}
	}
	return nil
}

func (m *Manifest) checkFiles() error {
	for _, name := range m.Files() {
		if err := CheckName(name); err != nil {
			return err
		}
	}
	return nil
}

// CheckName refuses a name that a build's file cannot have.
func CheckName(name string) error {
	if _, err := filepath.Localize(strings.ToValidUTF8(name, "_")); err != nil || name == "." {
		return fmt.Errorf("%q leads outside the execution root, or is not a plain path", name)
	}
	if strings.HasPrefix(name, ownPrefix) {
		return fmt.Errorf("%q is a name that e2elit keeps for itself", name)
	}
	return nil
}

// Encode writes the manifest as JSON.
func (m *Manifest) Encode(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(m.mapPaths(escapeName))
}

// Update adds a run to the manifest of an execution root, and returns the result.
// The records of the tests in forget are dropped first.
func Update(execRoot string, run *Manifest, forget ...string) (*Manifest, error) {
	return edit(execRoot, run.Builds[run.Latest], func(m *Manifest) {
		for _, name := range forget {
			delete(m.Tests, name)
		}
		m.Add(run)
	})
}

// BeginBuild marks the tests that a run is about to build as pending. If the run is killed, the marks stay.
func BeginBuild(execRoot string, build *sycl.Build, tests []string) error {
	_, err := edit(execRoot, build, func(m *Manifest) {
		for _, name := range tests {
			if m.Tests[name] == nil {
				m.Tests[name] = &Test{
					Build: m.Latest, Outcome: NotBuilt, Verdict: runner.Excluded, Reason: "no run has built it yet",
				}
			}
			m.Tests[name].Pending = true
		}
	})
	return err
}

// EndBuild is Update for a run that called BeginBuild. If run has no record, its build does not become the latest.
// The tests in settled are no longer pending, and neither are those whose record it replaces.
func EndBuild(execRoot string, run *Manifest, settled, forget []string) (*Manifest, error) {
	return edit(execRoot, run.Builds[run.Latest], func(m *Manifest) {
		for _, name := range forget {
			delete(m.Tests, name)
		}
		if len(run.Tests) > 0 {
			m.Add(run)
		}
		for _, name := range settled {
			if test := m.Tests[name]; test != nil {
				test.Pending = false
			}
		}
	})
}

// edit changes the manifest of an execution root. Concurrent callers keep each other's changes.
// A missing or damaged manifest is replaced by a new one for build or, if that is nil, left as it is.
func edit(execRoot string, build *sycl.Build, change func(*Manifest)) (*Manifest, error) {
	if err := os.MkdirAll(execRoot, 0o777); err != nil {
		return nil, err
	}
	lock, err := files.OpenLock(filepath.Join(execRoot, lockName))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	m, err := Read(execRoot)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return nil, err
	}
	if m == nil && build == nil {
		return nil, nil
	}
	if m == nil {
		m = New(build)
	}
	change(m)
	m.dropUnusedBuilds()
	m.dropDeletedFiles(&Tree{ExecRoot: execRoot})
	m.dropUnusedDigests()
	return m, files.WriteAtomic(filepath.Join(execRoot, FileName), m.Encode)
}

// dropDeletedFiles removes the shared files that no longer exist. No later record would replace their entries.
func (m *Manifest) dropDeletedFiles(tree *Tree) {
	for dir, files := range m.Shared {
		m.Shared[dir] = slices.DeleteFunc(files, tree.Lacks)
		if len(m.Shared[dir]) == 0 {
			delete(m.Shared, dir)
		}
	}
}

func (m *Manifest) dropUnusedDigests() {
	listed := m.Files()
	for _, test := range m.Tests {
		listed = append(listed, test.Uses...)
	}
	slices.Sort(listed)
	maps.DeleteFunc(m.Digests, func(name string, _ Digest) bool {
		_, found := slices.BinarySearch(listed, name)
		return !found
	})
}

func (m *Manifest) dropUnusedBuilds() {
	used := map[string]bool{m.Latest: true}
	for _, test := range m.Tests {
		used[test.Build] = true
	}
	maps.DeleteFunc(m.Builds, func(id string, _ *sycl.Build) bool { return !used[id] })
}
