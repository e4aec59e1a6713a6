package scriptcheck

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl/targetflags"
)

const (
	offloadArchOption = "--offload-arch="
	amdPrefix         = "amd_gpu_"
	nvidiaPrefix      = "nvidia_gpu_sm_"
)

// An image is device code for one kind of device.
type image struct {
	target       string // spir for all of Intel's, or nvidia, amd or native_cpu
	deviceType   string // "" for any
	architecture string // as sycl-ls prints it; "" for any
}

func (i image) runsOn(d Device) bool {
	switch {
	case !strings.HasPrefix(d.Target, i.target) || i.deviceType != "" && i.deviceType != d.Type:
		return false
	case i.architecture == "" || d.Architecture == "":
		return true
	case i.target == "nvidia": // the driver compiles PTX for any later GPU
		return computeCapability(i.architecture) <= computeCapability(d.Architecture)
	}
	return i.architecture == d.Architecture
}

// computeCapability returns the number in a name such as nvidia_gpu_sm_90a.
func computeCapability(architecture string) int {
	number, _ := strconv.Atoi(strings.TrimRight(strings.TrimPrefix(architecture, nvidiaPrefix), "af"))
	return number
}

// A binary is a file that a compile writes.
type binary struct {
	images []image // nil if they are not known
	line   int
	// targets is the word that names the targets, and description what a message says of them.
	targets     runline.Word
	description string
}

// targetKeys are the substitutions that bring targets of their own, which follow the run.
var targetKeys = []string{"%{build}", "%{sycl_target_opts}", "%aot_options"}

// binaryOf reads the targets of a compile. The compiler obeys the last -fsycl-targets.
func binaryOf(command runline.Command, catalog *devices.Catalog) binary {
	options := targetflags.Read(command)
	if len(options.Lists) == 0 {
		return binary{}
	}
	list := options.Lists[len(options.Lists)-1]
	later := command.Words[slices.Index(command.Words, list.Word):]
	if slices.ContainsFunc(later, func(word runline.Word) bool { return slices.Contains(targetKeys, word.Text) }) {
		return binary{}
	}
	b := binary{targets: list.Word}
	var described []string
	for _, entry := range list.Entries {
		images, architectures := imagesOf(entry, command, options, catalog)
		if images == nil {
			return binary{}
		}
		b.images = append(b.images, images...)
		if len(architectures) > 0 {
			entry += " (" + strings.Join(architectures, ",") + ")"
		}
		described = append(described, entry)
	}
	b.description = strings.Join(described, ", ")
	return b
}

var anyIntelGPU = []image{{target: "spir", deviceType: "gpu"}}

// imagesOf returns the images for one entry of -fsycl-targets, or nil if it cannot tell.
// If other options choose the entry's architectures, it also returns those as they are written.
func imagesOf(
	entry string, command runline.Command, options targetflags.Options, catalog *devices.Catalog,
) (images []image, architectures []string) {
	processor, _, _ := strings.Cut(entry, "-")
	switch {
	case strings.Contains(entry, "%") || len(meantTriples(entry)) > 0:
		return nil, nil
	case processor == "spir64" || processor == "spirv64":
		return []image{{target: "spir"}}, nil
	case processor == "spir64_x86_64":
		return []image{{target: "spir", deviceType: "cpu"}}, nil
	case processor == "native_cpu":
		return []image{{target: "native_cpu"}}, nil
	case processor == "spir64_gen":
		return intelImages(options.GenDevices(), catalog), options.GenDevices()
	case strings.HasPrefix(entry, devices.IntelGPUPrefix):
		return intelImages([]string{strings.TrimPrefix(entry, devices.IntelGPUPrefix)}, catalog), nil
	case processor == "nvptx64": // tests that name a --cuda-gpu-arch check the GPU themselves
		return []image{{target: "nvidia"}}, nil
	case strings.HasPrefix(entry, nvidiaPrefix):
		return []image{{target: "nvidia", architecture: entry}}, nil
	case processor == "amdgcn":
		architectures = amdArchitectures(command)
		return amdImages(architectures), architectures
	case strings.HasPrefix(entry, amdPrefix):
		return amdImages([]string{strings.TrimPrefix(entry, amdPrefix)}), nil
	}
	return nil, nil
}

func intelImages(oclocDevices []string, catalog *devices.Catalog) (images []image) {
	if len(oclocDevices) == 0 {
		return anyIntelGPU
	}
	for _, device := range oclocDevices {
		architectures := targetflags.ArchitecturesOf(device, catalog)
		if len(architectures) == 0 {
			return anyIntelGPU
		}
		for _, architecture := range architectures {
			images = append(images, image{"spir", "gpu", architecture})
		}
	}
	return images
}

// amdArchitectures returns the values of --offload-arch that are not NVIDIA's, or none if the run adds its own.
func amdArchitectures(command runline.Command) (names []string) {
	for _, word := range command.Words {
		if word.Text == "%amd_arch_options" || word.Text == "%{hip_arch_opts}" {
			return nil
		}
		for field := range strings.FieldsSeq(word.Text) {
			if list, found := strings.CutPrefix(field, offloadArchOption); found && !strings.HasPrefix(list, "sm_") {
				names = append(names, strings.Split(list, ",")...)
			}
		}
	}
	return names
}

// amdProcessor matches a name such as gfx90a or gfx90a:xnack+, and not a generic one such as gfx11-generic.
var amdProcessor = regexp.MustCompile(`^(gfx[0-9a-f]+)(:|$)`)

func amdImages(names []string) (images []image) {
	anyAMDGPU := []image{{target: "amd"}}
	if len(names) == 0 {
		return anyAMDGPU
	}
	for _, name := range names {
		processor := amdProcessor.FindStringSubmatch(name)
		if processor == nil {
			return anyAMDGPU
		}
		images = append(images, image{target: "amd", architecture: amdPrefix + processor[1]})
	}
	return images
}
