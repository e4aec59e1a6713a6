package manifest

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// AssignFiles gives the tests of one run the files that their builds wrote between two snapshots.
// The commands are those of each test whose build lines were begun.
func (m *Manifest) AssignFiles(tree *Tree, before, after Snapshot, commands map[string][]string) {
	index := indexCommands(commands)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		written := changed(before[name], after[name])
		test, top, isTemp := tempOwner(name, commands)
		switch {
		case isTemp && test != "":
			record := m.Tests[test]
			// `mkdir -p` and `cp -p` may leave unchanged what an earlier run made.
			if written || record.Outcome == Built && index.mentions[mention{test, top}] {
				record.Files = append(record.Files, name)
			}
		case !isTemp && written && index.isProduct(name, before[name] != nil && tree.inSourceTree(name)):
			for _, dir := range index.possibleWriters(name) {
				m.Shared[dir] = append(m.Shared[dir], name)
			}
			for test := range commands {
				if index.mentions[mention{test, path.Base(name)}] && index.nearestTestDir(name) == path.Dir(test) {
					m.Tests[test].Uses = append(m.Tests[test].Uses, name)
				}
			}
		}
	}
}

// tempOwner reports whether a name belongs to some test's %t, and returns that test if it is one of this run.
// top is the part of the name right below Output.
func tempOwner(name string, commands map[string][]string) (test, top string, isTemp bool) {
	dir, rest, _ := strings.Cut("/"+name, "/"+outputName+"/")
	top, _, _ = strings.Cut(rest, "/")
	for stem := top; strings.Contains(stem, ".tmp"); {
		stem = stem[:strings.LastIndex(stem, ".tmp")]
		test = (dir + "/" + stem)[1:]
		if commands[test] != nil {
			return test, top, true
		}
	}
	// It belongs to a test that another run is building, unless no test could have that name, as with "table.tmp".
	stem, _, hasSuffix := strings.Cut(top, ".tmp")
	return "", top, hasSuffix && path.Ext(stem) != ""
}

// A mention says that a test's build lines contain a file name.
type mention struct{ test, name string }

// A commandIndex tells which file names the build lines contain.
type commandIndex struct {
	mentions   map[mention]bool
	dirsOf     map[string]map[string]bool // by file name, the folders of the tests that mention it
	testDirs   map[string]bool
	runnerDirs map[string]bool // the test folders and all above them, which the runner makes
}

func indexCommands(commands map[string][]string) *commandIndex {
	x := &commandIndex{
		mentions:   map[mention]bool{},
		dirsOf:     map[string]map[string]bool{},
		testDirs:   map[string]bool{},
		runnerDirs: map[string]bool{},
	}
	for test, lines := range commands {
		dir := path.Dir(test)
		x.testDirs[dir] = true
		for above := dir; above != "."; above = path.Dir(above) {
			x.runnerDirs[above] = true
		}
		for word := range strings.FieldsFuncSeq(strings.Join(lines, " "), separatesNames) {
			if x.dirsOf[word] == nil {
				x.dirsOf[word] = map[string]bool{}
			}
			x.dirsOf[word][dir] = true
			x.mentions[mention{test, word}] = true
		}
	}
	return x
}

func separatesNames(r rune) bool { return strings.ContainsRune(" \t/\\\"'=,;<>|&", r) }

// isProduct tells what a build wrote from what somebody edited meanwhile.
func (x *commandIndex) isProduct(name string, wasInSourceTree bool) bool {
	if x.runnerDirs[name] {
		return false
	}
	if InOutput(name) || !looksLikeSource(name) {
		return true
	}
	for part := name; !wasInSourceTree && part != "." && !x.runnerDirs[part]; part = path.Dir(part) {
		if x.dirsOf[path.Base(part)] != nil {
			return true
		}
	}
	return false
}

// nearestTestDir returns the innermost folder of tests that holds a file, or "" if there is none.
func (x *commandIndex) nearestTestDir(name string) string {
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		if x.testDirs[dir] {
			return dir
		}
	}
	return ""
}

// possibleWriters returns the folders whose tests may have written a file: those above it, and those that name it.
func (x *commandIndex) possibleWriters(name string) []string {
	dirs := slices.Collect(maps.Keys(x.dirsOf[path.Base(name)]))
	if dir, _, inOutput := strings.Cut("/"+name, "/"+outputName+"/"); inOutput {
		return distinct(append(dirs, path.Clean("."+dir)))
	}
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		if x.testDirs[dir] {
			dirs = append(dirs, dir)
		}
	}
	return distinct(dirs)
}
