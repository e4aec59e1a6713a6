package sycl

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// A deviceView is how one evaluation of lit.cfg.py sees the machine.
//
// We resolve the selectors, and the file sees each as backend:type, which every revision accepts. When it asks
// sycl-ls about that name, it gets only the devices that the selector covers, listed under the selector's adapter.
// Selectors that share a backend and a type, as two arch- selectors do, therefore need an evaluation each.
type deviceView struct {
	names     []string  // config.sycl_devices; the same in every view
	described []*Device // those whose features this evaluation gives
	listed    []devices.Device
	selected  []*Device
}

// typeName returns the name by which the file knows a device.
func typeName(d *Device) string { return typeSelector(d).String() }

func typeSelector(d *Device) devices.Selector {
	selector := d.Selector
	selector.Which = d.Type()
	return selector
}

// deviceViews returns at least one view, and describes each device in exactly one.
func deviceViews(m *Machine) []deviceView {
	whole := deviceView{listed: m.Listed, selected: m.Devices}
	for _, d := range m.Devices {
		if !slices.Contains(whole.names, typeName(d)) {
			whole.names = append(whole.names, typeName(d))
		}
	}
	views := []deviceView{whole}
	earlier := map[string]int{} // by filter
	for _, d := range m.Devices {
		filter := typeSelector(d).Filter()
		at := earlier[filter]
		earlier[filter]++
		if at == len(views) {
			views = append(views, whole)
		}
		views[at].described = append(views[at].described, d)
	}
	return views
}

var simpleFilter = regexp.MustCompile(`^(\w+|\*):(\w+|\*)$`)

// answer returns what sycl-ls would print. It leaves filters with several terms to the real program.
func (v deviceView) answer(call pyconfig.ListCall) pyconfig.Answer {
	list, known := v.devicesUnder(call.Filter)
	options := devices.FormatOptions{Verbose: call.Verbose, Filtered: call.Filter != ""}
	return pyconfig.Answer{Stdout: []byte(devices.Format(list, options)), Unanswered: !known}
}

func (v deviceView) devicesUnder(filter string) (list []devices.Device, known bool) {
	if filter == "" {
		return v.listed, true
	}
	for _, d := range slices.Concat(v.described, v.selected) {
		if typeSelector(d).Filter() == filter {
			return d.Devices, true
		}
	}
	term := simpleFilter.FindStringSubmatch(filter)
	if term == nil {
		return nil, false
	}
	backend, which := term[1], term[2]
	for _, d := range v.listed {
		hasBackend := backend == "*" || backend == d.Backend
		if hasBackend && slices.Contains([]string{"*", d.Type, strconv.Itoa(d.Index)}, which) {
			list = append(list, d)
		}
	}
	return list, true
}
