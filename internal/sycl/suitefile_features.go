package sycl

import (
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/config"
)

// A featureMerger combines the features of the file with those of the profile.
type featureMerger struct {
	named   *nameSet // the file decides these even by leaving them out
	ours    *nameSet // the profile decides these
	initial features.Set
}

func (b *builder) newFeatureMerger() featureMerger {
	m := b.machine
	own := b.in.File.SYCL
	ours := slices.Collect(maps.Keys(own.Families))
	for _, probe := range own.Probes {
		ours = append(ours, probe.Feature)
	}
	if !m.Features.Has(MultiGPUFeature) { // upstream counts one GPU under two backends as two
		ours = append(ours, MultiGPUFeature)
	}
	for _, d := range m.Devices {
		for _, unit := range d.Devices {
			if name, ok := m.Profile.Catalog.DeviceIDs[unit.DeviceID]; ok { // upstream gives it to later devices too
				ours = append(ours, name)
			}
		}
		if m.Values[d.Selector.Backend+"_target"] != "" { // a parameter that the file may not know
			ours = append(ours, "target-*", "any-target-is-*", "spir-family", "jit")
		}
	}
	return featureMerger{
		named:   newNameSet(slices.Concat(m.Profile.Revision.Features, m.file.Facts.DecidedFeatures)),
		ours:    newNameSet(ours),
		initial: b.in.Base.Features,
	}
}

// deviceFeatureFamilies begin the features that a file defines as a whole, once it gives a device any of them.
var deviceFeatureFamilies = []string{"aspect-", "sg-", "arch-"}

// merge returns the file's features, and those of the profile that the file has no opinion on.
func (f featureMerger) merge(ofFile, ofProfile features.Set) features.Set {
	merged := features.NewSet()
	var definedFamilies []string
	for name := range ofFile {
		if !f.ours.has(name) {
			merged.Add(name)
		}
		for _, family := range deviceFeatureFamilies {
			if strings.HasPrefix(name, family) && !slices.Contains(definedFamilies, family) {
				definedFamilies = append(definedFamilies, family)
			}
		}
	}
	for name := range ofProfile {
		isFileToDecide := f.named.has(name) || f.initial.Has(name) || textmatch.HasAnyPrefix(name, definedFamilies...)
		if f.ours.has(name) || !isFileToDecide {
			merged.Add(name)
		}
	}
	return merged
}

// mergeFeatures replaces the profile's features, global and for each device, with the merged ones.
func (b *builder) mergeFeatures() {
	m := b.machine
	merger := m.file.merger
	globalOfFile := m.file.Dir.Features
	global := merger.merge(globalOfFile, m.Features)
	for _, d := range m.Devices {
		ofFile := m.file.deviceFeatures[d]
		// Upstream's set for a device includes the global features. One that has none of them is only an addition.
		if slices.ContainsFunc(ofFile.Sorted(), globalOfFile.Has) {
			d.Features = merger.merge(ofFile, d.Features)
			continue
		}
		own := d.ownFeatures()
		if ofFile != nil {
			own = merger.merge(ofFile, own)
		}
		d.Features = global.With(own.Sorted()...)
	}
	m.Features = global
}

// takeBuildFeatures replaces the profile's list of build-specific features, but keeps what e2elit.toml adds.
func (p *Profile) takeBuildFeatures(listed []string, own config.SYCL) {
	names := slices.DeleteFunc(slices.Clone(listed), func(name string) bool {
		return strings.HasPrefix(name, "sg-") // some revisions list these, although they depend on the device
	})
	names = slices.Concat(names, own.BuildFeatures, own.FeatureTools)
	for _, probe := range own.Probes {
		names = append(names, probe.Feature)
	}
	p.BuildFeatures = names
	p.buildFeatures = newNameSet(names)
}
