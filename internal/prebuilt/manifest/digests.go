package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// digestOf returns the SHA-256 of a file.
func (t *Tree) digestOf(name string) (string, error) {
	file, err := os.Open(t.Path(name))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// AddDigests records the contents of the regular files in the manifest of one run. A file that cannot be read,
// such as one that a test has taken the permission from, gets no digest.
func (m *Manifest) AddDigests(tree *Tree, now Snapshot) {
	names := slices.DeleteFunc(m.Files(), func(name string) bool { return !now[name].Mode().IsRegular() })
	digests := make([]string, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			if digest, err := tree.digestOf(name); err == nil {
				digests[i] = digest
			}
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
	for i, name := range names {
		if digests[i] != "" {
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
		if tree.isProgram(name) && m.hasChanged(tree, name) {
			d.Changed = append(d.Changed, name)
		}
	}
	return d
}

// hasChanged is false for a file without a digest, as in a manifest of the first release.
func (m *Manifest) hasChanged(tree *Tree, name string) bool {
	if m.Digests[name] == "" {
		return false
	}
	if info, err := os.Stat(tree.Path(name)); err != nil || !info.Mode().IsRegular() { // a FIFO would block us
		return true
	}
	digest, err := tree.digestOf(name)
	return err != nil || digest != m.Digests[name]
}

var programSuffixes = []string{".exe", ".dll", ".so"}

func (t *Tree) isProgram(name string) bool {
	info, err := os.Stat(t.Path(name))
	return err == nil && (info.Mode()&0o111 != 0 || slices.Contains(programSuffixes, path.Ext(name)))
}

// RewrittenData returns those of a test's files that have been changed or deleted, and are not programs.
func (m *Manifest) RewrittenData(tree *Tree, test string) (names []string) {
	for _, name := range m.Tests[test].Files {
		if !tree.isProgram(name) && m.hasChanged(tree, name) {
			names = append(names, name)
		}
	}
	return names
}

// StopChecking drops the digests of some files from the manifest of an execution root.
func StopChecking(execRoot string, names []string) error {
	_, err := edit(execRoot, nil, func(m *Manifest) {
		for _, name := range names {
			delete(m.Digests, name)
		}
	})
	return err
}
