package affected

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/config"
)

// Folders returns the existing folders in which a change could affect a test.
func (x *Index) Folders() (existing []string) {
	for dir := range x.folders() {
		if _, state := x.paths.forms(dir); state != nil && state.IsDir() {
			existing = append(existing, dir)
		}
	}
	slices.Sort(existing)
	return existing
}

// findFolders includes the folders above the others, which show when one is deleted and made again.
func (x *Index) findFolders() map[string]bool {
	folders := map[string]bool{}
	add := func(dirs ...string) {
		for _, dir := range dirs {
			if folders[dir] || x.IsOutput(dir) || facts.IsSpecial(dir+"/") {
				continue
			}
			for ; !folders[dir]; dir = filepath.Dir(dir) {
				folders[dir] = true
			}
		}
	}
	for _, s := range x.suites {
		add(slices.Concat(s.folders, s.toolchain, []string{s.Home})...)
	}
	for _, paths := range x.searchPaths.Range {
		add(paths.(*searchPaths).programs...)
	}
	for path, isFolder := range x.knownPaths() {
		if !isFolder {
			path = filepath.Dir(path)
		}
		add(path)
	}
	return folders
}

// findKnownPaths returns all that the tests are known to read. The value says that the path is a folder.
func (x *Index) findKnownPaths() map[string]bool {
	known := map[string]bool{}
	add := func(forms []string, isFolder bool) {
		for _, form := range forms {
			known[form] = isFolder
		}
	}
	for _, s := range x.suites {
		for _, in := range s.record.Inputs {
			if !in.Absent {
				forms, _ := x.paths.forms(in.Path)
				add(forms, false)
			}
		}
	}
	for _, t := range x.tests {
		add(t.source, false)
		for _, named := range t.named {
			add(named.forms, named.isFolder)
		}
	}
	return known
}

// IsKnown reports whether a test is known to read a path.
func (x *Index) IsKnown(path string) bool {
	_, isKnown := x.knownPaths()[path]
	return isKnown
}

// MayMatter reports whether a path in one of [Index.Folders] is worth asking about. A folder outside the suites,
// such as /tmp, is only watched for the sake of a few of its files.
func (x *Index) MayMatter(path string) bool {
	for _, paths := range x.searchPaths.Range {
		if paths.(*searchPaths).holdProgram(path) {
			return true
		}
	}
	return x.IsKnown(path) || x.knownPaths()[filepath.Dir(path)] || x.folders()[path] || IsLibrary(path) ||
		slices.ContainsFunc(x.suites, func(s *suiteIndex) bool {
			return isWithin(path, s.SourceRoot) || s.isOfToolchain(path) ||
				isConfig(path) && filepath.Dir(path) == s.Home
		})
}

// MayBeWrittenByTests reports whether a file could be what a test leaves in its working directory.
func (x *Index) MayBeWrittenByTests(path string) bool {
	return !x.sources[path] && !isConfig(path) && !strings.Contains(path, inputsFolder) &&
		(!isScript(path) && !IsLibrary(path) && !IsSource(path) ||
			slices.ContainsFunc(x.suites, func(s *suiteIndex) bool { return isWithin(path, s.ExecRoot) }))
}

// RootFiles returns files whose change affects every test.
func (x *Index) RootFiles() (paths []string) {
	for _, s := range x.suites {
		paths = append(paths, filepath.Join(s.SourceRoot, config.FileName))
	}
	return paths
}

// NeedsReopening reports whether the files may change which tests there are, or how they are configured.
func (x *Index) NeedsReopening(changed []string) bool {
	q := x.newQuery(changed)
	q.addMentionsBySupport()
	return slices.ContainsFunc(q.changes, func(c *change) bool {
		_, state := x.paths.forms(c.path)
		isGone := state == nil
		return IsLibrary(c.path) || isGone || slices.ContainsFunc(x.suites, func(s *suiteIndex) bool {
			isNew := isWithin(c.path, s.SourceRoot) && !c.isTest && !slices.Contains(s.support, c.path)
			return isNew || s.configuredFolder(c) != "" || s.isOfToolchain(c.path)
		})
	})
}
