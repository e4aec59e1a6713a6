package affected

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/plan"
)

// doubt returns why a test may be affected although nothing ties it to a change, or "".
func (q *query) doubt(t *testIndex) string {
	for _, c := range q.changes {
		owner, _, isInInputs := strings.Cut(c.path, inputsFolder)
		mayBeCompiled := !c.isInSuite && mayBeBuilt(c.path)
		switch isUnused := !c.isUsed.Load(); {
		case mayBeCompiled && isUnused:
			return "its tools or libraries may be built from " + t.nameOf(c.path)
		case !t.executes:
		case t.unknown != "" && !t.hasRun:
			return t.unknown
		case c.isTest || isConfig(c.path) || isDocument(c.path):
		case t.unknown != "":
			return t.unknown
		case mayBeCompiled && t.hasLibraryNewerThan(c):
			return "its programs may load " + t.nameOf(t.searchPaths.newestLibrary().path) +
				", which is new and may be built from " + t.nameOf(c.path)
		case t.searchPaths.holdProgram(c.path):
			return "its programs may start " + t.nameOf(c.path) + ", which is on their PATH"
		case t.readsSources && IsSource(c.path):
			return "it gives C++ code to a program that may include " + t.nameOf(c.path)
		case isInInputs && c.isInSuite && isUnused && !IsSource(c.path) && isWithin(t.source[0], owner):
			return "it may read " + t.nameOf(c.path) + ", which no test is known to read"
		}
	}
	return ""
}

// hasLibraryNewerThan reports whether a library has been written since the test's inputs were recorded or, if they
// never were, since the change. It covers a header that both a test and a library include.
func (t *testIndex) hasLibraryNewerThan(c *change) bool {
	var since int64
	if t.compiled != nil {
		since = t.compiled.Time.UnixNano()
	} else if state, err := os.Stat(c.path); err == nil {
		since = host.StampOf(state).Ctime
	}
	return t.searchPaths.newestLibrary().changedAt > since
}

// searchPaths are the folders in which a test's programs find other programs and libraries. Most tests share them.
type searchPaths struct {
	programs      []string
	newestLibrary func() inputState
}

func (s *searchPaths) holdProgram(path string) bool {
	return isData(path) && slices.Contains(s.programs, filepath.Dir(path))
}

func (x *Index) searchPathsOf(s *suiteIndex, p *plan.Plan) *searchPaths {
	programs, _ := environ.Lookup(p.Env, "PATH")
	libraries, _ := environ.Lookup(p.Env, facts.LibraryPath)
	key := [3]string{s.Home, programs, libraries}
	known, isKnown := x.searchPaths.Load(key)
	if !isKnown {
		paths := &searchPaths{newestLibrary: sync.OnceValue(func() inputState {
			return newestLibraryIn(slices.Concat(s.toolchain, filepath.SplitList(libraries)))
		})}
		for _, dir := range filepath.SplitList(programs) {
			paths.programs = append(paths.programs, files.RealPath(dir))
		}
		known, _ = x.searchPaths.LoadOrStore(key, paths)
	}
	return known.(*searchPaths)
}

func newestLibraryIn(folders []string) (newest inputState) {
	for _, dir := range folders {
		entries, _ := os.ReadDir(dir) // nothing is loaded from a folder that is missing
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if !IsLibrary(path) {
				continue
			}
			if state, err := os.Stat(path); err == nil && host.StampOf(state).Ctime > newest.changedAt {
				newest = inputState{path: path, changedAt: host.StampOf(state).Ctime}
			}
		}
	}
	return newest
}
