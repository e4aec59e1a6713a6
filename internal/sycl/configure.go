package sycl

import (
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// Configure makes dir the root configuration of a SYCL suite on this machine.
func (m *Machine) Configure(dir *config.Dir) {
	dir.Name = "SYCL"
	dir.FormatSettings = config.FormatSettings{Name: config.SYCLFormat}
	dir.Suffixes, dir.Excludes = []string{".cpp"}, []string{"Inputs"}
	dir.Environment, dir.Features = m.Env, m.Features
	dir.Substitutions = append(dir.Substitutions, m.suiteSubstitutions(m.Features)...)
	dir.Devices, dir.DeviceFeatures = m.deviceNames(), map[string]features.Set{}
	for _, d := range m.Devices {
		dir.DeviceFeatures[d.Name] = d.Features
	}
}

// siteAttributes exist on `config` in every suite, empty if nothing gives them a value.
const siteAttributes = `dpcpp_compiler dpcpp_root_dir dpcpp_bin_dir sycl_include llvm_tools_dir sycl_tools_dir
	lit_tools_dir sycl_libs_dir sycl_device_libs_dir sycl_obj_root opencl_libs_dir opencl_include_dir
	sycl_threads_lib vulkan_found vulkan_include_dir vulkan_lib offload_build_target llvm_main_include_dir
	allow_unknown_arch external_tests c_flags extra_include igc_tag_file cxx_flags amd_arch
	gpu_aot_target gpu_aot_target_opts run_launcher extra_environment extra_system_environment
	level_zero_include level_zero_libs_dir cuda_include cuda_libs_dir hip_include hip_libs_dir
	ur_l0_debug ur_l0_leaks_debug`

// Attributes returns what a lit.local.cfg can read from `config`, beyond the fields of a config.Dir.
func (m *Machine) Attributes() map[string]any {
	backendTargets, targetTriples := map[string]string{}, map[string]string{}
	for _, target := range m.Profile.Targets {
		targetTriples["target-"+target.Name] = strings.Join(m.Triples(target.Name), ",")
		for _, backend := range target.Backends {
			backendTargets[backend] = "target-" + target.Name
		}
	}
	drivers := map[string]any{}
	for _, d := range m.Devices {
		backendTargets[d.Selector.Backend], drivers[d.Name] = "target-"+d.Target, pythonDrivers(d.Drivers)
	}
	tripleTargets, backendTriples := map[string]string{}, map[string]string{}
	for target, triple := range targetTriples {
		tripleTargets[triple] = target
	}
	for backend, target := range backendTargets {
		backendTriples[backend] = targetTriples[target]
	}
	var buildTargets []string
	for _, name := range m.Targets {
		buildTargets = append(buildTargets, "target-"+name)
	}
	attributes := map[string]any{
		"test_mode":          m.Mode,
		"sycl_build_targets": pyconfig.Set(buildTargets),
		"intel_driver_ver":   drivers,
		"backend_to_target":  backendTargets,
		"target_to_triple":   targetTriples,
		"triple_to_target":   tripleTargets,
		"backend_to_triple":  backendTriples,
		"use_debug_libs":     m.Values.On("use_debug_libs"),
		"dump_ir_supported":  m.Values.On("dump_ir"),
		"ze_affinity_mask":   nil,
		"e2elit_untold":      m.untold.attribute(),
	}
	if mask, given := m.Values["ze_affinity_mask"]; given {
		attributes["ze_affinity_mask"] = mask
	}
	for name := range strings.FieldsSeq(siteAttributes) {
		attributes[name] = m.Values[name]
	}
	return attributes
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
