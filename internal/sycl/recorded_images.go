package sycl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
)

// MissingImage says why a device cannot run what a build compiled for some of its targets, or returns "".
// UsesAOTTarget says that the architectures of gpu_aot_target were among them.
func (m *Machine) MissingImage(d *Device, build *Build, targets []string, usesAOTTarget bool) string {
	if !slices.ContainsFunc(targets, func(target string) bool { return runs(d, target) }) {
		return fmt.Sprintf("%s needs the target %s, but the build was for %s", d.Name, d.Target, strings.Join(targets, ", "))
	}
	for _, unit := range d.Devices {
		architecture := unit.Architecture
		if gfx, isAMD := strings.CutPrefix(architecture, "amd_gpu_"); isAMD && d.Target == "amd" && gfx != build.AMDArch {
			return fmt.Sprintf("%s (%s) has no ahead-of-time image: the build had amd_arch=%s", d.Name, architecture, build.AMDArch)
		}
		if usesAOTTarget && strings.HasPrefix(architecture, devices.IntelGPUPrefix) && !m.covers(build.AOTTargets, architecture) {
			return fmt.Sprintf("%s (%s) has no ahead-of-time image: the build had gpu_aot_target=%s", d.Name, architecture, strings.Join(build.AOTTargets, ","))
		}
	}
	return ""
}

// runs reports whether a device takes a target's images. One that compiles SPIR-V also takes them ready-made.
func runs(d *Device, target string) bool {
	ahead := map[string]string{"gpu": gpuAOTTarget, "cpu": "spir_x86_64"}[d.Type()]
	return target == d.Target || strings.HasPrefix(d.Target, "spir") && (target == "spir" || target == ahead)
}

// covers reports whether -fsycl-targets entries give an image for an architecture.
func (m *Machine) covers(entries []string, architecture string) bool {
	catalog := m.Profile.Catalog
	same := func(name string) bool { return catalog.Canonical(name) == catalog.Canonical(architecture) }
	return slices.ContainsFunc(entries, func(entry string) bool {
		// The generic entries do not tell their architectures.
		return entry == "spir64" || strings.HasPrefix(entry, "spir64_gen") || same(entry) || slices.ContainsFunc(catalog.Groups[entry], same)
	})
}
