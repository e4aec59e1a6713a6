package sycl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/panics"
)

// A deviceQuery says which devices must be described under one adapter.
type deviceQuery struct {
	lister     devices.Lister
	profile    *Profile
	variables  []string
	selectors  []devices.Selector
	selectsAll bool
}

func withFilter(variables []string, filter string) []string {
	return environ.With(variables, filterVariable+"="+filter)
}

// numberSelector returns the selector that covers a device and no other.
func numberSelector(d devices.Device) devices.Selector {
	return devices.Selector{Backend: d.Backend, Which: strconv.Itoa(d.Index)}
}

// typeSelectors returns what sycl_devices=all stands for.
func typeSelectors(listed []devices.Device) (selectors []devices.Selector) {
	for _, d := range listed {
		usable, err := devices.ParseSelectors(d.Backend + ":" + d.Type)
		if err == nil && !slices.Contains(selectors, usable[0]) {
			selectors = append(selectors, usable[0])
		}
	}
	return selectors
}

// namedDevices are those that plain sycl-ls shows.
type namedDevices struct {
	devices    []devices.Device
	incomplete error // why there may be more
}

// nameDevices runs plain sycl-ls and, if even that fails, runs it for each backend.
func (q deviceQuery) nameDevices(ctx context.Context) (namedDevices, error) {
	atOnce := func(ctx context.Context) (namedDevices, error) {
		listed, err := q.lister.Summary(ctx, q.variables...)
		return namedDevices{devices: listed}, err
	}
	if q.selectsAll { // a device without a name would be left out of the run
		return atOnce(ctx)
	}
	return withFallback(ctx, atOnce, q.nameByBackend)
}

func (q deviceQuery) nameByBackend(ctx context.Context) (namedDevices, error) {
	backends := []string{"offload"} // it has no target of its own
	for _, target := range q.profile.Targets {
		backends = append(backends, target.Backends...)
	}
	backends = slices.Compact(slices.Sorted(slices.Values(backends)))
	listings := make([][]devices.Device, len(backends))
	errs := make([]error, len(backends))
	var group errgroup.Group
	for i, backend := range backends {
		group.Go(panics.AsError(func() error {
			listings[i], errs[i] = q.lister.Summary(ctx, withFilter(q.variables, backend+":*")...)
			return nil
		}))
	}
	if err := group.Wait(); err != nil {
		return namedDevices{}, err
	}
	named := namedDevices{devices: slices.Concat(listings...), incomplete: cmp.Or(errs...)}
	if len(named.devices) == 0 && !slices.Contains(errs, nil) {
		return namedDevices{}, named.incomplete
	}
	return named, ctx.Err()
}

// describeSelected completes the entries of the selected devices. It runs nothing if they are complete.
func (q deviceQuery) describeSelected(ctx context.Context, listed []devices.Device) ([]devices.Device, error) {
	selectors := q.selectors
	if q.selectsAll {
		selectors = typeSelectors(listed)
	}
	for _, selector := range selectors {
		if strings.HasPrefix(selector.Which, "arch-") {
			q.findArchitecture(ctx, listed, selector) // Select reports it if there is none
			continue
		}
		if err := q.describe(ctx, listed, selector); err != nil {
			return nil, fmt.Errorf("%w\n  To run without it, name the other devices in --param sycl_devices", err)
		}
	}
	devices.Identify(listed)
	return listed, ctx.Err()
}

// findArchitecture describes a backend's devices in order, and reports whether one has the selector's architecture.
// It passes over a device that fails, or that hangs while a later one fits. The warning names that device.
func (q deviceQuery) findArchitecture(ctx context.Context, listed []devices.Device, selector devices.Selector) bool {
	at := slices.IndexFunc(listed, func(d devices.Device) bool { return d.Backend == selector.Backend })
	if at < 0 {
		return false
	}
	first, rest := listed[at:at+1], listed[at+1:]
	inFirst := func(ctx context.Context) (bool, error) {
		err := q.describe(ctx, first, numberSelector(first[0]))
		if err != nil || len(q.profile.Catalog.Resolve(selector, first).Devices) == 0 {
			return false, errNoMatch
		}
		return true, nil
	}
	inRest := func(ctx context.Context) (bool, error) {
		if !q.findArchitecture(ctx, rest, selector) {
			return false, errNoMatch
		}
		return true, nil
	}
	found, _ := withFallback(ctx, inFirst, inRest)
	return found
}

var errNoMatch = errors.New("no device has the architecture")

// describe completes the entries that a selector by type or number covers, from a listing under its filter.
func (q deviceQuery) describe(ctx context.Context, listed []devices.Device, selector devices.Selector) error {
	covered := q.profile.Catalog.Resolve(selector, listed).Devices
	if !slices.ContainsFunc(covered, func(d devices.Device) bool { return !d.Described() }) {
		return nil
	}
	filtered, err := q.lister.List(ctx, withFilter(q.variables, selector.Filter())...)
	for i, d := range covered {
		if len(filtered) != len(covered) || !filtered[i].Described() {
			cause := cmp.Or(err, errors.New("its entry in sycl-ls --verbose is missing or cut short"))
			return fmt.Errorf("sycl-ls cannot describe %s, which %s selects: %w", d, selector, cause)
		}
		at := slices.IndexFunc(listed, func(other devices.Device) bool {
			return other.Backend == d.Backend && other.Index == d.Index
		})
		listed[at] = filtered[i]
		listed[at].Index = d.Index // the filter hides it
	}
	return nil
}
