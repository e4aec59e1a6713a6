package inputs

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
)

// recordLink records what the linker read, and each place where it or the driver could find those names.
func (c *collector) recordLink() {
	listed := parseDependencies(c.compile.LinkInputs)
	if len(listed) == 0 {
		c.recorder.Fail(refusal.New("the linker listed no inputs", "--dependency-file"))
	}
	dirs := c.libraryDirs()
	names := c.libraryNames()
	copied := c.copiedVariables()
	inputs := distinct(c.compile.resolve(slices.Concat(listed, c.compile.Line.Objects, c.wrapperInputs())))
	cleaned := map[string]bool{}
	for _, path := range inputs {
		cleaned[filepath.Clean(path)] = true
	}
	var recorded []os.FileInfo
	for len(inputs) > 0 {
		for _, path := range slices.DeleteFunc(inputs, c.compile.isTemporary) {
			binary := c.recordLinkInput(path, copied)
			names = slices.Concat(names, binary.Needed, libraryForms(filepath.Base(path)))
			dirs = append(dirs, c.runPath(binary, path)...)
			for _, name := range binary.Needed { // only these are looked for on LD_LIBRARY_PATH
				c.recorder.AllOnPath(facts.LibraryPath, name)
			}
			if binary.IsLinkerScript {
				names = append(names, scriptPaths(c.readText(path))...)
				dirs = append(dirs, facts.Parent(path)) // a script looks beside itself
			}
			if info, err := os.Stat(path); err == nil {
				recorded = append(recorded, info)
			}
		}
		// lld lists "link/../x" as "x", which may be another file.
		inputs = nil
		for _, path := range c.findLibraries(dirs, names) {
			if strings.Contains(path, "/../") && cleaned[filepath.Clean(path)] {
				c.recorder.Read(facts.LinkInput, path)
				if info, err := os.Stat(path); err == nil && !containsFile(recorded, info) {
					inputs = append(inputs, path)
				}
			}
		}
	}
}

// findLibraries records each name in each folder, and returns the files among them.
func (c *collector) findLibraries(dirs, names []string) (paths []string) {
	names = distinct(names)
	for _, dir := range c.recorder.Folders(distinct(dirs)) {
		for _, name := range names {
			if path, found := c.recorder.Candidate(dir, name); found {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

var scriptWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)/\*.*?\*/|"([^"]*)"|([^\s(),;"]+)`) // a comment, or a word with or without quotes
})

// scriptPaths returns the words of a linker script that name a file with its folder.
func scriptPaths(text string) (paths []string) {
	for _, match := range scriptWord().FindAllStringSubmatch(text, -1) {
		if word := match[1] + match[2]; strings.Contains(word, "/") {
			paths = append(paths, strings.TrimPrefix(word, "-l:"))
		}
	}
	return paths
}

// libraryNames returns the files that the -l options could mean.
func (c *collector) libraryNames() []string {
	var names []string
	for _, name := range c.driver.values(job.links, "-l") {
		if exact, ok := strings.CutPrefix(name, ":"); ok {
			names = append(names, exact)
		} else {
			names = append(names, "lib"+name+".so", "lib"+name+".a")
		}
	}
	return names
}

// wrapperInputs returns the libraries that the linker wrapper may open for device code.
// It has a search of its own, which knows nothing of -Bstatic.
func (c *collector) wrapperInputs() []string {
	if !c.driver.wrapsLinker() {
		return nil
	}
	var paths []string
	dirs := c.recorder.Folders(c.compile.resolve(c.driver.values(job.links, "-L")))
	for _, name := range c.libraryNames() {
		for _, dir := range dirs {
			if path, found := c.recorder.Candidate(dir, name); found {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// parseDependencies reads the empty rules that follow the first. They have one name each,
// which GNU ld writes as it is and lld escapes for make.
func parseDependencies(text string) []string {
	_, rules, _ := strings.Cut(text, "\n\n")
	var paths []string
	for line := range strings.Lines(rules) {
		if path, ok := strings.CutSuffix(line, ":\n"); ok {
			paths = append(paths, makeUnescaper.Replace(path))
		}
	}
	return paths
}

var makeUnescaper = strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")

// libraryForms adds the other form of a library, since a linker script may have asked for it with -l.
func libraryForms(name string) []string {
	if suffix := filepath.Ext(name); suffix == ".a" || suffix == ".so" {
		stem := strings.TrimSuffix(name, suffix)
		return []string{stem + ".a", stem + ".so"}
	}
	return []string{name}
}

func (c *collector) recordLinkInput(path string, copied []string) facts.Binary {
	binary := c.recorder.Binary(facts.LinkInput, path)
	if binary.IsThin {
		c.recorder.Fail(refusal.New("links a thin archive", path))
	}
	for _, name := range copied {
		if _, ok := binary.Variables[name]; ok {
			c.recorder.Variable(path, name)
		}
	}
	isSharedLibrary := binary.Interface != ""
	if c.driver.wrapsLinker() && !isSharedLibrary && !c.isInstalled(path) {
		c.noteDeviceImages(path)
	}
	return binary
}

// isInstalled reports whether path is one of the toolchain's own libraries.
func (c *collector) isInstalled(path string) bool {
	return strings.HasPrefix(path, c.driver.installedDir+"/../")
}

// copiedVariables names the variables that the output exports.
// A program's copies of library variables are among them.
func (c *collector) copiedVariables() []string {
	if len(c.compile.Line.Outputs) == 0 {
		return nil
	}
	output, err := elf.Open(facts.Join(c.compile.Dir, c.compile.Line.Outputs[0]))
	if err != nil {
		c.recorder.Fail(refusal.New("cannot read an output", err.Error()))
		return nil
	}
	defer output.Close()                  //nolint:errcheck // only read
	symbols, _ := output.DynamicSymbols() // a static program has none
	var names []string
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_OBJECT && symbol.Section != elf.SHN_UNDEF {
			names = append(names, symbol.Name)
		}
	}
	return names
}

var runPathOptions = []string{
	"-rpath", "-rpath=", "--rpath", "--rpath=", "-rpath-link", "-rpath-link=", "--rpath-link", "--rpath-link=",
}

// libraryDirs returns every folder in which the driver or the linker may look for a library.
func (c *collector) libraryDirs() []string {
	dirs := c.compile.resolve(c.driver.values(job.links, "-L"))
	for _, list := range c.driver.values(job.links, runPathOptions...) {
		for dir := range strings.SplitSeq(list, ":") {
			for _, output := range c.compile.resolve(c.compile.Line.Outputs) {
				dirs = append(dirs, facts.Join(c.compile.Dir, expandOrigin(dir, facts.Parent(output))))
			}
		}
	}
	// The driver looks for start files in its own folders before those that it passes on.
	for _, resources := range c.resourceDirs() {
		dirs = append(dirs, resources, resources+"/lib/linux", resources+"/lib/"+c.driver.target)
	}
	dirs = slices.Concat(dirs, c.compile.pathList("LIBRARY_PATH"), c.systemDirs)
	for _, root := range c.compile.resolve(c.compile.Line.Roots) {
		for _, dir := range c.systemDirs {
			dirs = append(dirs, root+dir)
		}
	}
	return append(dirs, c.compile.Dir, c.driver.installedDir+"/..", "/usr/local/lib", "/usr/local/lib64")
}
