package sycl

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/config"
)

// This file resolves config.sycl_devices, which a local configuration may have changed.

const affinityMaskVariable = "ZE_AFFINITY_MASK"

// DevicesOf returns the devices that a folder's tests run on, with the features that its configuration gives them.
// A selector that the run has not selected is resolved in the run's listing.
func (m *Machine) DevicesOf(dir *config.Dir) ([]*Device, error) {
	var list []*Device
	for _, name := range dir.Devices {
		d, err := m.deviceOf(dir, name)
		if err != nil {
			return nil, fmt.Errorf("config.sycl_devices: %w", err)
		}
		if d != nil && !slices.ContainsFunc(list, d.Is) {
			list = append(list, d)
		}
	}
	return list, nil
}

// deviceOf returns nil for a selector that is left out: any in a run without devices, and an unmatched arch- one.
func (m *Machine) deviceOf(dir *config.Dir, name string) (*Device, error) {
	selectors, err := devices.ParseSelectors(name)
	if err != nil {
		return nil, err
	}
	if len(selectors) != 1 {
		return nil, fmt.Errorf("%q is not one selector; give each its own entry, such as \"opencl:cpu\"", name)
	}
	if len(m.Devices) == 0 {
		return nil, nil
	}
	selector, isMasked := m.selectorBehindMask(dir, selectors[0])
	found := m.Device(selector.String())
	if found == nil {
		found, err = m.listedDevice(selector)
	}
	if found == nil {
		return nil, err
	}
	d := *found
	if isMasked {
		d.maskedNumber = selectors[0].Which
	}
	keys := []string{d.NumberedName()}
	if named := m.Device(name); named == nil || named.Is(found) { // under a mask, the name may be another device's
		keys = append(keys, name)
	}
	for _, key := range keys {
		if own, given := dir.DeviceFeatures[key]; given {
			d.Features = own
			break
		}
	}
	return &d, nil
}

// selectorBehindMask returns the listed device that a Level Zero number stands for under the folder's own
// ZE_AFFINITY_MASK. With the mask "2", level_zero:0 is the device that the run lists as level_zero:2.
// If the mask gives no listed device for it, the selector stays as it is.
func (m *Machine) selectorBehindMask(dir *config.Dir, selector devices.Selector) (_ devices.Selector, isMasked bool) {
	visible := strings.Split(dir.Environment[affinityMaskVariable], ",")
	number, err := strconv.Atoi(selector.Which)
	if err != nil || selector.Backend != "level_zero" || !m.HasOwnMask(dir) || number >= len(visible) {
		return selector, false
	}
	unmasked := selector
	unmasked.Which = strings.TrimSpace(visible[number])
	isNamed := func(d devices.Device) bool {
		return d.Backend == unmasked.Backend && strconv.Itoa(d.Index) == unmasked.Which
	}
	if m.Device(unmasked.String()) == nil && !slices.ContainsFunc(m.Listed, isNamed) {
		return selector, false
	}
	return unmasked, true
}

// HasOwnMask reports whether a folder's configuration has changed which Level Zero devices its tests see.
func (m *Machine) HasOwnMask(dir *config.Dir) bool {
	return dir.Environment[affinityMaskVariable] != m.Env[affinityMaskVariable]
}

// listedDevice resolves a selector that sycl_devices does not have. It returns nil for an unmatched arch- selector.
func (m *Machine) listedDevice(selector devices.Selector) (*Device, error) {
	list := func(context.Context, ...string) ([]devices.Device, error) { return m.Listed, nil }
	survey, err := m.Profile.Catalog.Select(context.Background(), list, []devices.Selector{selector})
	if err != nil || len(survey.Selections) == 0 {
		return nil, err
	}
	selection := survey.Selections[0]
	if selected := m.Device(selection.Selector.String()); selected != nil {
		return selected, nil
	}
	d, err := m.newDevice(selection)
	if err != nil {
		return nil, err
	}
	if d.Target == "amd" && m.Values["amd_arch"] == "" {
		return nil, fmt.Errorf("the run has no architecture to build for %s; give --param amd_arch=gfxNNN", d.Name)
	}
	d.Features = m.featuresOn(d)
	return d, nil
}
