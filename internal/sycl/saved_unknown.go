package sycl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// untold holds the features that a live machine may have, but that its listing does not show.
type untold struct {
	names    features.Set
	prefixes []string
}

// attribute is what lets Python keep these features unknown in a lit.local.cfg.
func (u *untold) attribute() any {
	if u == nil {
		return nil
	}
	return map[string]any{"names": pyconfig.Set(u.names.Sorted()), "prefixes": u.prefixes}
}

// installedFeatures are those that a live machine gets from its files, its user and its memory.
var installedFeatures = []string{"xptifw", "device-config-file", "cm-compiler", "symlinks", "non-root-user"}

// untoldFeatures also adds the features of the host that the listing and the parameters do show.
func (m *Machine) untoldFeatures(listing []devices.Device) *untold {
	u := &untold{names: features.NewSet(installedFeatures...), prefixes: []string{"level-zero-headers-ge-"}}
	u.names.Add(m.Profile.FeatureTools...)
	for _, probe := range m.Profile.Probes {
		if probe.Feature != "preview-breaking-changes-supported" || m.Values["test-preview-mode"] == "" {
			u.names.Add(probe.Feature)
		}
	}
	if m.Mode != BuildOnly {
		u.names.Add("sycl-jit", "hugepages")
	}
	if listing == nil {
		u.names.Add("opencl-cpu-rt")
	}
	// CMake looks for these on each machine, so only their presence is certain.
	u.names.Add("opencl_icd", "vulkan")
	m.addIf(m.Values["opencl_libs_dir"] != "", "opencl_icd")
	m.addIf(m.Values["vulkan_found"] == "TRUE", "vulkan")
	if system := cmp.Or(m.Values[SystemParameter], systemOf(listing)); system != "" {
		m.Features.Add(system, "system-"+system)
		m.addIf(system == "linux", "symlinks")
		delete(u.names, "symlinks")
	} else {
		u.names.Add("linux", "windows", "system-linux", "system-windows")
	}
	for name := range m.Features {
		delete(u.names, name)
	}
	return u
}

// SystemParameter states the operating system of a saved machine, which a listing does not name.
const SystemParameter = "host_system"

// Systems are its values.
var Systems = []string{"linux", "windows"}

// linuxDriver is how the releases of Intel's OpenCL GPU driver for Linux are numbered: year, week and build.
var linuxDriver = regexp.MustCompile(`^\d{2}\.\d{2}\.\d{5,6}(\.\d+)?$`)

// systemOf returns the operating system that a listing betrays, or "".
func systemOf(listing []devices.Device) string {
	for _, d := range listing {
		if d.Backend == "opencl" && d.Type == "gpu" && strings.Contains(d.Vendor, "Intel") && linuxDriver.MatchString(d.Driver) {
			return "linux"
		}
	}
	return ""
}

// OpenInListing reports whether a saved listing leaves open a name, as an expression spells it, on a device or,
// if that is nil, on the machine. It is false on a live machine.
func (m *Machine) OpenInListing(d *Device, name string) bool {
	if m.untold == nil || m.Features.Has(name) {
		return false
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	if m.untold.names.Has(name) || slices.ContainsFunc(m.untold.prefixes, hasPrefix) {
		return true
	}
	if d != nil && d.OtherAdapter() && hasPrefix("aspect-ext_") {
		return true
	}
	if !strings.Contains(name, "{{") {
		return false
	}
	known := m.Features
	if d != nil {
		known = d.Features
	}
	return matchesAny(name, m.untold.names) && !matchesAny(name, known)
}

// UnknownOn is [Machine.Unknown] for one device, which may be nil.
func (m *Machine) UnknownOn(d *Device, name string) bool {
	if d == nil {
		return m.Unknown(name)
	}
	return m.OpenInListing(d, name)
}

// matchesAny leaves a faulty pattern to the evaluation, which reports it.
func matchesAny(pattern string, names features.Set) bool {
	expr, err := features.Parse(pattern)
	if err != nil {
		return false
	}
	matches, _ := expr.Eval(names)
	return matches
}

// OtherAdapter reports whether the selector pins a Level Zero adapter that is not the one in the device's listing.
// The hardware is the same, but the adapter decides which extensions it offers.
func (d *Device) OtherAdapter() bool {
	return d.Selector.Adapter != "" && (d.Selector.Adapter == "v2") != strings.Contains(d.Devices[0].Platform, "Level-Zero V2")
}
