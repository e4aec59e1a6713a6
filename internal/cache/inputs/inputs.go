// Package inputs works out everything that a successful compile depended on.
//
// The compiler and linker list the files that they read, but not where they looked first.
// Rather than repeat each search in its exact order, this package records every place that
// the search could reach. That may cost a needless miss, but never a wrong hit.
package inputs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/scan"
)

// A Compile is one run of a compiler driver.
type Compile struct {
	Path, Dir string // absolute
	Env       []string
	Line      cmdline.Line
	// WrappedDriver is set if Path only starts the driver of that name, in the folder where Path really is.
	WrappedDriver string

	// Known once it has run.
	Scratch    string // holds its temporary files
	JobListing string // the output of -v -###
	Headers    string // from CC_PRINT_HEADERS
	LinkInputs string // from the linker's --dependency-file
}

func (c *Compile) getenv(name string) string {
	value, _ := environ.Lookup(c.Env, name)
	return value
}

// Prepare notes what can only be seen before the compiler starts, and
// returns an error if the command's own sources show that it cannot be cached.
func (c *Compile) Prepare(r *facts.Recorder) error {
	for _, path := range c.resolve(slices.Concat(c.Line.Sources, c.Line.Objects, c.Line.Files)) {
		r.ReadBefore(path)
	}
	r.ListBefore(c.Dir)
	r.ListPathBefore()
	for _, dir := range c.resolve(c.Line.IncludeDirs) {
		r.ListBefore(dir)
	}
	for _, path := range c.resolve(c.Line.Sources) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return refusal.New("a source file is missing", path)
		}
		r.ListBefore(facts.Parent(path))
		r.Fail(checkScan(r.Source(path), path))
	}
	_, err := r.Facts()
	r.Reset()
	return err
}

// checkScan returns an error if the scan of a file shows that the command cannot be cached.
func checkScan(result scan.Result, where string) error {
	for _, name := range slices.Concat(result.Includes, result.Embeds) {
		if facts.IsSpecial(name.Path) {
			return refusal.New("the code names a file under /dev, /proc or /sys", name.Path+" in "+where)
		}
	}
	if result.Obstacle != "" {
		return refusal.New(result.Obstacle, where)
	}
	return nil
}

// A collector finds the inputs of one compile, and passes them to a recorder.
type collector struct {
	compile    *Compile
	recorder   *facts.Recorder
	driver     jobListing
	driverPath string // the driver that read the command line

	systemDirs []string        // where the dynamic loader looks for libraries
	programs   map[string]bool // the programs that are already recorded
	loaded     map[string]bool // likewise the binaries, each with the run path that it inherits
	outputs    []os.FileInfo

	linkedTargets []cmdline.Target // of the device code in the linker wrapper's inputs
}

// Record puts the compile's inputs into r: first those most often edited, so that a miss is found early.
func (c *Compile) Record(r *facts.Recorder) {
	inputs := &collector{
		compile:  c,
		recorder: r,
		driver:   parseJobListing(c.JobListing),
		programs: map[string]bool{},
		loaded:   map[string]bool{},
	}
	inputs.recordAll()
}

func (c *collector) recordAll() {
	if len(c.driver.jobs) == 0 || c.driver.installedDir == "" {
		c.recorder.Fail(refusal.New("the jobs that the compiler lists for -### cannot be read", c.compile.Path))
		return
	}
	line := &c.compile.Line
	for _, path := range c.compile.resolve(line.Outputs) {
		if info, err := os.Stat(path); err == nil {
			c.outputs = append(c.outputs, info)
		}
	}
	c.recorder.Fail(c.driver.check(line.Links))
	c.driverPath = c.locateDriver()
	c.recorder.Locate(c.compile.Dir)
	if dir := c.compile.getenv("PWD"); filepath.IsAbs(dir) {
		c.recorder.Locate(dir) // debug information has this name if it leads to the working directory
	}
	c.recordConfiguration() // which adds to line
	c.recordHome()
	for _, path := range c.compile.resolve(line.Files) {
		c.recorder.Read(facts.Content, path)
	}
	for _, path := range c.compile.resolve(line.Objects) {
		c.recorder.Read(facts.LinkInput, path)
	}
	if line.UsesHostCPU {
		c.recorder.HostCPU()
	}
	c.recordHeaders()
	c.systemDirs = c.loaderDirs()
	if line.Links {
		c.recordLink()
	}
	c.recordToolchain()
	c.recordTargets()
}

// locateDriver records where the command's program really is, and returns the driver that it is or starts.
func (c *collector) locateDriver() string {
	dir := c.recorder.Locate(c.compile.Path)
	if c.compile.WrappedDriver == "" {
		return c.compile.Path
	}
	return facts.Join(dir, c.compile.WrappedDriver)
}

func (c *Compile) resolve(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i] = facts.Join(c.Dir, path)
	}
	return resolved
}

// pathList resolves a variable such as CPATH, in which an empty item is the working directory.
// It is not for PATH and LD_LIBRARY_PATH, which the key leaves out: see findOnPath and [facts.Recorder.AllOnPath].
func (c *Compile) pathList(name string) []string {
	if c.getenv(name) == "" {
		return nil
	}
	return c.resolve(strings.Split(c.getenv(name), ":"))
}

func (c *Compile) isTemporary(path string) bool { return strings.HasPrefix(path, c.Scratch+"/") }

// readIfPresent records a file that is read if it exists, and returns its text.
func (c *collector) readIfPresent(dir, name string) string {
	path, found := c.recorder.Candidate(dir, name)
	if !found {
		return ""
	}
	return c.readText(path)
}

// readIfFile is readIfPresent for a file whose text the cache does not need.
func (c *collector) readIfFile(dir, name string) (isFile bool) {
	path, isFile := c.recorder.Candidate(dir, name)
	if isFile {
		c.recorder.Read(facts.Content, path)
	}
	return isFile
}

// readText records a file and returns its text. It reads before it records, so that an edit in between is noticed.
func (c *collector) readText(path string) string {
	data, err := os.ReadFile(path)
	c.recorder.Read(facts.Content, path)
	if err != nil {
		c.recorder.Fail(facts.Unreadable(err))
	}
	return string(data)
}

// distinct sorts, so that equal compiles give equal facts.
func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
