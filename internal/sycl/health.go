package sycl

import (
	"context"
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/devices"
)

// CheckHealth runs sycl-ls again to see whether a physical device is still there, under each backend that the
// run reaches it through. If tests address it by number, as they do when spread, the number must be unchanged.
func (m *Machine) CheckHealth(ctx context.Context, physical string, spread bool) error {
	for _, d := range m.Devices {
		at := slices.IndexFunc(d.Devices, func(unit devices.Device) bool { return unit.Physical == physical })
		if at < 0 {
			continue
		}
		unit := d.Devices[at]
		byNumber := d.Selector.Which != unit.Type || spread && len(d.Twins()) > 1
		if err := m.health.check(ctx, unit, d.Selector, byNumber); err != nil {
			return err
		}
	}
	return nil
}

// A healthChecker compares a device with what sycl-ls lists now.
type healthChecker struct {
	lister devices.Lister
}

func (h healthChecker) check(ctx context.Context, unit devices.Device, selector devices.Selector, byNumber bool) error {
	if byNumber {
		selector.Which = "*"
	}
	// A narrow filter keeps a hung device of another kind from hanging this check.
	variables := append(selector.AdapterVariables(), filterVariable+"="+selector.Filter())
	listed, err := h.lister.List(ctx, variables...)
	if err != nil {
		return err
	}
	at := indexOfDevice(listed, unit)
	if at < 0 {
		return fmt.Errorf("sycl-ls no longer lists %s", unit)
	}
	if byNumber && listed[at].Index != unit.Index {
		return fmt.Errorf("%s has become number %d, so its selector no longer reaches it", unit, listed[at].Index)
	}
	return nil
}
