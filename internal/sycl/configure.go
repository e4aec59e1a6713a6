package sycl

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

func setSuiteDefaults(dir *config.Dir) {
	dir.Name = "SYCL"
	dir.FormatSettings = asSYCLFormat(dir.FormatSettings)
	dir.Suffixes = []string{".cpp"}
	dir.Excludes = []string{"Inputs"}
}

// asSYCLFormat keeps only what a Python file has done to the format.
func asSYCLFormat(s config.FormatSettings) config.FormatSettings {
	return config.FormatSettings{Name: config.SYCLFormat, Class: s.Class, Custom: s.Custom, PatchedBy: s.PatchedBy}
}

// Configure makes the seed's Dir the root configuration of a SYCL suite on this machine,
// and adds what else a lit.local.cfg can read from `config`.
func (m *Machine) Configure(seed *pyconfig.Seed) {
	dir := seed.Dir
	setSuiteDefaults(dir)
	dir.Devices = nil
	deviceFeatures := map[string]features.Set{}
	for _, d := range m.Devices {
		dir.Devices = append(dir.Devices, d.NumberedName())
		deviceFeatures[d.NumberedName()] = d.Features
	}
	seed.Attributes = m.profileAttributes()
	if m.file != nil {
		m.file.configure(seed, m.Devices)
		for _, name := range dir.Devices {
			if ofFile, given := m.file.Dir.DeviceFeatures[name]; given && m.Device(name) == nil {
				deviceFeatures[name] = ofFile
			}
		}
	}
	dir.Environment = maps.Clone(m.Env)
	dir.Features = m.Features.With()
	dir.Substitutions = slices.Clone(m.substitutions)
	dir.DeviceFeatures = deviceFeatures
}

// configure makes the file's own config object the seed, with the attributes that the file gave it.
func (f *fileValues) configure(seed *pyconfig.Seed, selected []*Device) {
	dir := *f.Dir
	dir.SourceRoot = seed.Dir.SourceRoot
	dir.ExecRoot = seed.Dir.ExecRoot
	dir.FormatSettings = asSYCLFormat(dir.FormatSettings)
	dir.Devices = f.devices(selected)
	*seed.Dir = dir
	seed.Base = f.Handle
	// The file saw stand-in values for these.
	maps.DeleteFunc(seed.Attributes, func(name string, _ any) bool {
		return name != "intel_driver_ver" && name != "sycl_obj_root"
	})
}

// siteAttributes exist on `config` in every suite, empty if nothing gives them a value.
const siteAttributes = `dpcpp_compiler dpcpp_root_dir dpcpp_bin_dir sycl_include llvm_tools_dir sycl_tools_dir
	lit_tools_dir sycl_libs_dir sycl_device_libs_dir sycl_obj_root opencl_libs_dir opencl_include_dir
	sycl_threads_lib vulkan_found vulkan_include_dir vulkan_lib offload_build_target llvm_main_include_dir
	allow_unknown_arch external_tests c_flags extra_include igc_tag_file cxx_flags amd_arch
	gpu_aot_target gpu_aot_target_opts run_launcher extra_environment extra_system_environment
	level_zero_include level_zero_libs_dir cuda_include cuda_libs_dir hip_include hip_libs_dir
	ur_l0_debug ur_l0_leaks_debug`

// profileAttributes returns the attributes of `config` beyond the fields of a config.Dir.
func (m *Machine) profileAttributes() map[string]any {
	drivers := map[string]any{}
	for _, d := range m.Devices {
		drivers[d.NumberedName()] = pythonDrivers(d.Drivers)
	}
	attributes := map[string]any{
		"test_mode":            m.Mode,
		"intel_driver_ver":     drivers,
		"use_debug_libs":       m.Values.On("use_debug_libs"),
		"dump_ir_supported":    m.Values.On("dump_ir"),
		"ze_affinity_mask":     nil,
		"e2elit_open_features": nil,
	}
	maps.Copy(attributes, targetAttributes(m))
	if m.Saved() { // Python evaluates a lit.local.cfg with and without each of these that it tests for
		attributes["e2elit_open_features"] = map[string]any{
			"names":    pyconfig.Set(m.open.names.Sorted()),
			"prefixes": m.open.prefixes,
		}
	}
	if mask, given := m.Values["ze_affinity_mask"]; given {
		attributes["ze_affinity_mask"] = mask
	}
	for name := range strings.FieldsSeq(siteAttributes) {
		attributes[name] = m.Values[name]
	}
	return attributes
}

// targetAttributes returns upstream's tables of backends, targets and triples.
func targetAttributes(m *Machine) map[string]any {
	backendToTarget := map[string]string{}
	targetToTriple := map[string]string{}
	tripleToTarget := map[string]string{}
	for _, target := range m.Profile.Targets {
		name := "target-" + target.Name
		triple := strings.Join(m.Triples(target.Name), ",")
		targetToTriple[name] = triple
		tripleToTarget[triple] = name
		for _, backend := range target.Backends {
			backendToTarget[backend] = name
		}
	}
	for _, d := range m.Devices {
		backendToTarget[d.Selector.Backend] = "target-" + d.Target
	}
	backendToTriple := map[string]string{}
	for backend, target := range backendToTarget {
		backendToTriple[backend] = targetToTriple[target]
	}
	var buildTargets []string
	for _, name := range m.Targets {
		buildTargets = append(buildTargets, "target-"+name)
	}
	return map[string]any{
		"sycl_build_targets": pyconfig.Set(buildTargets),
		"backend_to_target":  backendToTarget,
		"target_to_triple":   targetToTriple,
		"triple_to_target":   tripleToTarget,
		"backend_to_triple":  backendToTriple,
	}
}

// pythonDrivers gives versions the types that upstream compares them in.
func pythonDrivers(versions map[devices.DriverFormat]string) map[devices.DriverFormat]any {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // the patterns that found them match digits only
		return n
	}
	typed := map[devices.DriverFormat]any{}
	for format, version := range versions {
		switch format {
		case devices.LinuxDriver:
			typed[format] = number(version)
		case devices.WindowsDriver:
			major, minor, _ := strings.Cut(version, ".")
			typed[format] = pyconfig.Tuple(number(major), number(minor))
		default:
			typed[format] = version
		}
	}
	return typed
}
