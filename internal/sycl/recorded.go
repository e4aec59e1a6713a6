package sycl

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/config"
)

// NoCompiler takes the compiler's place in the commands of a machine that has none.
const NoCompiler = "no-sycl-compiler"

var versionQuestion = config.Probe{Feature: "--version", Arguments: "--version"}

// Mode returns the value of test-mode, which has not been checked yet.
func (in Inputs) Mode() Mode { return Mode(newValues(in)["test-mode"]) }

// portableSiteValues say how the tests are compiled, and nothing of the machine that CMake ran on.
var portableSiteValues = []string{"cxx_flags", "c_flags", "sycl_threads_lib", "amd_arch"}

// travelledSite returns the site values for a run that may be far from its build. A checkout without a site
// file borrows from the build's. A site file that was copied here loses the folders that stayed behind.
func travelledSite(own, built map[string]string) map[string]string {
	site := maps.Clone(own)
	if len(own) == 0 {
		site = maps.Clone(built)
		maps.DeleteFunc(site, func(name, _ string) bool { return !slices.Contains(portableSiteValues, name) })
	} else if compiler := own["dpcpp_compiler"]; filepath.IsAbs(compiler) && !exists(compiler) {
		maps.DeleteFunc(site, func(_, value string) bool {
			return filepath.IsAbs(value) && !strings.Contains(value, " -") && !exists(value)
		})
	}
	return site
}

// doWithoutCompiler returns nil if the run can go on although looking for the compiler gave that error.
func (m *Machine) doWithoutCompiler(in Inputs, options ProbeOptions, missing error) error {
	given := m.Values["dpcpp_compiler"]
	if in.Build == nil {
		if options.DevicesOnly && given == "" && m.findRuntime(in.Path) {
			return nil
		}
		return missing
	}
	near := []string{m.Values["dpcpp_bin_dir"]}
	if filepath.Base(given) != given && given != "" {
		near = append(near, absolute(filepath.Dir(given)))
	}
	if !m.findRuntime(slices.Concat(near, in.Path)) {
		return fmt.Errorf("%w. To run what is already built, sycl-ls is enough: put it on PATH, or give --param sycl-ls=PATH", missing)
	}
	m.log.Notef("there is no compiler%s, so its features come from the manifest", strings.TrimSuffix(" "+given, " "))
	m.Values["dpcpp_compiler"] = NoCompiler
	return nil
}

// HasCompiler reports whether a line can compile.
func (m *Machine) HasCompiler() bool { return m.Values["dpcpp_compiler"] != NoCompiler }

// recordedAnswers stands in for asking the compiler.
func (m *Machine) recordedAnswers() answers {
	build := m.inputs.Build
	for _, name := range build.Toolchain.Features {
		m.addIf(name != "preview-breaking-changes-supported" || m.Values["test-preview-mode"] == "", name)
	}
	spelledOut := slices.Equal(build.AOTTargets, m.Profile.Catalog.Groups[defaultAOTTarget])
	return answers{familyQuestion.Feature: {Passed: !spelledOut}}
}

// sdkFeatures come from headers, libraries and tools that a machine which only runs tests may lack.
var sdkFeatures = []string{"xptifw", "device-config-file", "cm-compiler", "opencl_icd", "vulkan"}

func (m *Machine) isToolchainFeature(name string) bool {
	return slices.Contains(sdkFeatures, name) || slices.Contains(m.Profile.FeatureTools, name) ||
		strings.HasPrefix(name, "level-zero-headers-ge-") || strings.HasPrefix(name, "cuda-ge-") ||
		slices.ContainsFunc(m.Profile.Probes, func(p config.Probe) bool { return p.Feature == name })
}

// Record describes this run for the manifest.
func (m *Machine) Record() *Build {
	version, _, _ := strings.Cut(strings.TrimSpace(m.version), "\n")
	parameters := m.inputs.File.DefaultParams()
	maps.Copy(parameters, m.inputs.Params)
	return &Build{
		Parameters: parameters, Site: m.inputs.Site, Features: m.Features.Sorted(),
		Targets: m.Targets, AOTTargets: m.AOTTargets, AMDArch: m.Values["amd_arch"],
		Toolchain: Toolchain{
			Compiler: m.Values["dpcpp_compiler"], Version: strings.TrimSpace(version),
			Features: slices.DeleteFunc(m.Features.Sorted(), func(name string) bool { return !m.isToolchainFeature(name) }),
		},
		SourceRoot: m.Values["test_source_root"], ExecRoot: m.Values["sycl_obj_root"],
	}
}

// FeatureChanges returns the features that decide what is built, and that only a build had, or only this run has.
func (m *Machine) FeatureChanges(build *Build) (lost, gained []string) {
	telling := func(name string) bool {
		ofStage := name == "build-mode" || name == "run-mode" || name == "jit" || strings.HasPrefix(name, "any-target-is-")
		ofOtherTarget := strings.HasPrefix(name, "cuda-ge-") && (!slices.Contains(m.Targets, "nvidia") || !slices.Contains(build.Targets, "nvidia"))
		return m.Profile.IsBuildFeature(name) && !ofStage && !ofOtherTarget
	}
	lost = slices.DeleteFunc(slices.Clone(build.Features), func(name string) bool { return !telling(name) || m.Features.Has(name) })
	gained = slices.DeleteFunc(m.Features.Sorted(), func(name string) bool { return !telling(name) || slices.Contains(build.Features, name) })
	return lost, gained
}

// UsesAOTTarget reports whether a command builds for the architectures of gpu_aot_target.
func (m *Machine) UsesAOTTarget(command string) bool {
	named := m.Values["ocloc_devices"] != "*" && strings.Contains(command, "-device "+m.Values["ocloc_devices"])
	return named || strings.Contains(command, cmp.Or(m.AOTTargets...))
}
