package manifest

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// outputName is the folder beside each test that holds its %t.
const outputName = "Output"

// A Tree is an execution root, which may be or contain the source tree.
type Tree struct {
	ExecRoot, SourceRoot string
	// Foreign holds files and folders that change during a run although no build writes them.
	Foreign []fs.FileInfo

	shortage shortage
}

// A Snapshot holds the state of each file, folder and link, by path in the tree.
type Snapshot map[string]fs.FileInfo

// neverBuilt names what other tools keep among the sources.
var neverBuilt = []string{".git", "__pycache__", ".lit_test_times.txt"}

// Scan lists all that the named tests could write. What cannot be read counts as absent.
func (t *Tree) Scan(tests []string) Snapshot {
	dirs := map[string]bool{}
	for _, name := range tests {
		dirs[path.Dir(name)] = true
	}
	found := Snapshot{}
	t.scan(".", dirs, found)
	return found
}

func (t *Tree) scan(dir string, testDirs map[string]bool, found Snapshot) {
	entries, err := os.ReadDir(t.Path(dir))
	t.shortage.note(err)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.Name() == outputName && !InOutput(name) {
			if testDirs[dir] {
				t.scan(name, testDirs, found) // also if it is a link to another disk
			}
			continue
		}
		info, err := entry.Info()
		if err != nil || t.ignores(name, info) {
			continue
		}
		found[name] = info
		if info.IsDir() {
			t.scan(name, testDirs, found)
		}
	}
}

// ScanTemp lists what is right below Output and begins with the %t of a test.
func (t *Tree) ScanTemp(test string) Snapshot {
	dir := path.Join(path.Dir(test), outputName)
	found := Snapshot{}
	entries, err := os.ReadDir(t.Path(dir))
	t.shortage.note(err)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), path.Base(test)+".tmp") {
			continue
		}
		if info, err := entry.Info(); err == nil {
			found[path.Join(dir, entry.Name())] = info
		}
	}
	return found
}

// ChangedIn reports whether any of the files is different in a later snapshot.
func (s Snapshot) ChangedIn(later Snapshot) bool {
	for name, info := range s {
		if later[name] != nil && changed(info, later[name]) {
			return true
		}
	}
	return false
}

func (t *Tree) ignores(name string, info fs.FileInfo) bool {
	isSpecial := info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 // a socket, a pipe or a device
	ofOtherTool := slices.Contains(neverBuilt, info.Name()) && !InOutput(name)
	isForeign := slices.ContainsFunc(t.Foreign, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
	return isSpecial || ofOtherTool || isForeign || strings.HasPrefix(info.Name(), ownPrefix)
}

// Path returns where a name of the manifest is on disk.
func (t *Tree) Path(name string) string { return filepath.Join(t.ExecRoot, filepath.FromSlash(name)) }

// Lacks reports whether there is nothing under a name.
func (t *Tree) Lacks(name string) bool {
	_, err := os.Lstat(t.Path(name))
	return err != nil
}

// InOutput reports whether a name lies below an Output folder, where there are no sources.
func InOutput(name string) bool { return strings.Contains("/"+name, "/"+outputName+"/") }

// MayBeSource reports whether a file that exists under that name could be a source, and so must not be overwritten.
func (t *Tree) MayBeSource(name string) bool {
	return !InOutput(name) && (looksLikeSource(name) || t.inSourceTree(name))
}

// inSourceTree is false for all of a build folder that lies in the source tree.
func (t *Tree) inSourceTree(name string) bool {
	return files.IsWithin(t.SourceRoot, t.ExecRoot) && files.IsWithin(t.Path(name), t.SourceRoot)
}

var sourceSuffixes = strings.Fields(`.c .cc .cpp .cxx .cl .cu .h .hpp .inc .def
	.py .cfg .in .toml .cmake .md .sh .test`)

func looksLikeSource(name string) bool {
	return slices.Contains(sourceSuffixes, path.Ext(name)) || strings.Contains("/"+name, "/.") ||
		strings.Contains("/"+name, "/Inputs/") || path.Base(name) == "CMakeLists.txt"
}

func changed(before, after fs.FileInfo) bool {
	if before == nil || before.Mode() != after.Mode() {
		return true
	}
	if after.IsDir() {
		return false
	}
	return before.Size() != after.Size() || !before.ModTime().Equal(after.ModTime()) || !os.SameFile(before, after)
}
