package sycl

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/base/textmatch"
)

// runtimeVariables tell the runtime where its drivers and settings are, so they reach the tests.
var runtimeVariables = []string{
	"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "CL_CONFIG_DEVICES", "SYCL_DEVICE_ALLOWLIST",
	"SYCL_CONFIG_FILE_NAME", "VK_ADD_LAYER_PATH", "XDG_CACHE_HOME", "ROCM_PATH",
	"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
}

// deviceMasks are how containers and batch systems say which GPUs a job may use.
var deviceMasks = []string{
	"ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY", "ZE_ENABLE_PCI_ID_DEVICE_ORDER",
	"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
}

// newEnvironment returns the environment that probes, sycl-ls and tests share.
func newEnvironment(in Inputs, v Values, keepMasks bool) environ.Map {
	env := maps.Clone(in.Base.Environment)
	env.Inherit(runtimeVariables...)
	env.Inherit(v.list("extra_system_environment", ",")...)
	for _, name := range deviceMasks {
		if value, set := os.LookupEnv(name); set && keepMasks { // an empty mask hides every device
			env.Set(name, value)
		}
	}
	env.Prepend("PATH", v["lit_tools_dir"])
	switch runtime.GOOS {
	case "windows":
		env.Inherit("SystemDrive", "PLATFORM")
		env.Prepend("PATH", hostinfo.UnixToolsDir(env["PATH"]))
		env.Prepend("PATH", v["sycl_libs_dir"])
		env.Prepend("LIB", filepath.Join(v["dpcpp_root_dir"], "lib"), v["sycl_libs_dir"])
	case "darwin":
		delete(env, "LIBRARY_PATH")
		env.Set("DYLD_LIBRARY_PATH", v["sycl_libs_dir"])
	default:
		env.Prepend("LD_LIBRARY_PATH", v["sycl_libs_dir"])
	}
	env.Prepend("PATH", v["sycl_tools_dir"])
	for name, value := range in.File.Environment {
		env.Set(name, value)
	}
	for _, pair := range v.list("extra_environment", ",") {
		name, value, _ := strings.Cut(pair, "=")
		env.Set(name, value)
	}
	env.Set("UR_LOG_CALLBACK", "disabled") // its output would get in the way of FileCheck
	return env
}

// runtimePrefixes begin the names of the variables that can change what sycl-ls lists.
var runtimePrefixes = []string{
	"SYCL_", "ONEAPI_", "UR_", "ZE_", "ZES_", "NEO", "Override", "OCL_", "CL_",
	"CUDA_", "HIP_", "ROCR_", "ROCM_", "HSA_", "GPU_", "LD_", "DYLD_",
}

// listsOtherDevices reports whether sycl-ls may give different answers in two environments.
func listsOtherDevices(a, b environ.Map) bool {
	normalized := func(env environ.Map) environ.Map {
		kept := environ.Map{}
		for name, value := range env {
			if textmatch.HasAnyPrefix(name, runtimePrefixes...) {
				kept.Prepend(name, strings.Split(value, string(os.PathListSeparator))...) // lit.llvm cleans paths
			}
		}
		return kept
	}
	return !maps.Equal(normalized(a), normalized(b))
}
