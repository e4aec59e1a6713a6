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
	x := indexCommands(commands)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		written := changed(before[name], after[name])
		if test, top, isTemp := tempOwner(name, commands); isTemp {
			// `mkdir -p` and `cp -p` may leave no trace on what an earlier run made.
			if test != "" && (written || m.Tests[test].Outcome == Built && x.testNames[[2]string{test, top}]) {
				m.Tests[test].Files = append(m.Tests[test].Files, name)
			}
		} else if written && x.isProduct(name, before[name] != nil && tree.inSourceTree(name)) {
			for _, dir := range x.sharers(name) {
				m.Shared[dir] = append(m.Shared[dir], name)
			}
		}
	}
}

// tempOwner reports whether a name is some test's %t, and which of ours it is. Top is its part right below Output.
func tempOwner(name string, ours map[string][]string) (test, top string, isTemp bool) {
	dir, rest, _ := strings.Cut("/"+name, "/"+outputName+"/")
	top, _, _ = strings.Cut(rest, "/")
	for stem := top; strings.Contains(stem, ".tmp"); {
		stem, isTemp = stem[:strings.LastIndex(stem, ".tmp")], true
		if test = (dir + "/" + stem)[1:]; ours[test] != nil {
			return test, top, true
		}
	}
	// Of a test that another run is building, unless no test could have that name, as with "table.tmp".
	stem, _, _ := strings.Cut(top, ".tmp")
	return "", top, isTemp && path.Ext(stem) != ""
}

// A commandIndex tells which file names the build lines spell out.
type commandIndex struct {
	testNames map[[2]string]bool         // by test and name
	dirsOf    map[string]map[string]bool // the folders of those tests, by name
	testDirs  map[string]bool
	framework map[string]bool // the test folders and all above them, which the runner makes
}

func indexCommands(commands map[string][]string) *commandIndex {
	x := &commandIndex{testNames: map[[2]string]bool{}, dirsOf: map[string]map[string]bool{}, testDirs: map[string]bool{}, framework: map[string]bool{}}
	for test, lines := range commands {
		dir := path.Dir(test)
		x.testDirs[dir] = true
		for above := dir; above != "."; above = path.Dir(above) {
			x.framework[above] = true
		}
		for word := range strings.FieldsFuncSeq(strings.Join(lines, " "), separatesNames) {
			if x.dirsOf[word] == nil {
				x.dirsOf[word] = map[string]bool{}
			}
			x.testNames[[2]string{test, word}], x.dirsOf[word][dir] = true, true
		}
	}
	return x
}

func separatesNames(r rune) bool { return strings.ContainsRune(" \t/\\\"'=,;<>|&", r) }

// isProduct tells what a build wrote from what somebody edited meanwhile.
func (x *commandIndex) isProduct(name string, wasInSourceTree bool) bool {
	if x.framework[name] {
		return false
	}
	if InOutput(name) || !looksLikeSource(name) {
		return true
	}
	for part := name; !wasInSourceTree && part != "." && !x.framework[part]; part = path.Dir(part) {
		if x.dirsOf[path.Base(part)] != nil {
			return true
		}
	}
	return false
}

// sharers returns the folders whose tests may have written a file: those above it, and those that name it.
func (x *commandIndex) sharers(name string) []string {
	dirs := slices.Collect(maps.Keys(x.dirsOf[path.Base(name)]))
	if dir, _, inOutput := strings.Cut("/"+name, "/"+outputName+"/"); inOutput {
		return distinct(append(dirs, path.Clean("."+dir)))
	}
	for dir := name; dir != "."; {
		if dir = path.Dir(dir); x.testDirs[dir] {
			dirs = append(dirs, dir)
		}
	}
	return distinct(dirs)
}
