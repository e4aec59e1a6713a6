package devices

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/internal/base/panics"
)

// A ListFunc lists the devices that are visible with further NAME=value variables. [Lister.List] is one.
// Devices that come along with an error are used, if they are described.
type ListFunc func(ctx context.Context, variables ...string) ([]Device, error)

// A Survey holds the devices that a list of selectors finds on one machine.
type Survey struct {
	Listed     []Device // everything that sycl-ls shows
	Selections []Selection
	// Unmatched holds the arch- selectors that found no device. They are left out.
	Unmatched []Selector
}

// Select resolves selectors; none means all usable devices. It lists the devices once,
// and at the same time once more for each pinned adapter, whose aspects may differ.
// A type or a number that finds no device is an error.
func (c *Catalog) Select(ctx context.Context, list ListFunc, selectors []Selector) (*Survey, error) {
	listings, err := listByAdapter(ctx, list, selectors)
	if err != nil {
		return nil, err
	}
	survey := &Survey{Listed: *listings[""]}
	if len(selectors) == 0 {
		selectors = usableSelectors(survey.Listed)
	}
	for _, selector := range selectors {
		listed := *listings[selector.Adapter]
		selection := c.Resolve(selector, listed)
		isSame := func(s Selection) bool { return s.Selector == selection.Selector }
		switch {
		case len(selection.Devices) == 0 && selector.architecture() != "":
			survey.Unmatched = append(survey.Unmatched, selector)
		case len(selection.Devices) == 0:
			return nil, fmt.Errorf("there is no %s device; %s", selector, Describe(listed))
		case !slices.ContainsFunc(survey.Selections, isSame):
			if err := selection.checkComplete(); err != nil {
				return nil, err
			}
			survey.Selections = append(survey.Selections, selection)
		}
	}
	return survey, nil
}

func listByAdapter(ctx context.Context, list ListFunc, selectors []Selector) (map[string]*[]Device, error) {
	listings := map[string]*[]Device{}
	group, ctx := errgroup.WithContext(ctx)
	for _, selector := range append([]Selector{{}}, selectors...) {
		if listings[selector.Adapter] != nil {
			continue
		}
		listing := new([]Device)
		listings[selector.Adapter] = listing
		group.Go(panics.AsError(func() (err error) {
			*listing, err = list(ctx, selector.AdapterVariables()...)
			if len(*listing) > 0 {
				return nil
			}
			return err
		}))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	shareUUIDs(listings)
	return listings, nil
}

// shareUUIDs gives a device that only some listings describe the same Physical in all of them.
func shareUUIDs(listings map[string]*[]Device) {
	uuids := map[string]string{}
	for _, adapter := range slices.Sorted(maps.Keys(listings)) {
		for _, d := range *listings[adapter] {
			uuids[d.String()] = cmp.Or(uuids[d.String()], d.UUID)
		}
	}
	for _, listing := range listings {
		for i, d := range *listing {
			if uuid := uuids[d.String()]; !d.Described() && d.UUID != uuid {
				*listing = slices.Clone(*listing)
				(*listing)[i].UUID = uuid
				Identify(*listing)
			}
		}
	}
}

func usableSelectors(listed []Device) (selectors []Selector) {
	for _, d := range listed {
		if slices.Contains(backendTypes[d.Backend], d.Type) {
			selectors = append(selectors, Selector{Backend: d.Backend, Which: d.Type})
		}
	}
	return selectors
}

// Resolve returns what one selector covers in a listing, which may be no device.
func (c *Catalog) Resolve(selector Selector, listed []Device) Selection {
	selection := Selection{Selector: selector, Written: selector, catalog: c}
	architecture := c.Canonical(selector.architecture())
	for _, d := range listed {
		number := strconv.Itoa(d.Index)
		switch {
		case d.Backend != selector.Backend:
		case selector.Which == d.Type || selector.Which == number:
			selection.Devices = append(selection.Devices, d)
		case architecture != "" && architecture == c.Canonical(d.Architecture):
			selection.Selector.Which = number
			selection.Devices = []Device{d}
			return selection
		}
	}
	return selection
}

// Describe formats a listing for a message about a device that is not in it.
func Describe(listed []Device) string {
	if len(listed) == 0 {
		return "sycl-ls lists no devices at all: check the drivers, and that you may open /dev/dri/renderD*"
	}
	lines := []string{"sycl-ls lists:"}
	for _, d := range listed {
		line := fmt.Sprintf("  %s:%s  %s  %s", d.Backend, d.Type, d, d.Architecture)
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n")
}
