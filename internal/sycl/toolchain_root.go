package sycl

import (
	"path/filepath"

	"github.com/e2elit/e2elit/internal/base/files"
)

// toolchainRoot returns the root of the toolchain that a compiler or sycl-ls belongs to. That is two levels above
// it, as the path is spelt, unless the program is a link out of a folder such as /usr/bin into a toolchain.
func toolchainRoot(program string) string {
	bin := filepath.Dir(program)
	realBin, leadsToToolchain := realBinOf(program)
	if !leadsToToolchain || realBin == files.RealPath(bin) {
		return filepath.Dir(bin)
	}
	// A folder of links is a toolchain itself if it has its own sycl-ls, or if the headers are linked too.
	syclLs, found := findProgram("sycl-ls", bin)
	realSYCLLs, _ := findProgram("sycl-ls", realBin)
	isOwn := files.RealPath(syclLs) != files.RealPath(realSYCLLs)
	if found && (isOwn || exists(filepath.Dir(bin), "include", "sycl")) {
		return filepath.Dir(bin)
	}
	return filepath.Dir(realBin)
}

// realBinOf returns the folder of programs that a path leads to, and whether that has a sycl-ls.
func realBinOf(program string) (bin string, hasSYCLLs bool) {
	bin = filepath.Dir(files.RealPath(program))
	if filepath.Base(bin) == "compiler" && !exists(bin, "sycl-ls") { // oneAPI keeps its clang++ in bin/compiler
		bin = filepath.Dir(bin)
	}
	_, hasSYCLLs = findProgram("sycl-ls", bin)
	return bin, hasSYCLLs
}

// derivedSiteValues are the folders that CMake derives from the compiler's path, without following links.
// It derives an SDK's folder only if it has not found the SDK, so one that has the named header is right.
var derivedSiteValues = map[string]string{
	"dpcpp_root_dir": "", "dpcpp_bin_dir": "", "sycl_include": "", "sycl_libs_dir": "", "sycl_device_libs_dir": "",
	"opencl_include_dir": "",
	"level_zero_include": "level_zero/ze_api.h", "cuda_include": "cuda.h", "hip_include": "hip/hip_runtime.h",
}

// deriveFromProgram fills in the toolchain's folders from the place of its compiler or sycl-ls.
// If that is a link into the toolchain, it replaces what a site file has derived from the link's own place.
func deriveFromProgram(v Values, in Inputs, program string) {
	root := toolchainRoot(program)
	linkRoot := filepath.Dir(filepath.Dir(program))
	for name, header := range derivedSiteValues {
		isFromSite := in.Site[name] != "" && in.Params[name] == ""
		isMisplaced := root != linkRoot && files.IsWithin(v[name], linkRoot) && !files.IsWithin(v[name], root)
		if isFromSite && isMisplaced && (header == "" || !exists(v[name], header)) {
			delete(v, name)
		}
	}
	v.deriveFrom(root)
}
