package sycl

import (
	"cmp"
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
	found := cmp.Or(m.deviceBehindMask(dir, selectors[0]), m.Device(name))
	if found == nil {
		found, err = m.listedDevice(selectors[0])
	}
	if found == nil {
		return nil, err
	}
	d := *found
	for _, key := range []string{d.NumberedName(), name} {
		if own, given := dir.DeviceFeatures[key]; given {
			d.Features = own
			break
		}
	}
	return &d, nil
}

// deviceBehindMask returns the selected device that a Level Zero number stands for under the folder's own
// ZE_AFFINITY_MASK, or nil. With the mask "2", level_zero:0 is the device that the run knows as level_zero:2.
func (m *Machine) deviceBehindMask(dir *config.Dir, selector devices.Selector) *Device {
	visible := strings.Split(dir.Environment[affinityMaskVariable], ",")
	number, err := strconv.Atoi(selector.Which)
	if err != nil || selector.Backend != "level_zero" || !m.HasOwnMask(dir) || number >= len(visible) {
		return nil
	}
	unmasked := selector
	unmasked.Which = strings.TrimSpace(visible[number])
	selected := m.Device(unmasked.String())
	if selected == nil {
		return nil
	}
	masked := *selected
	masked.maskedNumber = selector.Which
	return &masked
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
