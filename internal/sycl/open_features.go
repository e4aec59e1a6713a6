package sycl

import (
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
)

// Unknown reports whether a name in REQUIRES or UNSUPPORTED has to be left undecided.
func (m *Machine) Unknown(name string) bool {
	if m.Mode == BuildOnly && !m.Profile.IsBuildFeature(name) && !m.Features.Has(name) {
		return true
	}
	return m.OpenInListing(nil, name)
}

// OpenInListing reports whether a saved listing cannot decide a name, as an expression spells it, on a device or,
// if that is nil, on the machine. It is false on a live machine.
func (m *Machine) OpenInListing(d *Device, name string) bool {
	if !m.Saved() || m.Features.Has(name) {
		return false
	}
	if m.open.has(name) {
		return true
	}
	if d != nil && d.OtherAdapter() && strings.HasPrefix(name, "aspect-ext_") {
		return true
	}
	if !strings.Contains(name, "{{") {
		return false
	}
	known := m.Features
	if d != nil {
		known = d.Features
	}
	return MatchesAny(name, m.open.names) && !MatchesAny(name, known)
}

// UnknownOn is [Machine.Unknown] for one device, which may be nil.
func (m *Machine) UnknownOn(d *Device, name string) bool {
	if d == nil {
		return m.Unknown(name)
	}
	return m.OpenInListing(d, name)
}

// MatchesAny reports whether a name, which may hold a {{regex}}, matches one of the names.
func MatchesAny(pattern string, names features.Set) bool {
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
	if d.Selector.Adapter == "" {
		return false
	}
	listedWithV2 := strings.Contains(d.Devices[0].Platform, "Level-Zero V2")
	return (d.Selector.Adapter == "v2") != listedWithV2
}

// listedPrefixes begin the names that e2elit makes from the listing and the targets, and whose endings it knows.
var listedPrefixes = []string{"aspect-", "arch-", "sg-", "gpu-", "any-device-is-", "any-target-is-", "target-"}

// ConfigFeatures returns the features that the suite's lit.cfg.py names. A final * stands for any ending.
// It leaves out a prefix such as "aspect-", which would let every misspelt aspect pass, and an architecture's alias.
func (p *Profile) ConfigFeatures() []string {
	return slices.DeleteFunc(slices.Clone(p.Revision.PossibleFeatures), func(name string) bool {
		if architecture, found := strings.CutPrefix(name, "arch-"); found {
			if p.Catalog.Canonical(architecture) != architecture || p.Catalog.Groups[architecture] != nil {
				return true
			}
		}
		prefix, isPrefix := strings.CutSuffix(name, "*")
		overlaps := func(listed string) bool {
			return strings.HasPrefix(listed, prefix) || strings.HasPrefix(prefix, listed)
		}
		return isPrefix && slices.ContainsFunc(listedPrefixes, overlaps)
	})
}

// featuresLeftToConfig returns those of [Profile.ConfigFeatures] that e2elit cannot decide without running the file.
func (p *Profile) featuresLeftToConfig() []string {
	decided := features.NewSet("cpu", "gpu", "offload", "level_zero_v2_adapter", "spir-family")
	decided.Add(slices.Collect(maps.Keys(p.Catalog.Families))...)
	decided.Add(slices.Collect(maps.Values(p.Catalog.DeviceIDs))...)
	for _, target := range p.Targets {
		decided.Add(target.Backends...)
	}
	for _, row := range p.featureRows {
		if row.source != 0 || row.open != neverOpen {
			decided.Add(row.name)
		}
	}
	return slices.DeleteFunc(p.ConfigFeatures(), func(name string) bool {
		isListed := func(prefix string) bool { return prefix != "gpu-" && strings.HasPrefix(name, prefix) }
		return decided.Has(name) || slices.ContainsFunc(listedPrefixes, isListed)
	})
}
