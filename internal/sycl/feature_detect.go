package sycl

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
)

// This file holds the detect and endings functions of the feature table.

func always(*builder) bool { return true }

func modeIsNot(mode Mode) func(*builder) bool {
	return func(b *builder) bool { return b.machine.Mode != mode }
}

func isOn(parameter string) func(*builder) bool {
	return func(b *builder) bool { return b.machine.Values.On(parameter) }
}

func hasTool(name string) func(*builder) bool {
	return func(b *builder) bool { return b.tools[name] != "" }
}

func buildsFor(target string) func(*builder) bool {
	return func(b *builder) bool { return slices.Contains(b.machine.Targets, target) }
}

func disablesOptimization(b *builder) bool {
	flags := strings.Fields(b.machine.Values["cxx_flags"])
	return slices.Contains(flags, "-O0") || slices.Contains(flags, "/Od")
}

func hasOpenCL(b *builder) bool { return b.machine.Values["opencl_libs_dir"] != "" }

func hasVulkan(b *builder) bool { return b.machine.Values["vulkan_found"] == "TRUE" }

func hasXPTI(b *builder) bool {
	root := b.machine.Values["dpcpp_root_dir"]
	return exists(root, "lib") && exists(root, "include/xpti/xpti_trace_framework.h")
}

func hasCM(*builder) bool {
	_, found := findProgram("cmc", os.Getenv("PATH"))
	return found
}

func hasDeviceConfigFile(b *builder) bool {
	v := b.machine.Values
	return v["llvm_main_include_dir"] != "" ||
		exists(v["dpcpp_root_dir"], "include/llvm/SYCLLowerIR/DeviceConfigFile.hpp")
}

func hasJITLibrary(b *builder) bool {
	v := b.machine.Values
	return exists(v["sycl_libs_dir"], "libsycl-jit.so") || onWindows && exists(v["dpcpp_root_dir"], "bin/sycl-jit.dll")
}

var freeHugePages = regexp.MustCompile(`HugePages_Free:\s*[1-9]`)

func hasFreeHugePages(*builder) bool {
	meminfo, _ := os.ReadFile("/proc/meminfo") // absent on other systems
	return freeHugePages.Match(meminfo)
}

var levelZeroVersion = regexp.MustCompile(`ZE_API_VERSION_(\d{1,3})_(\d{1,3})\s*=\s*ZE_MAKE_VERSION`)

// levelZeroVersions returns N.0 to N.M, where N.M is the highest version in Level Zero's header.
func levelZeroVersions(b *builder) (versions []string) {
	path := filepath.Join(b.machine.Values["level_zero_include"], "level_zero", "ze_api.h")
	header, _ := os.ReadFile(path) // absent without the SDK
	highest := []int{0, -1}
	for _, match := range levelZeroVersion.FindAllSubmatch(header, -1) {
		major, _ := strconv.Atoi(string(match[1]))
		minor, _ := strconv.Atoi(string(match[2]))
		if version := []int{major, minor}; slices.Compare(version, highest) > 0 {
			highest = version
		}
	}
	for minor := range highest[1] + 1 {
		versions = append(versions, fmt.Sprintf("%d.%d", highest[0], minor))
	}
	return versions
}

func listsOpenCLCPU(b *builder) bool {
	return slices.ContainsFunc(b.machine.Listed, func(d devices.Device) bool {
		return d.Backend == "opencl" && d.Type == "cpu"
	})
}

func listsSeveralGPUs(b *builder) bool {
	hasGPU := map[string]bool{} // by backend, because one GPU shows under several
	for _, d := range b.machine.Listed {
		if d.Type != "gpu" {
			continue
		}
		if hasGPU[d.Backend] {
			return true
		}
		hasGPU[d.Backend] = true
	}
	return false
}
