package sycl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/sycl/images"
)

// FeatureChanges compares the features that decide what is built.
// It returns those that only an earlier build had, and those that only this run has.
func (m *Machine) FeatureChanges(build *Build) (lost, gained []string) {
	var mayDiffer []string
	for _, row := range m.Profile.featureRows {
		if row.traits&perStage != 0 {
			mayDiffer = append(mayDiffer, row.name)
		}
	}
	ignored := newNameSet(mayDiffer)
	onlyIn := func(these, others []string) (names []string) {
		for _, name := range these {
			if m.Profile.IsBuildFeature(name) && !ignored.has(name) && !slices.Contains(others, name) {
				names = append(names, name)
			}
		}
		return names
	}
	current := m.Features.Sorted()
	return onlyIn(build.Features, current), onlyIn(current, build.Features)
}

// MissingImage says why a device cannot run what a build compiled for some of its targets, or returns "".
// usesAOTTarget says that the architectures of gpu_aot_target were among them.
func (m *Machine) MissingImage(d *Device, build *Build, targets []string, usesAOTTarget bool) string {
	if !slices.ContainsFunc(targets, d.CanRun) {
		return fmt.Sprintf("%s needs the target %s, but the build was for %s",
			d.Name, d.Target, strings.Join(targets, ", "))
	}
	const noImage = "%s (%s) has no ahead-of-time image: the build had %s=%s"
	for _, unit := range d.Devices {
		architecture := unit.Architecture
		isAMD := d.Target == "amd" && strings.HasPrefix(architecture, images.AMDPrefix)
		hardware := images.Hardware{Target: d.Target, Type: unit.Type, Architecture: architecture}
		if isAMD && !images.OfAMDProcessors(build.AMDArch).RunsOn(hardware) {
			return fmt.Sprintf(noImage, d.Name, architecture, "amd_arch", build.AMDArch)
		}
		isIntel := strings.HasPrefix(architecture, devices.IntelGPUPrefix)
		if isIntel && usesAOTTarget && !images.CoverIntelGPU(build.AOTTargets, architecture, m.Profile.Catalog) {
			return fmt.Sprintf(noImage, d.Name, architecture, "gpu_aot_target", strings.Join(build.AOTTargets, ","))
		}
	}
	return ""
}

// aotTargetByType gives the ahead-of-time target for each type of SPIR-V device.
var aotTargetByType = map[string]string{"gpu": gpuAOTTarget, "cpu": "spir_x86_64"}

// CanRun reports whether the device takes a target's images.
// A SPIR-V device takes both SPIR-V and the ahead-of-time images for its type.
func (d *Device) CanRun(target string) bool {
	if target == d.Target {
		return true
	}
	return strings.HasPrefix(d.Target, "spir") && (target == "spir" || target == aotTargetByType[d.Type()])
}
