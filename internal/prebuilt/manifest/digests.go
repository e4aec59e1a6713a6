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
	"github.com/e2elit/e2elit/internal/base/files"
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

// AddDigests records the state of the regular files in the manifest of one run, and of the links to them.
// A link that leaves the root gets no digest, because what it leads to may rightly differ on another machine.
func (m *Manifest) AddDigests(tree *Tree) {
	names := slices.DeleteFunc(m.Files(), func(name string) bool {
		return !files.IsWithin(files.RealPath(tree.Path(name)), tree.ExecRoot)
	})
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
type Difference struct {
	Missing, Changed []string
	// Contested lists the programs that the build lines of other tests name too.
	// Any of those tests may have been the last to write one.
	Contested []string
}

// Users counts, for each shared file, the tests whose build lines name it.
func (m *Manifest) Users() map[string]int {
	users := map[string]int{}
	for _, test := range m.Tests {
		for _, name := range test.Uses {
			users[name]++
		}
	}
	return users
}

// checkedFiles returns a test's own files, and the shared files that no other test uses.
func (m *Manifest) checkedFiles(test string, users map[string]int) []string {
	record := m.Tests[test]
	usedAlone := slices.DeleteFunc(slices.Clone(record.Uses), func(name string) bool { return users[name] > 1 })
	return slices.Concat(record.Files, usedAlone)
}

// Compare checks the files of a test. users is the result of [Manifest.Users].
func (m *Manifest) Compare(tree *Tree, test string, users map[string]int) (d Difference) {
	for _, name := range m.checkedFiles(test, users) {
		if tree.Lacks(name) {
			d.Missing = append(d.Missing, name)
		} else if m.hasChanged(tree, name) {
			d.Changed = append(d.Changed, name)
		}
	}
	for _, name := range m.Tests[test].Uses {
		if users[name] > 1 && m.isProgram(name) {
			d.Contested = append(d.Contested, name)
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
var programSuffixes = []string{".exe", ".dll", ".so"}

func (m *Manifest) isProgram(name string) bool {
	return m.Digests[name].Executable || slices.Contains(programSuffixes, path.Ext(name))
}

// RewrittenData returns those of a test's files that have been changed or deleted, and are not programs.
func (m *Manifest) RewrittenData(tree *Tree, test string, users map[string]int) (names []string) {
	for _, name := range m.checkedFiles(test, users) {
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
			test.Uses = slices.DeleteFunc(test.Uses, isDeleted)
		}
	})
	return err
}
