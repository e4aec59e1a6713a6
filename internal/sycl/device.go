package sycl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
)

const (
	filterVariable    = "ONEAPI_DEVICE_SELECTOR"
	cudaImageVariable = "SYCL_UR_CUDA_ENABLE_IMAGE_SUPPORT=1"
)

// A Device is one entry of sycl_devices, resolved.
type Device struct {
	devices.Selection
	Name     string       // the selector as it was written
	Target   string       // the name of its build target
	Features features.Set // the global ones included
	Drivers  map[devices.DriverFormat]string

	maskedNumber string // its number under a folder's own ZE_AFFINITY_MASK, if there is one
}

// NumberedName returns the selector with a device number in place of an architecture.
// That is how upstream names it, and so how Python configuration files see it.
func (d *Device) NumberedName() string { return d.Selector.String() }

// Is reports whether both stand for the same selector, whichever folders they belong to.
func (d *Device) Is(other *Device) bool { return d.Selector == other.Selector }

// Device returns the selected device that has a name or numbered name, or nil.
func (m *Machine) Device(name string) *Device {
	for _, d := range m.Devices {
		if d.Name == name || d.NumberedName() == name {
			return d
		}
	}
	return nil
}

// newDevice returns a device without its features, which need the complete set of global ones.
func (m *Machine) newDevice(selection devices.Selection) (*Device, error) {
	target, err := m.targetOf(selection)
	if err != nil {
		return nil, err
	}
	name := selection.Written.String()
	return &Device{Selection: selection, Name: name, Target: target, Drivers: selection.IntelDrivers()}, nil
}

// featuresOn returns the global features together with a device's own.
func (m *Machine) featuresOn(d *Device) features.Set {
	return m.Features.With(d.ownFeatures().Sorted()...)
}

func (d *Device) ownFeatures() features.Set {
	return d.Selection.Features().With(TargetFeatures(d.Target)...)
}

// FeaturesOfDevice returns a device's features without those that are only global, sorted.
func (m *Machine) FeaturesOfDevice(d *Device) []string {
	own := d.ownFeatures()
	isOnlyGlobal := func(name string) bool { return m.Features.Has(name) && !own.Has(name) }
	return slices.DeleteFunc(d.Features.Sorted(), isOnlyGlobal)
}

// Twins returns the selector's GPUs that are identical to its first one, which is the one that the runtime picks.
func (d *Device) Twins() []devices.Device {
	first := d.Devices[0]
	return slices.DeleteFunc(slices.Clone(d.Devices), func(other devices.Device) bool {
		sameModel := other.Name == first.Name && other.Architecture == first.Architecture
		return other.Type != "gpu" || !sameModel || other.Driver != first.Driver
	})
}

func usesBackend(list []*Device, backend string) bool {
	return slices.ContainsFunc(list, func(d *Device) bool { return d.Selector.Backend == backend })
}

// backendVariables returns what a program needs in its environment to use any of the devices.
func backendVariables(v Values, list ...*Device) (variables []string) {
	for _, parameter := range []string{"ur_l0_debug", "ur_l0_leaks_debug"} {
		if value := v[parameter]; value != "" && usesBackend(list, "level_zero") {
			variables = append(variables, strings.ToUpper(parameter)+"="+value)
		}
	}
	if usesBackend(list, "cuda") {
		variables = append(variables, cudaImageVariable)
	}
	return variables
}

// RunPrefix returns what %{run} becomes for a device, or for one of its twins if that is not nil.
func (m *Machine) RunPrefix(d *Device, twin *devices.Device) string {
	selector := d.Selector
	selector.Which = cmp.Or(d.maskedNumber, selector.Which)
	if twin != nil {
		selector.Which = strconv.Itoa(twin.Index)
	}
	words := append([]string{"env"}, backendVariables(m.Values, d)...)
	for _, variable := range selector.AdapterVariables() {
		words = append(words, "env", variable)
	}
	words = append(words, filterVariable+"="+selector.Filter(), m.Values["run_launcher"])
	return strings.Join(words, " ")
}

// unfilteredPrefix returns what %{run-unfiltered-devices} becomes.
func unfilteredPrefix(v Values, list []*Device) string {
	if variables := backendVariables(v, list...); len(variables) > 0 {
		return "env " + strings.Join(variables, " ") + " " + v["run_launcher"]
	}
	return v["run_launcher"]
}
