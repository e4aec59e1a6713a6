package compare

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/internal/report"
)

// An arch- selector is recorded as written, but older reports have the device's number in its place, and two runs
// may spell one architecture differently. This file finds the selectors that stand for one device in both runs.

// withNamesOf returns r, with its selectors replaced by the arch- selectors of other that stand for the same devices.
func withNamesOf(r, other *report.Run) *report.Run {
	names := architectureNames(onlyIn(r, other), onlyIn(other, r))
	maps.Copy(names, otherSpellings(onlyIn(r, other), onlyIn(other, r)))
	if len(names) == 0 {
		return r
	}
	renamed := *r
	renamed.Tests = make([]*report.Test, len(r.Tests))
	for i, original := range r.Tests {
		t := *original
		t.Test.Variant = cmp.Or(names[t.Test.Variant], t.Test.Variant)
		t.Devices = slices.Clone(t.Devices)
		for j, result := range t.Devices {
			t.Devices[j].Device = cmp.Or(names[result.Device], result.Device)
		}
		renamed.Tests[i] = &t
	}
	return &renamed
}

// architectureNames maps numbered selectors to arch- selectors. It pairs them by the recorded architecture or,
// if there is none, by number. One of each kind that is left over in a backend makes a pair too, because
// the two hosts may list their devices in different orders.
func architectureNames(numbered, named []report.Device) map[string]string {
	numbered = slices.DeleteFunc(numbered, func(d report.Device) bool { return !isNumbered(d.Selector) })
	named = slices.DeleteFunc(named, func(d report.Device) bool { return d.Number == "" })
	rules := []func(number, name report.Device) bool{
		func(number, name report.Device) bool { return number.Architecture == name.Architecture },
		func(number, name report.Device) bool {
			return number.Architecture == "" && number.Selector == name.Number
		},
		func(number, name report.Device) bool {
			return number.Architecture == "" && isAloneInBackend(number, numbered) && isAloneInBackend(name, named)
		},
	}
	names := map[string]string{}
	for _, matches := range rules {
		for _, number := range slices.Clone(numbered) {
			at := slices.IndexFunc(named, func(name report.Device) bool {
				return backendOf(name) == backendOf(number) && matches(number, name)
			})
			if at >= 0 {
				names[number.Selector] = named[at].Selector
				named = slices.Delete(named, at, at+1)
				numbered = slices.DeleteFunc(numbered, func(d report.Device) bool { return d == number })
			}
		}
	}
	return names
}

// otherSpellings pairs the arch- selectors of two runs that found the same architecture in one backend.
func otherSpellings(these, others []report.Device) map[string]string {
	names := map[string]string{}
	for _, d := range these {
		at := slices.IndexFunc(others, func(other report.Device) bool {
			areNamed := d.Number != "" && other.Number != ""
			return areNamed && backendOf(d) == backendOf(other) && d.Architecture == other.Architecture
		})
		if at >= 0 {
			names[d.Selector] = others[at].Selector
		}
	}
	return names
}

func isNumbered(selector string) bool {
	_, which, _ := strings.Cut(selector, ":")
	_, err := strconv.Atoi(which)
	return err == nil
}

func backendOf(d report.Device) string {
	backend, _, _ := strings.Cut(d.Selector, ":")
	return backend
}

func isAloneInBackend(d report.Device, list []report.Device) bool {
	return !slices.ContainsFunc(list, func(other report.Device) bool {
		return other != d && backendOf(other) == backendOf(d)
	})
}

// onlyIn returns the devices of r whose selector other does not have.
func onlyIn(r, other *report.Run) (list []report.Device) {
	own := devicesOf(r)
	others := devicesOf(other)
	for _, selector := range slices.Sorted(maps.Keys(own)) {
		if _, shared := others[selector]; !shared {
			list = append(list, own[selector])
		}
	}
	return list
}

// devicesOf returns a run's devices by selector. An older report names them only in its results.
func devicesOf(r *report.Run) map[string]report.Device {
	bySelector := map[string]report.Device{}
	for _, t := range r.Tests {
		bySelector[t.Test.Variant] = report.Device{Selector: t.Test.Variant}
		for _, result := range t.Devices {
			bySelector[result.Device] = report.Device{Selector: result.Device}
		}
	}
	for _, d := range r.Devices {
		bySelector[d.Selector] = d
	}
	return bySelector
}
