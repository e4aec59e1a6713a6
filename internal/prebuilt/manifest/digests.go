package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/features"
)

// A Digest identifies the state of a regular file.
type Digest struct {
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
}

// digestOf returns the zero Digest for anything but a regular file that can be read.
func (t *Tree) digestOf(name string) Digest {
	info, err := os.Stat(t.Path(name))
	if err != nil || !info.Mode().IsRegular() {
		return Digest{}
	}
	file, err := os.Open(t.Path(name))
	if err != nil {
		t.shortage.note(err)
		return Digest{}
	}
	defer func() { _ = file.Close() }() // it was only read
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return Digest{}
	}
	return Digest{SHA256: hex.EncodeToString(hash.Sum(nil)), Executable: info.Mode()&0o100 != 0}
}

// AddDigests records the state of the regular files in the manifest of one run. Links get no digest,
// because an archive may change where they lead.
func (m *Manifest) AddDigests(tree *Tree, now Snapshot) {
	names := slices.DeleteFunc(m.Files(), func(name string) bool { return !now[name].Mode().IsRegular() })
	digests := make([]Digest, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			digests[i] = tree.digestOf(name)
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
	for i, name := range names {
		if digests[i] != (Digest{}) {
			m.Digests[name] = digests[i]
		}
	}
}

// A Difference lists the files of a test that are not as its build left them.
type Difference struct{ Missing, Changed []string }

// Compare checks a test's own files, and the programs and libraries that the builds of its folder share.
// Other shared files may be written by the run lines of any test.
func (m *Manifest) Compare(tree *Tree, test string) (d Difference) {
	for _, name := range m.Tests[test].Files {
		if tree.Lacks(name) {
			d.Missing = append(d.Missing, name)
		} else if m.hasChanged(tree, name) {
			d.Changed = append(d.Changed, name)
		}
	}
	for _, name := range m.Shared[path.Dir(test)] {
		if m.isProgram(name) && m.hasChanged(tree, name) {
			d.Changed = append(d.Changed, name)
		}
	}
	return d
}

// hasChanged is false for a file without a digest, as in a manifest of the first release.
// A file may become executable, as every file does on some file systems.
func (m *Manifest) hasChanged(tree *Tree, name string) bool {
	built, known := m.Digests[name]
	if !known {
		return false
	}
	now := tree.digestOf(name)
	return now.SHA256 != built.SHA256 || built.Executable && !now.Executable
}

// programSuffixes tell programs and libraries where there is no permission to execute.
var programSuffixes = []string{".exe", ".out", ".dll", ".so"}

func (m *Manifest) isProgram(name string) bool {
	return m.Digests[name].Executable || slices.Contains(programSuffixes, path.Ext(name))
}

// RewrittenData returns those of a test's files that have been changed or deleted, and are not programs.
func (m *Manifest) RewrittenData(tree *Tree, test string) (names []string) {
	for _, name := range m.Tests[test].Files {
		if !m.isProgram(name) && (tree.Lacks(name) || m.hasChanged(tree, name)) {
			names = append(names, name)
		}
	}
	return names
}

// StopChecking changes the manifest of an execution root so that the named files may differ or be missing.
func StopChecking(execRoot string, names []string) error {
	tree := &Tree{ExecRoot: execRoot}
	named := features.NewSet(names...)
	isDeleted := func(name string) bool { return named.Has(name) && tree.Lacks(name) }
	_, err := edit(execRoot, nil, func(m *Manifest) {
		maps.DeleteFunc(m.Digests, func(name string, _ Digest) bool { return named.Has(name) })
		for _, test := range m.Tests {
			test.Files = slices.DeleteFunc(test.Files, isDeleted)
		}
	})
	return err
}
