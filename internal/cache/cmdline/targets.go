package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/cache/refusal"
)

// A Target is a kind of device whose code clang compiles all the way, with tools and libraries that are its own.
// SPIR-V is not one: its code is finished by the device's driver.
type Target string

// The targets.
const (
	NVIDIA    Target = "NVIDIA"
	AMD       Target = "AMD"
	NativeCPU Target = "native_cpu"
)

// TargetOf returns the target that a triple, an alias such as amd_gpu_gfx1030 or a GPU's name stands for, or "".
func TargetOf(name string) Target {
	switch {
	case textmatch.HasAnyPrefix(name, "nvptx", "nvidia_gpu_", "sm_"):
		return NVIDIA
	case textmatch.HasAnyPrefix(name, "amdgcn", "amd_gpu_", "gfx") || strings.Contains(name, "-amdhsa"):
		return AMD
	case strings.HasPrefix(name, "native_cpu"):
		return NativeCPU
	}
	return ""
}

var (
	// ErrAheadOfTime is the reason for commands that reach ocloc or opencl-aot.
	ErrAheadOfTime = errors.New("compiles ahead of time, which loads the device's driver")
	// ErrAsksGPU is the reason for commands that may run nvptx-arch, amdgpu-arch or offload-arch.
	ErrAsksGPU = errors.New("the architecture \"native\" makes the compiler ask which GPUs the machine has")
)

// DeviceOptions is what a command's options mean for the builds for a [Target].
type DeviceOptions struct {
	Targets []Target // those that the options name; objects may add others

	CUDARoots       []string
	ROCmRoots       []string
	ROCmLibraryDirs []string

	unknown      error // about an option that SPIR-V images only store, but that a Target's tools obey
	namesOwnArch bool  // an option that reaches the device's compiler has the value "native"
}

// Check returns an error if the options keep a build for the target from being cached.
func (d DeviceOptions) Check(target Target) error {
	if d.namesOwnArch && target != NativeCPU {
		return ErrAsksGPU
	}
	return d.unknown
}

// With returns the options together with others, such as those of a configuration file.
func (d DeviceOptions) With(other DeviceOptions) DeviceOptions {
	return DeviceOptions{
		Targets:         slices.Concat(d.Targets, other.Targets),
		CUDARoots:       slices.Concat(d.CUDARoots, other.CUDARoots),
		ROCmRoots:       slices.Concat(d.ROCmRoots, other.ROCmRoots),
		ROCmLibraryDirs: slices.Concat(d.ROCmLibraryDirs, other.ROCmLibraryDirs),
		unknown:         cmp.Or(d.unknown, other.unknown),
		namesOwnArch:    d.namesOwnArch || other.namesOwnArch,
	}
}

// checkTargets refuses unknown targets, and links for those whose ahead-of-time compilers run in the device link.
func (p *parser) checkTargets() error {
	linksDevice := p.line.Links || slices.Contains(p.stages, "-fsycl-link")
	for _, name := range p.targets {
		arch, _, _ := strings.Cut(name, "-")
		switch target := TargetOf(name); {
		case target != "":
			p.line.Device.Targets = append(p.line.Device.Targets, target)
			if err := p.line.Device.Check(target); err != nil {
				return err
			}
		case arch == "spir64" || arch == "spirv64":
		case arch != "spir64_gen" && arch != "spir64_x86_64" && !strings.HasPrefix(arch, "intel_gpu_"):
			return fmt.Errorf("the tools of target %s are not followed", arch)
		case linksDevice:
			return &refusal.Error{Reason: ErrAheadOfTime, Detail: name}
		}
	}
	return nil
}

// deviceOptions may stand on the command line, and also in the value of -Xsycl-target-backend.
var deviceOptions = []valuedOption{
	{"--offload-arch=", joined, (*parser).addArchitectures},
	{"--cuda-gpu-arch=", joined, (*parser).addArchitectures},
	{"--cuda-path=", joined, (*parser).addCUDARoot},
	{"--rocm-path=", joined, (*parser).addROCmRoot},
	{"--hip-path=", joined, (*parser).addROCmRoot},
	{"--rocm-device-lib-path=", joined, (*parser).addROCmLibraryDir},
	{"--hip-device-lib-path=", joined, (*parser).addROCmLibraryDir},
	{"-fsycl-libspirv-path=", joined, (*parser).addFile},
	{"-Xcuda-ptxas", separate, checkPtxasOption},
	{"-mllvm", separate, checkBackendOption},
	{"-D", joined | separate, (*parser).addMacro},
}

func (p *parser) addCUDARoot(dir string) error { return add(&p.line.Device.CUDARoots, dir) }

func (p *parser) addROCmRoot(dir string) error { return add(&p.line.Device.ROCmRoots, dir) }

func (p *parser) addROCmLibraryDir(dir string) error { return add(&p.line.Device.ROCmLibraryDirs, dir) }

// addArchitectures reads names from which the new offload driver derives its targets.
func (p *parser) addArchitectures(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		switch {
		case name == "native":
			return ErrAsksGPU
		case TargetOf(name) == "":
			name = "spir64_gen" // or one of Intel's processors, which the cache treats alike
		}
		p.targets = append(p.targets, name)
	}
	return nil
}

func checkPtxasOption(_ *parser, option string) error {
	if strings.HasPrefix(option, "-") && ptxasOptions[strings.TrimLeft(optionName(option), "-")] {
		return nil
	}
	return unknown("-Xcuda-ptxas", option)
}

// readBackendOptions reads the value of -Xsycl-target-backend. For a [Target] the driver takes it as more of its
// own options. For SPIR-V it is only stored in the image, unless the command compiles ahead of time.
func (p *parser) readBackendOptions(options string) error {
	if p.isForSPIRV() {
		return nil
	}
	p.noteNative(options)
	rest, targets := p.rest, p.targets
	p.rest = Split(options)
	for len(p.rest) > 0 {
		if arg := p.next(); !isPlain(arg) {
			p.line.Device.unknown = cmp.Or(p.line.Device.unknown, p.valued(arg, deviceOptions))
		}
	}
	p.rest = rest
	p.targets = targets // an architecture in here refines a target, and adds none
	return nil
}

// readDeviceLinkerOptions reads the value of -Xsycl-target-linker, which SPIR-V images likewise only store.
func (p *parser) readDeviceLinkerOptions(options string) error {
	if !p.isForSPIRV() {
		p.line.Device.unknown = cmp.Or(p.line.Device.unknown, unknown("-Xsycl-target-linker", options))
	}
	return nil
}

// isForSPIRV reports whether the current option is of the form -Xname=TARGET, for a target that is not a [Target].
func (p *parser) isForSPIRV() bool { return p.optionTarget != "" && TargetOf(p.optionTarget) == "" }

// checkDeviceFrontend is checkForwarded for the device's passes.
func (p *parser) checkDeviceFrontend(options string) error {
	if !p.isForSPIRV() {
		p.noteNative(options)
	}
	return p.checkForwarded(options)
}

// noteNative looks at options for a device, where "native" is the machine's GPU, or its processor for native_cpu.
func (p *parser) noteNative(options string) {
	if strings.Contains(options, "=native") {
		p.line.Device.namesOwnArch = true
	}
	if usesHostCPU(options) {
		p.line.UsesHostCPU = true
	}
}
