package sycl

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// NoCompiler takes the compiler's place in the commands of a machine that has none.
const NoCompiler = "no-sycl-compiler"

// continueWithoutCompiler returns nil if the run needs only sycl-ls and has it.
// The error missing is why no compiler was found.
func (b *builder) continueWithoutCompiler(missing error, devicesOnly bool) error {
	v := b.machine.Values
	given := v["dpcpp_compiler"]
	if b.in.Build == nil {
		if devicesOnly && given == "" && b.findRuntime(b.in.Path) {
			return nil
		}
		return missing
	}
	dirs := []string{v["dpcpp_bin_dir"]}
	if hasFolder(given) {
		dirs = append(dirs, absolute(filepath.Dir(given)))
	}
	if !b.findRuntime(slices.Concat(dirs, b.in.Path)) {
		return fmt.Errorf("%w. To run what is already built, sycl-ls is enough: "+
			"put it on PATH, or give --param sycl-ls=PATH", missing)
	}
	b.in.Log.Notef("there is no %s, so its features come from the manifest", strings.TrimSuffix("compiler "+given, " "))
	v["dpcpp_compiler"] = NoCompiler
	return nil
}

// findRuntime looks for sycl-ls, and derives the toolchain's folders from its place.
func (b *builder) findRuntime(path []string) bool {
	v := b.machine.Values
	given := v["sycl-ls"]
	syclLs, found := findProgram(cmp.Or(given, "sycl-ls"), beforePATH(path)...)
	if !found && given == "" { // packages put only the names with this prefix on PATH
		syclLs, found = findProgram("dpsycl-ls", beforePATH(path)...)
	}
	if exists(given) {
		syclLs, found = absolute(given), true
	}
	if found {
		v["sycl-ls"] = syclLs
		deriveFromProgram(v, b.in, syclLs)
	}
	return found
}

// recordedCompiler describes the compiler of the earlier build, from the manifest.
func (b *builder) recordedCompiler() compilerInfo {
	m := b.machine
	build := b.in.Build
	isLeftOut := func(name string) bool {
		// Older manifests count the builder's CUDA version among the toolchain's features.
		return m.Profile.isDisabled(name, m.Values) || strings.HasPrefix(name, cudaVersionPrefix)
	}
	return compilerInfo{
		features: slices.DeleteFunc(slices.Clone(build.Toolchain.Features), isLeftOut),
		// A compiler that refuses the default target was given that group's members.
		acceptsDefaultAOTTarget: !slices.Equal(build.AOTTargets, m.Profile.Catalog.Groups[defaultAOTTarget]),
	}
}
