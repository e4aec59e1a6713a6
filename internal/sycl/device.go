package sycl

import (
	"errors"
	"fmt"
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
	Name     string       // the selector, with a device number in place of an architecture
	Target   string       // the name of its build target
	Features features.Set // the global ones included
	Drivers  map[devices.DriverFormat]string
}

// Device returns the selected device of that name, or nil.
func (m *Machine) Device(name string) *Device {
	if at := slices.IndexFunc(m.Devices, func(d *Device) bool { return d.Name == name }); at >= 0 {
		return m.Devices[at]
	}
	return nil
}

func (m *Machine) deviceNames() []string {
	names := make([]string, len(m.Devices))
	for i, d := range m.Devices {
		names[i] = d.Name
	}
	return names
}

// CheckDevices refuses a local configuration's sycl_devices if it names a device that was not probed.
func (m *Machine) CheckDevices(names []string) error {
	if m == nil {
		return errors.New("the SYCL format needs a SYCL suite around it")
	}
	for _, name := range names {
		if m.Device(name) == nil {
			return fmt.Errorf("config.sycl_devices has %q, but can only keep or drop those of the run: %s",
				name, strings.Join(m.deviceNames(), ", "))
		}
	}
	return nil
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
