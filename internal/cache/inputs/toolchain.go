package inputs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
)

// driverDirs are where the driver finds its configuration and helpers.
func (c *collector) driverDirs() []string {
	dirs := []string{c.driver.installedDir, facts.Parent(c.driverPath), c.recorder.Locate(c.driverPath)}
	return c.recorder.Folders(dirs)
}

// recordConfiguration records the configuration files, and adds their options to the command line's.
func (c *collector) recordConfiguration() {
	// The clang behind icpx also looks in the folder above its own.
	dirs := append(c.driverDirs(), c.driver.installedDir+"/..")
	for _, dir := range append(dirs, c.compile.resolve(c.driver.configDirs)...) {
		c.recorder.List(dir, "*.cfg")
	}
	paths := c.compile.resolve(c.driver.configs)
	for _, dir := range c.driverDirs() { // icpx reads these itself, and does not report them
		if path, found := c.recorder.Candidate(dir, filepath.Base(c.driverPath)+".cfg"); found {
			paths = append(paths, path)
		}
	}
	for _, variable := range []string{"ICXCFG", "ICPXCFG"} {
		if name := c.compile.getenv(variable); name != "" {
			if path, found := c.recorder.Candidate(c.compile.Dir, name); found {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		config, err := cmdline.ParseConfig(strings.ReplaceAll(c.readText(path), "<CFGDIR>", facts.Parent(path)))
		if err != nil {
			c.recorder.Fail(&refusal.Error{Reason: err, Detail: path})
		}
		c.compile.Line.Macros = slices.Concat(c.compile.Line.Macros, config.Macros)
		c.compile.Line.Files = slices.Concat(c.compile.Line.Files, config.Files)
		c.compile.Line.Roots = slices.Concat(c.compile.Line.Roots, config.Roots)
		c.compile.Line.Device = c.compile.Line.Device.With(config.Device)
		c.compile.Line.UsesHostCPU = c.compile.Line.UsesHostCPU || config.UsesHostCPU
	}
}

// recordToolchain records the programs, what their arguments name, and what made the driver choose them.
func (c *collector) recordToolchain() {
	installations := c.gccInstallations()
	dirs := c.recorder.Folders(slices.Concat(c.driverDirs(), installations))
	c.recordProgram(c.compile.Path)
	c.recordProgram(c.driverPath)
	c.recordInnerDrivers(dirs)
	for _, j := range c.driver.jobs {
		program := facts.Join(c.compile.Dir, j[0])
		c.recordProgram(program)
		c.findOnPath(filepath.Base(program), dirs)
		for _, name := range helpers[j.name()] {
			c.recordFirst(c.findOnPath(name, dirs))
			c.recordFirst(c.findPrograms(name, []string{c.recorder.Locate(program)}))
		}
		for _, linker := range c.compile.resolve(j.values("--linker-path=")) {
			c.recordProgram(linker)
			c.findOnPath(filepath.Base(linker), dirs)
		}
		c.recordNamedFiles(j)
	}
	c.recordLayout()
	c.recordDeviceLibraries()
	c.readIfPresent("/etc", "os-release") // the linker's defaults follow the distribution
}

// recordInnerDrivers records the clang that icpx and dpcpp start, by the path that they use.
// The job listing has only its resolved path.
func (c *collector) recordInnerDrivers(dirs []string) {
	for _, name := range []string{"clang++", "clang"} {
		c.recordFirst(c.findOnPath(name, dirs))
		for _, dir := range c.driverDirs() {
			c.recordFirst(c.findPrograms(name, []string{dir + "/compiler"}))
			c.recordFirst(c.findPrograms(name, []string{dir + "/../bin-llvm"})) // before oneAPI 2024
		}
	}
}

// findPrograms records where the driver looks for a program, and returns the matches that can be executed.
func (c *collector) findPrograms(name string, dirs []string) (paths []string) {
	for _, dir := range c.recorder.Folders(dirs) {
		c.recorder.Probe(dir, c.driver.target+"-"+name)
		if path, found := c.recorder.Probe(dir, name); found && c.recorder.IsExecutable(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// findOnPath is findPrograms for a program that is searched for in dirs, which may be nil, and then on PATH.
func (c *collector) findOnPath(name string, dirs []string) []string {
	c.recorder.ProgramOnPath(c.driver.target + "-" + name)
	return append(c.findPrograms(name, dirs), c.recorder.ProgramOnPath(name)...)
}

// recordFirst records the first match of a search for a program that may be started without a job of its own.
func (c *collector) recordFirst(matches []string) {
	if len(matches) > 0 {
		c.recordProgram(matches[0])
	}
}

// recordNamedFiles records every file whose path is in a job's arguments: device libraries, ignore lists and so on.
func (c *collector) recordNamedFiles(j job) {
	for _, path := range slices.DeleteFunc(c.compile.resolve(j.paths()), c.compile.isTemporary) {
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !containsFile(c.outputs, info) {
			c.recorder.Read(facts.LinkInput, path)
		}
	}
}

func containsFile(files []os.FileInfo, info os.FileInfo) bool {
	return slices.ContainsFunc(files, func(file os.FileInfo) bool { return os.SameFile(info, file) })
}

var gccDirs = []string{"lib/gcc", "lib64/gcc", "lib32/gcc", "libx32/gcc", "lib/gcc-cross", "lib64/gcc-cross"}

// gccInstallations records the versions of GCC among which the driver picks the newest for its
// C++ library and start files. It returns the folders where their own binutils would be.
func (c *collector) gccInstallations() (programDirs []string) {
	prefixes := []string{"/", "/usr", c.driver.installedDir + "/.."}
	for _, root := range c.compile.resolve(c.compile.Line.Roots) {
		prefixes = append(prefixes, root, root+"/usr")
	}
	for _, name := range c.recorder.List("/opt/rh", "*") {
		prefixes = append(prefixes, "/opt/rh/"+name+"/root/usr")
	}
	c.recorder.List("/etc/env.d/gcc", "*")
	for _, name := range []string{"gcc", "g++"} { // icpx follows the ones on PATH
		// The first may be a wrapper, such as ccache, that starts the next.
		c.recorder.ProgramOnPath(c.driver.target + "-" + name)
		for _, path := range c.recorder.AllOnPath(facts.ProgramPath, name) {
			c.recorder.Read(facts.Content, path)
			prefixes = append(prefixes, facts.Parent(path)+"/..", filepath.Dir(c.recorder.Locate(path)))
		}
	}
	for _, prefix := range c.recorder.Folders(prefixes) {
		for _, lib := range gccDirs {
			for _, triple := range c.gccTriples(facts.Join(prefix, lib)) {
				programDirs = append(programDirs, facts.Join(prefix, triple+"/bin"))
			}
		}
	}
	return programDirs
}

// gccTriples records a folder laid out as TRIPLE/VERSION/crtbegin.o.
func (c *collector) gccTriples(dir string) []string {
	triples := c.recorder.List(dir, "*")
	for _, triple := range triples {
		for _, version := range c.recorder.List(dir+"/"+triple, "*") {
			for _, name := range []string{
				"crtbegin.o", "32/crtbegin.o", "64/crtbegin.o", "x32/crtbegin.o", "include/c++", "../lib64",
				"../../../../include/c++/" + version,
				"../../../../include/" + triple + "/c++/" + version,
				"../../../../" + triple + "/include/c++/" + version,
			} {
				c.recorder.Candidate(dir+"/"+triple, version+"/"+name)
			}
		}
	}
	return triples
}
