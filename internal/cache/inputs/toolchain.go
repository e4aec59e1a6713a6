package inputs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
)

const deviceLibraries = "*.bc *.spv libsycl-*.o"

// deviceLibraryOptions name a folder of device libraries.
var deviceLibraryOptions = []string{
	"--device-lib-dir=", "-sycl-device-library-location=", "--sycl-device-library-location=",
}

// driverDirs are where the driver finds its configuration and helpers.
func (c *collector) driverDirs() []string {
	dirs := []string{c.driver.installedDir, facts.Parent(c.compile.Path)}
	if target, err := filepath.EvalSymlinks(c.compile.Path); err == nil {
		dirs = append(dirs, facts.Parent(target))
	}
	return c.recorder.Folders(dirs)
}

// recordConfiguration records the configuration files, and adds their options to the command line's.
func (c *collector) recordConfiguration() {
	for _, dir := range slices.Concat(c.driverDirs(), c.driver.configDirs) {
		c.recorder.List(dir, "*.cfg")
	}
	paths := c.compile.resolve(c.driver.configs)
	for _, variable := range []string{"ICXCFG", "ICPXCFG"} {
		if name := c.compile.getenv(variable); name != "" {
			if path, found := c.recorder.Candidate(c.compile.Dir, name); found {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		config, err := cmdline.ParseConfig(c.readText(path))
		c.recorder.Fail(err)
		c.compile.Line.Macros = slices.Concat(c.compile.Line.Macros, config.Macros)
		c.compile.Line.Files = slices.Concat(c.compile.Line.Files, config.Files)
		c.compile.Line.Roots = slices.Concat(c.compile.Line.Roots, config.Roots)
		c.compile.Line.UsesHostCPU = c.compile.Line.UsesHostCPU || config.UsesHostCPU
	}
}

// recordToolchain records the programs, what their arguments name, and what made the driver choose them.
func (c *collector) recordToolchain() {
	installations := c.gccInstallations()
	dirs := c.recorder.Folders(slices.Concat(c.driverDirs(), installations, c.compile.pathList("PATH")))
	c.recordProgram(c.compile.Path)
	c.recordHelper("clang++", dirs) // icpx runs it
	c.recordHelper("clang", dirs)
	for _, j := range c.driver.jobs {
		c.recordProgram(facts.Join(c.compile.Dir, j[0]))
		c.findProgram(filepath.Base(j[0]), dirs)
		for _, name := range helpers[j.name()] {
			c.recordHelper(name, dirs)
		}
		for _, linker := range c.compile.resolve(j.values("--linker-path=")) {
			c.recordProgram(linker)
			c.findProgram(filepath.Base(linker), dirs)
		}
		c.recordNamedFiles(j)
	}
	// The driver passes on the device libraries that exist, and some tools open others by themselves.
	c.recorder.List(c.driver.installedDir+"/../lib", deviceLibraries)
	c.recorder.List(c.driver.installedDir+"/../../lib", deviceLibraries)
	for _, dir := range c.compile.resolve(c.driver.values(anyJob, deviceLibraryOptions...)) {
		for _, name := range c.recorder.List(dir, deviceLibraries) {
			c.recorder.Read(facts.Content, facts.Join(dir, name))
		}
	}
	c.readIfPresent("/etc", "os-release") // the linker's defaults follow the distribution
}

// findProgram records where the driver looks for a program, and returns the first match.
func (c *collector) findProgram(name string, dirs []string) (first string) {
	for _, dir := range dirs {
		c.recorder.Probe(dir, c.driver.target+"-"+name)
		if path, found := c.recorder.Probe(dir, name); found && first == "" {
			first = path
		}
	}
	return first
}

// recordHelper records a program that may be started without a job of its own.
func (c *collector) recordHelper(name string, dirs []string) {
	if path := c.findProgram(name, dirs); path != "" {
		c.recordProgram(path)
	}
}

// recordNamedFiles records every file whose path is in a job's arguments: device libraries, ignore lists and so on.
func (c *collector) recordNamedFiles(j job) {
	for i, arg := range j[1:] {
		previous := j[i]
		if previous == "-D" || previous == "-dwarf-debug-flags" || strings.HasPrefix(arg, "-D") {
			continue
		}
		parts := strings.FieldsFunc(arg, func(r rune) bool { return r == '=' || r == ',' })
		for _, word := range append(parts, arg) {
			path := facts.Join(c.compile.Dir, word)
			if !strings.Contains(word, "/") || c.compile.isTemporary(path) {
				continue
			}
			info, err := os.Stat(path)
			if err == nil && info.Mode().IsRegular() && !c.isOutput(info) {
				c.recorder.Read(facts.LinkInput, path)
			}
		}
	}
}

func (c *collector) isOutput(info os.FileInfo) bool {
	return slices.ContainsFunc(c.outputs, func(output os.FileInfo) bool { return os.SameFile(info, output) })
}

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
		if path := c.findProgram(name, c.recorder.Folders(c.compile.pathList("PATH"))); path != "" {
			c.recorder.Read(facts.Content, path)
			prefixes = append(prefixes, facts.Parent(path)+"/..")
			if target, err := filepath.EvalSymlinks(path); err == nil {
				prefixes = append(prefixes, filepath.Dir(filepath.Dir(target)))
			}
		}
	}
	for _, prefix := range c.recorder.Folders(prefixes) {
		for _, lib := range []string{"lib/gcc", "lib64/gcc", "lib/gcc-cross"} {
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
			c.recorder.Candidate(dir+"/"+triple, version+"/crtbegin.o")
			c.recorder.Candidate(dir, "../../include/c++/"+version)
		}
	}
	return triples
}
