package scriptcheck

import (
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl/images"
)

// A Device is one that a test runs on.
type Device struct {
	Name         string
	Target, Type string
	Architecture string // "" if it is not known
	Features     features.Set
	Unknown      func(name string) bool // tells the features that are neither present nor absent
}

func (d Device) setting() setting { return setting{d.Features, d.Unknown} }

// systems lists the features of each operating system.
var systems = [][]string{{"linux", "system-linux"}, {"windows", "system-windows"}}

func isSystem(name string) bool { return slices.Contains(slices.Concat(systems...), name) }

// on returns the device on a machine with one of [systems].
func (d Device) on(system []string) Device {
	unknown := d.Unknown
	d.Unknown = func(name string) bool { return !isSystem(name) && unknown(name) }
	d.Features = d.Features.With(system...)
	return d
}

// commandsOnSystem returns the branch that a step takes if the operating system decides it, and else all branches.
// Any other feature may have been different where the test was built.
func (d Device) commandsOnSystem(step *runline.Step) (commands []runline.Command, isCertain bool) {
	inBuild := setting{d.Features, func(name string) bool {
		return name != "true" && name != "false" && (!isSystem(name) || d.Unknown(name))
	}}
	for _, c := range step.Conditions {
		if inBuild.truthOf(c.Expr) == features.Unknown {
			return step.Commands, false
		}
	}
	return step.CommandsIf(func(expr *features.Expr) bool { return inBuild.truthOf(expr) == features.True }), true
}

// isUnsureOf reports whether a %if of the step asks for a property of the device that is not known.
func (d Device) isUnsureOf(step *runline.Step) bool {
	isOpenProperty := func(name string) bool {
		return d.Unknown(name) && textmatch.HasAnyPrefix(name, "aspect-", "arch-", "gpu-", "sg-")
	}
	return slices.ContainsFunc(step.Conditions, func(c runline.Condition) bool {
		return d.setting().truthOf(c.Expr) == features.Unknown && slices.ContainsFunc(c.Expr.Names(), isOpenProperty)
	})
}

// isNamedBy reports whether a feature says that a test is for this device.
func (d Device) isNamedBy(feature string, catalog *devices.Catalog) bool {
	if isModelOf(d.Architecture, feature, catalog) {
		return true
	}
	expr, err := features.Parse(feature)
	if err != nil {
		return false
	}
	holds, _ := expr.Eval(d.Features) // a pattern that takes too long matches nothing
	return holds
}

// isModelOf reports whether a feature such as gpu-intel-pvc or gpu-intel-pvc-1T implies an architecture.
func isModelOf(architecture, feature string, catalog *devices.Catalog) bool {
	model := "gpu-" + strings.ReplaceAll(strings.Replace(architecture, "_gpu_", "-", 1), "_", "-")
	if strings.HasPrefix(feature, model+"-") {
		return slices.Contains(slices.Collect(maps.Values(catalog.DeviceIDs)), feature)
	}
	return feature == model
}

// A deviceKind has the features that follow from a target and a device type, and those that may come with them.
type deviceKind struct {
	target, deviceType string
	architectures      []string // the beginnings of their names
	has, mayHave       []string
}

var cpuArchitectures = []string{"intel_cpu_", "x86_64"}

var deviceKinds = []deviceKind{
	{"spir", "gpu", []string{devices.IntelGPUPrefix}, []string{"gpu"}, []string{"level_zero", "opencl", "target-spir"}},
	{"spir", "cpu", cpuArchitectures, []string{"cpu", "opencl"}, []string{"target-spir"}},
	{"nvidia", "gpu", []string{images.NVIDIAPrefix}, []string{"gpu", "cuda", "target-nvidia"}, nil},
	{"amd", "gpu", []string{images.AMDPrefix}, []string{"gpu", "hip", "target-amd"}, nil},
	{"native_cpu", "cpu", cpuArchitectures, []string{"cpu", "native_cpu", "target-native_cpu"}, nil},
}

// possibleDevices returns a device for each architecture of the catalog or of the named features,
// and one of each kind whose architecture is none of those.
func possibleDevices(named []string, catalog *devices.Catalog) (all []Device) {
	architectures := slices.Sorted(maps.Keys(catalog.Aliases))
	for _, name := range named {
		architecture, isArchitecture := strings.CutPrefix(name, "arch-")
		if isArchitecture && !strings.Contains(name, "{{") && !strings.HasPrefix(architecture, devices.IntelGPUPrefix) {
			architectures = append(architectures, architecture)
		}
	}
	for _, kind := range deviceKinds {
		all = append(all, kind.device("", catalog))
		for _, architecture := range architectures {
			if textmatch.HasAnyPrefix(architecture, kind.architectures...) {
				all = append(all, kind.device(architecture, catalog))
			}
		}
	}
	return all
}

func (k deviceKind) device(architecture string, catalog *devices.Catalog) Device {
	d := Device{Target: k.target, Type: k.deviceType, Architecture: architecture}
	d.Features = features.NewSet(slices.Concat(k.has, k.mayHave)...)
	if architecture != "" {
		d.Features.Add(append(catalog.FamiliesOf(architecture), "arch-"+architecture)...)
	}
	d.Unknown = func(name string) bool {
		isIntelModel := strings.HasPrefix(name, "gpu-intel-") && !strings.HasPrefix(name, "gpu-intel-r-")
		switch {
		case strings.HasPrefix(name, "arch-") || catalog.Families[name] != nil:
			return false
		case isIntelModel:
			return isModelOf(architecture, name, catalog)
		}
		tellsKind := func(other deviceKind) bool {
			return slices.Contains(other.has, name) || slices.Contains(other.mayHave, name)
		}
		return slices.Contains(k.mayHave, name) || !slices.ContainsFunc(deviceKinds, tellsKind)
	}
	return d
}
