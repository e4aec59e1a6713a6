package config

import (
	"maps"
	"slices"

	"github.com/e2elit/e2elit/substitutions"
)

// A ValueKind is a kind of named value that a configuration defines.
type ValueKind string

// The kinds of value.
const (
	Feature      ValueKind = "feature"
	Substitution ValueKind = "substitution"
	Variable     ValueKind = "variable"
)

// Names returns the names of the values of one kind, sorted. The features include those of the devices.
func (d *Dir) Names(kind ValueKind) (names []string) {
	switch kind {
	case Feature:
		names = d.Features.Sorted()
		for _, own := range d.DeviceFeatures {
			names = append(names, own.Sorted()...)
		}
	case Substitution:
		for _, entry := range d.Substitutions {
			names = append(names, entry.Key)
		}
	case Variable:
		names = slices.Collect(maps.Keys(d.Environment))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Value looks up one value. A feature has no text, and is set if it is global or any device has it.
func (d *Dir) Value(kind ValueKind, name string) (text string, isSet bool) {
	switch kind {
	case Feature:
		isSet = d.Features.Has(name)
		for _, own := range d.DeviceFeatures {
			isSet = isSet || own.Has(name)
		}
	case Substitution:
		if at := slices.IndexFunc(d.Substitutions, func(e substitutions.Entry) bool { return e.Key == name }); at >= 0 {
			return d.Substitutions[at].Value, true
		}
	case Variable:
		text, isSet = d.Environment[name]
	}
	return text, isSet
}

// SameValue reports whether another configuration agrees on one value.
func (d *Dir) SameValue(other *Dir, kind ValueKind, name string) bool {
	text, isSet := d.Value(kind, name)
	otherText, isOtherSet := other.Value(kind, name)
	return text == otherText && isSet == isOtherSet
}

// Defines reports whether the file sets a value, or says how a feature is found.
func (f *File) Defines(kind ValueKind, name string) bool {
	switch kind {
	case Feature:
		isProbed := slices.ContainsFunc(f.SYCL.Probes, func(probe Probe) bool { return probe.Feature == name })
		return isProbed || slices.Contains(f.Features, name) || f.SYCL.Families[name] != nil
	case Substitution:
		return slices.ContainsFunc(f.Entries(), func(entry substitutions.Entry) bool { return entry.Key == name })
	}
	_, isSet := f.Environment[name]
	return isSet
}
