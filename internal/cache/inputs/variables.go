package inputs

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// RunsOnlyKnownPrograms reports whether the JobListing shows that every program is one whose variables are known.
func (c *Compile) RunsOnlyKnownPrograms() bool {
	listing := parseJobListing(c.JobListing)
	// The linker wrapper starts a device's compiler if an object or a library asks for one.
	isLibrary := func(arg string) bool { return strings.HasPrefix(arg, "-l") || strings.HasPrefix(arg, "-Wl,") }
	if listing.wrapsLinker() && (len(c.Line.Objects) > 0 || slices.ContainsFunc(c.Line.Args, isLibrary)) {
		return false
	}
	return len(listing.jobs) > 0 && !slices.ContainsFunc(listing.jobs, func(j job) bool {
		_, isKnown := helpers[j.name()]
		programs := c.resolve(append(j.values("--linker-path="), j[0]))
		return !isKnown || slices.ContainsFunc(programs, files.IsScript)
	})
}

// recordHome records HOME if clang may have put it in place of a tilde, as it does for its user configuration folder.
func (c *collector) recordHome() {
	hasTilde := func(arg string) bool { return strings.HasPrefix(arg, "~") || strings.Contains(arg, "=~") }
	if len(c.driver.configDirs) > 0 || slices.ContainsFunc(c.compile.Line.Args, hasTilde) {
		c.recorder.Setting("HOME")
	}
}
