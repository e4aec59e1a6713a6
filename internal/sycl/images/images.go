// Package images decides which devices can run the code that the compiler makes for a target.
// Where it cannot tell, it takes a device to be able to.
package images

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
)

// The beginnings of the names of architectures.
const (
	AMDPrefix    = "amd_gpu_"
	NVIDIAPrefix = "nvidia_gpu_sm_"
)

// Hardware describes a device, or the devices that an image is for.
type Hardware struct {
	Target       string // spir for all of Intel's, or nvidia, amd or native_cpu
	Type         string // "" for any
	Architecture string // as sycl-ls prints it; "" for any
}

// A Set lists the hardware that a program has code for. It is nil if that is not known.
type Set []Hardware

// RunsOn reports whether a device can run one of the images.
func (s Set) RunsOn(device Hardware) bool {
	return slices.ContainsFunc(s, func(image Hardware) bool { return runsOn(image, device) })
}

func runsOn(image, device Hardware) bool {
	switch {
	case !strings.HasPrefix(device.Target, image.Target) || image.Type != "" && image.Type != device.Type:
		return false
	case image.Architecture == "" || device.Architecture == "":
		return true
	case image.Target == "nvidia": // the driver compiles PTX for any later GPU
		return computeCapability(image.Architecture) <= computeCapability(device.Architecture)
	}
	return image.Architecture == device.Architecture
}

// computeCapability returns the number in a name such as nvidia_gpu_sm_90a.
func computeCapability(architecture string) int {
	number, _ := strconv.Atoi(strings.TrimRight(strings.TrimPrefix(architecture, NVIDIAPrefix), "af"))
	return number
}

// AnyIntelGPU is the set for an Intel GPU whose architecture is not known.
var AnyIntelGPU = Set{intelGPU("")}

func intelGPU(architecture string) Hardware { return Hardware{"spir", "gpu", architecture} }

// CoverIntelGPU reports whether entries of -fsycl-targets give an image for an Intel GPU's architecture.
func CoverIntelGPU(entries []string, architecture string, catalog *devices.Catalog) bool {
	device := intelGPU(catalog.Canonical(architecture))
	return slices.ContainsFunc(entries, func(entry string) bool { return OfTarget(entry, catalog).RunsOn(device) })
}

// OfTarget returns the images for an entry of -fsycl-targets that no other option narrows.
func OfTarget(entry string, catalog *devices.Catalog) Set {
	processor, _, _ := strings.Cut(entry, "-")
	switch {
	case processor == "spir64" || processor == "spirv64":
		return Set{{Target: "spir"}}
	case processor == "spir64_x86_64":
		return Set{{Target: "spir", Type: "cpu"}}
	case processor == "native_cpu":
		return Set{{Target: "native_cpu"}}
	case processor == "spir64_gen":
		return AnyIntelGPU
	case strings.HasPrefix(entry, devices.IntelGPUPrefix):
		return ofIntelTarget(entry, catalog)
	case processor == "nvptx64": // tests that name a --cuda-gpu-arch check the GPU themselves
		return Set{{Target: "nvidia"}}
	case strings.HasPrefix(entry, NVIDIAPrefix):
		return Set{{Target: "nvidia", Architecture: entry}}
	case processor == "amdgcn":
		return OfAMDProcessors()
	case strings.HasPrefix(entry, AMDPrefix):
		return OfAMDProcessors(strings.TrimPrefix(entry, AMDPrefix))
	}
	return nil
}

// ofIntelTarget follows the SYCL runtime, which compares the target's name with the device's architecture.
// It accepts a compatible GPU only for the name of a group, such as intel_gpu_bmg.
func ofIntelTarget(entry string, catalog *devices.Catalog) Set {
	name := strings.TrimPrefix(entry, devices.IntelGPUPrefix)
	if architectures := targetflags.ArchitecturesOf(name, catalog); len(architectures) == 1 {
		return Set{intelGPU(architectures[0])}
	}
	return OfOclocDevices([]string{name}, catalog)
}

// OfOclocDevices returns the images for spir64_gen with ocloc's -device. The SYCL runtime hands those to the driver
// of any Intel GPU, which also loads the code of a compatible architecture.
func OfOclocDevices(names []string, catalog *devices.Catalog) (set Set) {
	if len(names) == 0 {
		return AnyIntelGPU
	}
	for _, name := range names {
		architectures := targetflags.ArchitecturesOf(name, catalog)
		if len(architectures) == 0 {
			return AnyIntelGPU
		}
		for _, architecture := range architectures {
			set = append(set, intelGPU(architecture))
			for _, compatible := range catalog.Compatible[architecture] {
				set = append(set, intelGPU(compatible))
			}
		}
	}
	return set
}

// amdProcessor matches a name such as gfx90a or gfx90a:xnack+, and not a generic one such as gfx11-generic.
var amdProcessor = regexp.MustCompile(`^(gfx[0-9a-f]+)(:|$)`)

// OfAMDProcessors returns the images for amdgcn with the given values of --offload-arch.
func OfAMDProcessors(names ...string) (set Set) {
	anyAMDGPU := Set{{Target: "amd"}}
	if len(names) == 0 {
		return anyAMDGPU
	}
	for _, name := range names {
		processor := amdProcessor.FindStringSubmatch(name)
		if processor == nil {
			return anyAMDGPU
		}
		set = append(set, Hardware{Target: "amd", Architecture: AMDPrefix + processor[1]})
	}
	return set
}

// OfOffloadArch returns the images for a value of --offload-arch in a compile that names no targets.
func OfOffloadArch(name string, catalog *devices.Catalog) Set {
	switch {
	case strings.HasPrefix(name, "sm_"):
		return OfTarget("nvidia_gpu_"+name, catalog)
	case strings.HasPrefix(name, "gfx"):
		return OfAMDProcessors(name)
	case targetflags.ArchitecturesOf(name, catalog) != nil:
		return OfOclocDevices([]string{name}, catalog)
	}
	return nil
}
