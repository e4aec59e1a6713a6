package sycl

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A Build holds the settings of a run that built tests. Its JSON form is part of the manifest format.
type Build struct {
	Parameters map[string]string `json:"parameters"`
	Site       map[string]string `json:"site,omitempty"` // the values of a CMake site file
	Features   []string          `json:"features"`
	Targets    []string          `json:"targets"`
	AOTTargets []string          `json:"gpu_aot_target"`
	AMDArch    string            `json:"amd_arch,omitempty"`
	Toolchain  Toolchain         `json:"toolchain"`
	SourceRoot string            `json:"source_root"`
	ExecRoot   string            `json:"exec_root"`
}

// A Toolchain is what a machine without the compiler needs to know of it.
type Toolchain struct {
	Compiler string   `json:"compiler"`
	Version  string   `json:"version,omitempty"`
	Features []string `json:"features"`
}

// newRecord describes the finished machine as a Build.
func (b *builder) newRecord(compilerVersion string) Build {
	m := b.machine
	parameters := b.in.File.DefaultParams()
	maps.Copy(parameters, b.in.Params)
	return Build{
		Parameters: parameters,
		Site:       b.in.Site,
		Features:   m.Features.Sorted(),
		Targets:    m.Targets,
		AOTTargets: m.AOTTargets,
		AMDArch:    m.Values["amd_arch"],
		Toolchain: Toolchain{
			Compiler: m.Values["dpcpp_compiler"],
			Version:  compilerVersion,
			Features: b.toolchainFeatures(),
		},
		SourceRoot: m.Values["test_source_root"],
		ExecRoot:   m.Values["sycl_obj_root"],
	}
}

// toolchainFeatures returns those that a machine without a compiler has to take from the manifest. It cannot
// evaluate lit.cfg.py either, so the build-specific features that only that file knows are among them.
func (b *builder) toolchainFeatures() []string {
	m := b.machine
	ofToolchain := newNameSet(m.Profile.featuresWith(inToolchain))
	ofProfile := newNameSet(m.Profile.featuresWith(atBuild | atRun))
	return slices.DeleteFunc(m.Features.Sorted(), func(name string) bool {
		isOnlyInFile := m.Profile.IsBuildFeature(name) && !ofProfile.has(name)
		return !ofToolchain.has(name) && !isOnlyInFile
	})
}

// portableSiteValues say how the tests are compiled, and nothing of the machine that CMake ran on.
var portableSiteValues = []string{"cxx_flags", "c_flags", "sycl_threads_lib", "amd_arch"}

// runOnlySiteValues returns the site values for run-only, which may be on another machine than the build.
// Without a local site file, they are the portable ones of the build. If the local site file names
// a compiler that does not exist, it was copied from elsewhere, and its paths that do not exist are dropped.
func runOnlySiteValues(local, built map[string]string) map[string]string {
	if len(local) == 0 {
		site := maps.Clone(built)
		maps.DeleteFunc(site, func(name, _ string) bool { return !slices.Contains(portableSiteValues, name) })
		return site
	}
	site := maps.Clone(local)
	if compiler := local["dpcpp_compiler"]; filepath.IsAbs(compiler) && !exists(compiler) {
		maps.DeleteFunc(site, func(_, value string) bool {
			hasOptions := strings.Contains(value, " -")
			return filepath.IsAbs(value) && !hasOptions && !exists(value)
		})
	}
	return site
}
