package inputs

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
)

// A targetLayout names the folders and programs that clang looks for when it builds for a target.
type targetLayout struct {
	triple   string
	system   string   // the name of its folder among the run-time libraries of older installations
	programs []string // what the linker wrapper, or a clang that it starts, may run
}

var targetLayouts = map[cmdline.Target]targetLayout{
	cmdline.NVIDIA: {
		"nvptx64-nvidia-cuda", "cuda", []string{"ptxas", "fatbinary", "nvlink", "clang-nvlink-wrapper"},
	},
	cmdline.AMD:       {"amdgcn-amd-amdhsa", "amdhsa", []string{"ld.lld", "lld"}},
	cmdline.NativeCPU: {"native_cpu", "unknown", nil},
}

// recordTargets records what the builds for NVIDIA, AMD and native_cpu read or look for.
// The files that their jobs name are not enough: the linker wrapper has jobs of its own, which no listing shows.
func (c *collector) recordTargets() {
	line := &c.compile.Line
	targets := slices.Concat(line.Device.Targets, c.linkedTargets)
	for _, triple := range c.driver.values(job.isFrontend, "-triple") {
		targets = append(targets, cmdline.TargetOf(triple))
	}
	if cmdline.TargetOf(c.driver.target) != "" && line.UsesHostCPU { // as with --target=nvptx64 -march=native
		c.recorder.Fail(cmdline.ErrAsksGPU)
	}
	for _, target := range slices.Compact(slices.Sorted(slices.Values(targets))) {
		if target != "" {
			c.recordTarget(target)
		}
	}
	c.recordLibspirv()
}

func (c *collector) recordTarget(target cmdline.Target) {
	c.recorder.Fail(c.compile.Line.Device.Check(target))
	layout := targetLayouts[target]
	programDirs := c.driverDirs()
	switch target {
	case cmdline.NVIDIA:
		programDirs = append(programDirs, c.recordCUDA()...)
	case cmdline.AMD:
		c.recordROCm()
	}
	c.recordTargetLibraries(layout)
	for _, program := range layout.programs {
		for _, name := range []string{program, layout.triple + "-" + program, c.driver.target + "-" + program} {
			c.recordTargetProgram(name, programDirs)
		}
	}
}

// recordTargetProgram records where a program could be found. Only if no job tells which
// of the matches ran does it record them all.
func (c *collector) recordTargetProgram(name string, dirs []string) {
	matches := c.findOnPath(name, dirs)
	if c.driver.wrapsLinker() {
		for _, path := range matches {
			c.recordProgram(path)
		}
	}
}

// recordTargetLibraries records the folders named after a target, which clang adds to its searches if they exist.
func (c *collector) recordTargetLibraries(layout targetLayout) {
	var dirs []string
	for _, root := range c.installationRoots() {
		c.recorder.Candidate(root, "include/"+layout.triple)
		dirs = append(dirs, root+"/lib/"+layout.triple, root+"/opt/compiler/lib/"+layout.triple)
	}
	arch, _, _ := strings.Cut(layout.triple, "-")
	for _, resources := range c.resourceDirs() {
		lib := resources + "/lib/"
		dirs = append(dirs, lib+layout.triple, lib+layout.triple+"-llvm", lib+layout.system, lib+layout.system+"/"+arch)
	}
	for _, dir := range c.recorder.Folders(dirs) {
		c.readMatching(dir, "*.bc *.a *.o")
	}
}

// readMatching records the names in dir that match the patterns, and the contents of the files among them.
func (c *collector) readMatching(dir, patterns string) {
	for _, name := range c.recorder.List(dir, patterns) {
		c.readIfFile(dir, name)
	}
}

// recordLibspirv records each libspirv that the jobs name, in every folder where the driver looks for it.
// With -### the driver names the first place of its search, whether or not the file is there.
func (c *collector) recordLibspirv() {
	for _, named := range c.compile.resolve(c.driver.libspirvPaths()) {
		dirs := []string{facts.Parent(named)}
		for _, root := range c.installationRoots() {
			dirs = append(dirs, root+"/lib/clc", root+"/share/clc")
		}
		for _, resources := range c.resourceDirs() {
			dirs = append(dirs, resources+"/../../clc", resources+"/../../../share/clc")
		}
		found := false
		for _, dir := range dirs {
			if c.readIfFile(dir, filepath.Base(named)) {
				found = true
			}
		}
		if !found {
			c.recorder.Fail(refusal.New("libspirv is in none of the usual folders", filepath.Base(named)))
		}
	}
}

func (l *jobListing) libspirvPaths() []string {
	var paths []string
	for _, j := range l.jobs {
		for _, path := range j.paths() {
			if name := filepath.Base(path); strings.Contains(name, "libspirv") && strings.HasSuffix(name, ".bc") {
				paths = append(paths, path)
			}
		}
	}
	return distinct(paths)
}

// noteDeviceImages looks for device code in an input of the linker wrapper.
// The wrapper runs a target's compiler for any such code, whatever the command's options say.
func (c *collector) noteDeviceImages(path string) {
	data, err := os.ReadFile(path)
	if err != nil {
		c.recorder.Fail(facts.Unreadable(err))
	}
	if bytes.Contains(data, []byte("spir64_")) {
		c.recorder.Fail(&refusal.Error{Reason: cmdline.ErrAheadOfTime, Detail: path + " names a spir64_ target"})
	}
	for _, arch := range []string{"nvptx", "amdgcn", "native_cpu"} {
		if bytes.Contains(data, []byte(arch)) {
			c.linkedTargets = append(c.linkedTargets, cmdline.TargetOf(arch))
		}
	}
}
