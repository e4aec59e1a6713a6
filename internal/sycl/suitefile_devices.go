package sycl

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/environ"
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
	selected  []*Device // without those that the file would refuse
}

// typeName returns the name by which the file knows a device.
func typeName(d *Device) string { return typeSelector(d).String() }

func typeSelector(d *Device) devices.Selector {
	selector := d.Selector
	selector.Which = d.Type()
	return selector
}

// isHiddenFromFile reports whether only a selector by number can name the device, as with an FPGA.
func isHiddenFromFile(d *Device) bool { return len(typeSelectors(d.Devices)) == 0 }

// viewOfAll shows the file the selector "all", and the devices that it can stand for.
func viewOfAll(listed []devices.Device) deviceView {
	isUnusable := func(d devices.Device) bool { return len(typeSelectors([]devices.Device{d})) == 0 }
	return deviceView{names: []string{"all"}, listed: slices.DeleteFunc(slices.Clone(listed), isUnusable)}
}

// deviceViews returns at least one view, and describes each device in exactly one.
func deviceViews(m *Machine) []deviceView {
	whole := deviceView{listed: m.Listed, selected: slices.DeleteFunc(slices.Clone(m.Devices), isHiddenFromFile)}
	for _, d := range whole.selected {
		if !slices.Contains(whole.names, typeName(d)) {
			whole.names = append(whole.names, typeName(d))
		}
	}
	views := []deviceView{whole}
	earlier := map[string]int{} // by filter
	for _, d := range whole.selected {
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
func (e *fileEvaluator) answer(ctx context.Context, view deviceView, call pyconfig.ListCall) (pyconfig.Answer, error) {
	filter := call.Env[filterVariable]
	options := devices.FormatOptions{Verbose: call.Verbose, Filtered: filter != ""}
	list, known := view.devicesUnder(filter)
	if known && len(list) > 0 && listsOtherDevices(withoutOwnVariables(call.Env), withoutOwnVariables(e.listedWith)) {
		var err error
		if list, err = e.listAgain(ctx, view, call.Env); err != nil {
			return pyconfig.Answer{}, fmt.Errorf("with the variables of %s: %w", e.path, err)
		}
	}
	return pyconfig.Answer{Stdout: []byte(devices.Format(list, options)), Unanswered: !known}, nil
}

// withoutOwnVariables leaves out the variables that we set for each device ourselves, or that only name a toolkit.
func withoutOwnVariables(env environ.Map) environ.Map {
	env = maps.Clone(env)
	for _, name := range []string{filterVariable, "CUDA_PATH", "UR_LOADER_USE_LEVEL_ZERO_V2"} {
		delete(env, name)
	}
	name, _, _ := strings.Cut(cudaImageVariable, "=")
	delete(env, name)
	return env
}

// listAgain runs sycl-ls in an environment of the file's, for the devices that the filter in it stands for.
func (e *fileEvaluator) listAgain(ctx context.Context, view deviceView, env environ.Map) ([]devices.Device, error) {
	var variables []string
	if d := view.selectedUnder(env[filterVariable]); d != nil {
		variables = withFilter(d.Selector.AdapterVariables(), d.Selector.Filter())
	}
	key := fmt.Sprint(env.List(), variables)
	if e.listings[key] == nil {
		listed, err := withEnvironment(e.lister, env).List(ctx, variables...)
		if len(listed) == 0 && err != nil {
			return nil, err
		}
		e.listings[key] = listed
	}
	return e.listings[key], nil
}

// selectedUnder returns the selected device that the file knows under a filter, or nil.
func (v deviceView) selectedUnder(filter string) *Device {
	for _, d := range slices.Concat(v.described, v.selected) {
		if typeSelector(d).Filter() == filter {
			return d
		}
	}
	return nil
}

func (v deviceView) devicesUnder(filter string) (list []devices.Device, known bool) {
	if filter == "" {
		return v.listed, true
	}
	if d := v.selectedUnder(filter); d != nil {
		return d.Devices, true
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
