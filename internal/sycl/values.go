package sycl

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
)

const onWindows = runtime.GOOS == "windows"

// A Mode says which lines of a test are executed.
type Mode string

// The values of the parameter test-mode.
const (
	Full      Mode = "full"
	BuildOnly Mode = "build-only"
	RunOnly   Mode = "run-only"
)

// Values holds the parameters and site values by name. One that is not set is empty.
type Values map[string]string

// newValues layers the sources: a parameter wins over CMake's value, which wins over e2elit.toml's default.
func newValues(in Inputs) Values {
	v := Values(in.File.DefaultParams())
	for name, value := range in.Site {
		// For allow_unknown_arch, CMake writes a word that Python takes for true, whatever the option's setting.
		if value != "" && name != "allow_unknown_arch" {
			v[name] = value
		}
	}
	if dump, ok := v["dump_ir_supported"]; ok {
		v["dump_ir"] = dump
	}
	maps.Copy(v, in.Params)
	v["test_source_root"] = in.Base.SourceRoot
	v["sycl_obj_root"] = in.Base.ExecRoot
	v.setDefault("test-mode", string(Full))
	v.setDefault("sycl_devices", "all")
	v.setDefault("sycl_build_targets", "all")
	if v["sycl_build_targets"] == "target-all" { // as a site file spells it
		v["sycl_build_targets"] = "all"
	}
	v.setDefault("allow_unknown_arch", "True")
	return v
}

func (v Values) setDefault(name, value string) {
	if v[name] == "" {
		v[name] = value
	}
}

var (
	trueWords  = []string{"1", "true", "on", "yes"}
	falseWords = []string{"", "0", "false", "off", "no"}
)

// On reports whether a boolean parameter is true.
func (v Values) On(name string) bool { return slices.Contains(trueWords, strings.ToLower(v[name])) }

func (p *Profile) booleanParameters() []string {
	general := []string{"enable_new_offload_model", compatibilityTesting, "print_features", "allow_unknown_arch"}
	return slices.Concat(general, p.Flags, p.DeviceFlags)
}

// check refuses the values that are wrong whatever the machine has.
func (v Values) check(profile *Profile) error {
	for _, name := range profile.booleanParameters() {
		if !v.On(name) && !slices.Contains(falseWords, strings.ToLower(v[name])) {
			return v.invalid(name, "write True or False")
		}
	}
	if !slices.Contains([]Mode{Full, BuildOnly, RunOnly}, Mode(v["test-mode"])) {
		return v.invalid("test-mode", "write full, build-only or run-only")
	}
	if preview, given := v["test-preview-mode"]; given && preview != "True" && preview != "False" {
		return v.invalid("test-preview-mode", "write True or False, or leave it out")
	}
	for _, pair := range v.list("extra_environment", ",") {
		if name, _, found := strings.Cut(pair, "="); !found || name == "" {
			advice := fmt.Sprintf("%q is not NAME=value; pairs are separated by commas", pair)
			return v.invalid("extra_environment", advice)
		}
	}
	return v.checkAOT(profile)
}

// criticalParameters are those whose misspelling would run the wrong tests.
var criticalParameters = []string{
	"test-mode", "test-preview-mode", "sycl_devices", "sycl_build_targets", "dpcpp_compiler", "gpu_aot_target",
	"level_zero_target", "extra_environment", "run_launcher",
}

// warnOfMisspeltParameters looks only for the critical ones, because any other name may be a local configuration's.
func warnOfMisspeltParameters(log *diag.Log, params map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		meant := diag.Nearest(name, criticalParameters)
		if meant != "" && meant != name && log.First("parameter "+name) {
			log.Warnf("the parameter %s has no effect; did you mean %s?", name, meant)
		}
	}
}

func (v Values) invalid(name, advice string) error {
	return fmt.Errorf("parameter %s=%s: %s", name, v[name], advice)
}

// list splits a value, and drops empty items.
func (v Values) list(name, separator string) (items []string) {
	for item := range strings.SplitSeq(v[name], separator) {
		if strings.TrimSpace(item) != "" {
			items = append(items, strings.TrimLeft(item, " "))
		}
	}
	return items
}

// deriveFrom fills in what CMake would have derived from the toolchain's root.
func (v Values) deriveFrom(root string) {
	libs := "lib"
	if onWindows {
		libs = "bin"
	}
	v.setDefault("dpcpp_root_dir", root)
	v.setDefault("dpcpp_bin_dir", filepath.Join(root, "bin"))
	v.setDefault("sycl_include", filepath.Join(root, "include"))
	v.setDefault("sycl_libs_dir", filepath.Join(root, libs))
	v.setDefault("sycl_device_libs_dir", deviceLibraries(root))
	v.setDefault("opencl_include_dir", filepath.Join(v["sycl_include"], "sycl"))
	v.setDefault("llvm_tools_dir", v["dpcpp_bin_dir"])
	// The site file's value is not kept: if the compiler has no llvm-config, CMake finds another LLVM's tools.
	v["sycl_tools_dir"] = v["dpcpp_bin_dir"]
	for _, sdk := range []string{"level_zero", "cuda", "hip"} {
		v.setDefault(sdk+"_include", v["sycl_include"])
	}
}

func deviceLibraries(root string) string {
	lib := filepath.Join(root, "lib")
	if versioned := versionedFolders(lib, "dpcpp-"); len(versioned) > 0 && exists(versioned[0], "sycl") {
		return filepath.Join(versioned[0], "sycl")
	}
	return lib
}
