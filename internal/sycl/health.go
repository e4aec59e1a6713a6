package sycl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/devices"
)

// CheckHealth runs sycl-ls again to see whether a physical device is still there, under each of the
// selectors that covers it. If tests address it by number, as they do when spread, the number must be unchanged.
// Only the device's own entry counts: neither other devices nor the way in which sycl-ls ends.
func (m *Machine) CheckHealth(ctx context.Context, selectors []*Device, physical string, spread bool) error {
	for _, d := range selectors {
		at := slices.IndexFunc(d.Devices, func(unit devices.Device) bool { return unit.Physical == physical })
		if at < 0 {
			continue
		}
		check := healthCheck{checker: m.health, unit: d.Devices[at], selector: d.Selector}
		neighbours := d.Devices
		if d.Selector.Which != check.unit.Type {
			neighbours = m.Listed
			check.byNumber = true
		}
		check.byNumber = check.byNumber || spread && len(d.Twins()) > 1
		check.lookalikes = slices.DeleteFunc(slices.Clone(neighbours), func(other devices.Device) bool {
			return other.Index == check.unit.Index || other.UUID != check.unit.UUID || !mayBe(other, check.unit)
		})
		if err := check.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// mayBe reports whether an entry of another listing may be the device. It does not compare Physical, which depends
// on what else is listed. A name from the summary may include part of the version, or lack its own last word.
func mayBe(entry, d devices.Device) bool {
	sameName := entry.Name == d.Name
	if !entry.Described() || !d.Described() {
		sameName = strings.HasPrefix(entry.Name+" ", d.Name+" ") || strings.HasPrefix(d.Name+" ", entry.Name+" ")
	}
	sameUUID := entry.UUID == d.UUID || entry.UUID == "" || d.UUID == ""
	return entry.Backend == d.Backend && entry.Type == d.Type && sameName && sameUUID
}

// A healthChecker holds what the health checks of a run share.
type healthChecker struct {
	lister devices.Lister

	mu      sync.Mutex
	missing map[string]bool // by Physical: the devices that were not listed at their last check
}

// A healthCheck compares one device with what sycl-ls lists now.
type healthCheck struct {
	checker  *healthChecker
	unit     devices.Device
	selector devices.Selector
	byNumber bool
	// lookalikes are the other devices that no listing can tell from unit, because they have its name and UUID.
	lookalikes []devices.Device
}

// A healthVerdict is the outcome of a check that could be completed.
type healthVerdict struct{ problem error }

func (c healthCheck) run(ctx context.Context) error {
	verdict, err := withFallback(ctx, c.askWithNeighbours, c.askAlone)
	return cmp.Or(err, verdict.problem)
}

// neighbourFilter returns the variables that list the selector's devices or, to show numbers, the whole backend.
func (c healthCheck) neighbourFilter() []string {
	selector := c.selector
	if c.byNumber {
		selector.Which = "*"
	}
	return withFilter(selector.AdapterVariables(), selector.Filter())
}

// askWithNeighbours returns an error if the device's entry is incomplete, which another device may have caused.
func (c healthCheck) askWithNeighbours(ctx context.Context) (healthVerdict, error) {
	listed, err := c.checker.lister.List(ctx, c.neighbourFilter()...)
	if err != nil && len(listed) == 0 {
		return healthVerdict{}, err
	}
	entry, problem := c.findEntry(listed)
	if problem == nil && !entry.Described() {
		return healthVerdict{}, c.undescribedError(err)
	}
	return healthVerdict{problem}, nil
}

// askAlone lists the device by its number, so that no other device is queried.
func (c healthCheck) askAlone(ctx context.Context) (healthVerdict, error) {
	if len(c.lookalikes) > 0 { // one of them may have taken its number
		named, err := c.checker.lister.Summary(ctx, c.neighbourFilter()...)
		if err == nil {
			if _, problem := c.findEntry(named); problem != nil {
				return healthVerdict{problem}, nil
			}
		}
	}
	variables := withFilter(c.selector.AdapterVariables(), numberSelector(c.unit).Filter())
	listed, err := c.checker.lister.List(ctx, variables...)
	if len(listed) != 1 || !listed[0].Described() || !mayBe(listed[0], c.unit) {
		return healthVerdict{}, c.undescribedError(err)
	}
	return healthVerdict{}, nil
}

func (c healthCheck) undescribedError(cause error) error {
	return cmp.Or(cause, fmt.Errorf("sycl-ls no longer describes %s", c.unit))
}

// findEntry returns the device's entry in a listing, or says how it has gone.
func (c healthCheck) findEntry(listed []devices.Device) (devices.Device, error) {
	c.checker.mu.Lock()
	defer c.checker.mu.Unlock()
	entries := slices.DeleteFunc(listed, func(entry devices.Device) bool { return !mayBe(entry, c.unit) })
	// Nothing shows which of several lookalikes has gone, so the first one to be checked takes the blame.
	expected, position := 1, 0
	for _, other := range c.lookalikes {
		if c.checker.missing[other.Physical] {
			continue
		}
		expected++
		if other.Index < c.unit.Index {
			position++
		}
	}
	if c.byNumber {
		position = slices.IndexFunc(entries, func(entry devices.Device) bool { return entry.Index == c.unit.Index })
	}
	c.checker.missing[c.unit.Physical] = len(entries) < expected
	switch {
	case len(entries) == 0:
		return devices.Device{}, fmt.Errorf("sycl-ls no longer lists %s", c.unit)
	case len(entries) < expected:
		return devices.Device{}, fmt.Errorf("sycl-ls no longer lists %s, or one of the same name and UUID", c.unit)
	case position < 0:
		return devices.Device{}, fmt.Errorf("%s has become number %d, so its selector no longer reaches it",
			c.unit, entries[len(entries)-1].Index)
	}
	return entries[position], nil
}
