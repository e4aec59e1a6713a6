package inputs

import (
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/cache/facts"
)

// Clang takes the first CUDA or ROCm installation that looks complete, and its versions differ in the order.
// The clang that the linker wrapper starts gets only some of the options, and so may take another.
// Every candidate is therefore recorded, whichever was chosen.

// recordCUDA records the CUDA installations, and returns the folders of their programs.
func (c *collector) recordCUDA() (programDirs []string) {
	roots := c.namedFolders(c.compile.Line.Device.CUDARoots, "CUDA_PATH")
	for _, ptxas := range c.findOnPath("ptxas", nil) {
		roots = append(roots, filepath.Dir(c.recorder.Locate(ptxas)))
	}
	for _, system := range c.systemRoots() {
		roots = append(roots, facts.Join(system, "usr/lib/cuda"))
		roots = append(roots, c.matchingPaths(facts.Join(system, "usr/local"), "cuda*")...)
	}
	for _, root := range c.recorder.Folders(roots) {
		for _, name := range []string{"include", "lib", "lib64"} {
			c.recorder.Candidate(root, name)
		}
		c.readIfFile(root, "include/cuda.h") // these two give the version
		c.readIfFile(root, "version.txt")
		for _, dir := range c.recorder.Folders([]string{facts.Join(root, "nvvm/libdevice")}) {
			c.readMatching(dir, "libdevice.*.bc")
		}
		programDirs = append(programDirs, facts.Join(root, "bin"))
	}
	// Without --cuda-path the linker wrapper appends /bin to an empty root.
	return c.recorder.Folders(append(programDirs, "/bin"))
}

// rocmLibraries matches ocml, ockl, the oclc_* settings and the rest of ROCm's bitcode.
const rocmLibraries = "oc*.bc opencl*.bc hip*.bc asanrtl*.bc"

// rocmLibraryDirs are where the versions of ROCm, and clang's resource folder, keep those libraries.
var rocmLibraryDirs = []string{"amdgcn/bitcode", "lib/amdgcn/bitcode", "lib64/amdgcn/bitcode", "lib/bitcode", "lib"}

// recordROCm records the ROCm installations and the other folders that may hold their device libraries.
func (c *collector) recordROCm() {
	dirs := c.namedFolders(c.compile.Line.Device.ROCmLibraryDirs, "HIP_DEVICE_LIB_PATH")
	for _, root := range c.recorder.Folders(c.rocmRoots()) {
		c.readIfFile(root, "bin/.hipVersion")
		c.readIfFile(root, "share/hip/version")
		c.readIfFile(filepath.Dir(root), "share/hip/version")
		for _, name := range rocmLibraryDirs {
			dirs = append(dirs, facts.Join(root, name))
		}
	}
	for _, dir := range c.recorder.Folders(dirs) {
		c.readMatching(dir, rocmLibraries)
	}
}

func (c *collector) rocmRoots() []string {
	roots := c.namedFolders(c.compile.Line.Device.ROCmRoots, "ROCM_PATH", "HIP_PATH")
	// ROCm's own clang is as deep in its installation as lib/llvm/bin/ARCH.
	const maxDepth = 4
	for _, dir := range c.driverDirs() {
		for range maxDepth {
			dir = filepath.Dir(dir)
			roots = append(roots, dir)
		}
	}
	for _, system := range c.systemRoots() {
		roots = append(roots, facts.Join(system, "usr"), facts.Join(system, "usr/local"))
		roots = append(roots, c.matchingPaths(facts.Join(system, "opt"), "rocm*")...)
	}
	return append(roots, c.resourceDirs()...)
}

// namedFolders resolves the folders that options gave, and those that the variables name.
func (c *collector) namedFolders(given []string, variables ...string) []string {
	dirs := slices.Clone(given)
	for _, variable := range variables {
		dirs = append(dirs, c.compile.getenv(variable))
	}
	return c.compile.resolve(slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" }))
}

func (c *collector) matchingPaths(dir, patterns string) (paths []string) {
	for _, name := range c.recorder.List(dir, patterns) {
		paths = append(paths, facts.Join(dir, name))
	}
	return paths
}
