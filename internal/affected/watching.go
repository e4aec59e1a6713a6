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
	folders := map[string]bool{}
	for _, s := range x.suites {
		for _, dir := range slices.Concat(s.folders, s.toolchain, []string{s.Home}) {
			folders[dir] = true
		}
	}
	for path, isFolder := range x.knownPaths() {
		if !isFolder {
			path = filepath.Dir(path)
		}
		folders[path] = true
	}
	for dir := range folders {
		if _, state := x.paths.forms(dir); state != nil && !x.IsOutput(dir) && !facts.IsSpecial(dir+"/") {
			existing = append(existing, dir)
		}
	}
	slices.Sort(existing)
	return existing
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

// MayMatter reports whether a path in one of [Index.Folders] is worth asking about. A folder outside the suites,
// such as /tmp, is only watched for the sake of a few of its files.
func (x *Index) MayMatter(path string) bool {
	_, isKnown := x.knownPaths()[path]
	return isKnown || x.knownPaths()[filepath.Dir(path)] || IsLibrary(path) ||
		slices.ContainsFunc(x.suites, func(s *suiteIndex) bool {
			return isWithin(path, s.SourceRoot) || s.isOfToolchain(path) ||
				isConfig(path) && filepath.Dir(path) == s.Home
		})
}

// IsTestOrConfig reports whether a file is a test's source or a configuration.
func (x *Index) IsTestOrConfig(path string) bool { return x.sources[path] || isConfig(path) }

// MayBeWrittenByTests reports whether a file could be what a test leaves in its working directory.
func (x *Index) MayBeWrittenByTests(path string) bool {
	return !x.IsTestOrConfig(path) && !strings.Contains(path, inputsFolder) &&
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
