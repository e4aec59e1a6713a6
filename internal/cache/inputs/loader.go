package inputs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
)

// recordProgram records an executable and the libraries that it loads, all by their bytes.
func (c *collector) recordProgram(path string) {
	if c.programs[path] {
		return
	}
	c.programs[path] = true
	c.recorder.Candidate("/", path) // whether it may be executed
	c.recorder.Locate(path)
	if files.IsScript(path) {
		c.recorder.Fail(refusal.New("a helper of the compiler is a script", path))
	}
	c.recordLoaded(path, nil)
}

// recordLoaded records a binary, and every library of a name that it needs which the loader could reach.
func (c *collector) recordLoaded(path string, inherited []string) {
	search := path + "\x00" + strings.Join(inherited, "\x00")
	if c.loaded[search] {
		return
	}
	c.loaded[search] = true
	binary := c.recorder.Binary(facts.Content, path)
	if binary.Loader != "" {
		c.recorder.Read(facts.Content, facts.Join(c.compile.Dir, binary.Loader))
	}
	own := distinct(slices.Concat(inherited, c.runPath(binary, path)))
	dirs := slices.Concat(own, c.systemDirs)
	for _, name := range binary.Needed {
		for _, library := range c.recorder.AllOnPath(facts.LibraryPath, name) {
			c.recordLoaded(library, own)
		}
	}
	for _, dir := range c.withHwcapsDirs(dirs) {
		for _, name := range binary.Needed {
			if library, found := c.recorder.Candidate(dir, name); found {
				c.recordLoaded(library, own)
			}
		}
	}
}

func (c *collector) withHwcapsDirs(dirs []string) []string {
	dirs = c.recorder.Folders(dirs)
	var tuned []string
	for _, dir := range dirs {
		for _, name := range facts.HwcapsDirs {
			tuned = append(tuned, facts.Join(dir, name))
		}
	}
	return append(dirs, c.recorder.Folders(tuned)...)
}

// runPath expands $ORIGIN both ways: the loader follows a program's link, but not a library's.
func (c *collector) runPath(binary facts.Binary, path string) []string {
	if len(binary.RunPath) == 0 {
		return nil
	}
	var dirs []string
	for _, origin := range []string{facts.Parent(path), c.recorder.Locate(path)} {
		for _, dir := range binary.RunPath {
			dirs = append(dirs, c.shorten(facts.Join(c.compile.Dir, expandOrigin(dir, origin))))
		}
	}
	return dirs
}

// shorten resolves a folder whose path is not clean.
// Otherwise a library beside $ORIGIN/../lib would get an ever longer name at each step.
func (c *collector) shorten(dir string) string {
	if filepath.Clean(dir) == dir {
		return dir
	}
	return cmp.Or(c.recorder.Locate(dir), dir)
}

func expandOrigin(dir, origin string) string {
	return strings.ReplaceAll(strings.ReplaceAll(dir, "${ORIGIN}", origin), "$ORIGIN", origin)
}

// loaderDirs records the loader's configuration and returns the system's library folders.
func (c *collector) loaderDirs() []string {
	for _, library := range strings.Fields(c.readIfPresent("/etc", "ld.so.preload")) {
		c.readIfPresent("/", library)
	}
	dirs := []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64"}
	return c.recorder.Folders(append(dirs, c.loaderConfig("/etc/ld.so.conf", 0)...))
}

func (c *collector) loaderConfig(path string, depth int) []string {
	const maxDepth = 4
	var dirs []string
	for line := range strings.Lines(c.readIfPresent("/", path)) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case len(words) == 1 && filepath.IsAbs(words[0]):
			dirs = append(dirs, words[0])
		case len(words) == 2 && words[0] == "include" && depth < maxDepth:
			pattern := facts.Join(facts.Parent(path), words[1])
			for _, name := range c.recorder.List(facts.Parent(pattern), filepath.Base(pattern)) {
				dirs = append(dirs, c.loaderConfig(facts.Join(facts.Parent(pattern), name), depth+1)...)
			}
		}
	}
	return dirs
}
