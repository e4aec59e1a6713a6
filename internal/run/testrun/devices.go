package testrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

const resetTimeout = 5 * time.Minute

// DeviceOptions say how the physical devices are shared, checked and reset.
type DeviceOptions struct {
	Jobs    int // on each device; 0 for any number
	JobsFor []DeviceJobs
	Check   []string // a command that fails on a device that is listed but does not work
	Reset   []string // a command that brings such a device back
}

// DeviceJobs caps the devices behind one selector.
type DeviceJobs struct {
	Selector devices.Selector
	Jobs     int
}

// A physicalDevice is described as the first selector that covers it shows it.
type physicalDevice struct {
	listed   devices.Device
	selector string // with a number in place of an architecture
	machine  *sycl.Machine
	inUse    []*sycl.Device // of that machine
}

// devicesInUse returns a machine's selected devices, followed by those that only local configurations name.
func devicesInUse(found *suite.Found, machine *sycl.Machine) []*sycl.Device {
	inUse := slices.Clone(machine.Devices)
	for i := range found.Tests {
		if found.Tests[i].Suite.Machine != machine {
			continue
		}
		for _, d := range plan.DevicesUsedBy(&found.Tests[i]) {
			if !slices.ContainsFunc(inUse, d.Is) {
				inUse = append(inUse, d)
			}
		}
	}
	return inUse
}

// addDevices tells the runner of the physical devices, and how to probe and reset them.
func addDevices(to *runner.Options, found *suite.Found, options *Options) error {
	machines := found.Machines()
	byID := map[string]physicalDevice{}
	limits := selectorLimits(machines, options.Devices.JobsFor, options.log())
	for _, machine := range machines {
		to.NotFound = machine.MissingTool
		inUse := devicesInUse(found, machine)
		for _, selected := range inUse {
			for _, listed := range selected.Devices {
				id := listed.Physical
				if _, known := byID[id]; known {
					continue
				}
				byID[id] = physicalDevice{listed, selected.NumberedName(), machine, inUse}
				jobs := cmp.Or(limits[id], options.Devices.Jobs)
				to.Devices = append(to.Devices, runner.Device{ID: id, Name: displayName(selected, listed), Jobs: jobs})
			}
		}
	}
	if len(byID) == 0 {
		return nil
	}
	return addHealthChecks(to, byID, options)
}

func addHealthChecks(to *runner.Options, byID map[string]physicalDevice, options *Options) error {
	checkTimeout := cmp.Or(options.Workspace.Live.ProbeTimeout, devices.DefaultTimeout)
	check, err := newHook("--device-check", options.Devices.Check, checkTimeout)
	if err != nil {
		return err
	}
	to.Probe = func(ctx context.Context, d runner.Device) error {
		device := byID[d.ID]
		err := device.machine.CheckHealth(ctx, device.inUse, d.ID, options.Workspace.Plan.Spread)
		if err != nil || check == nil {
			return err
		}
		return check.run(ctx, device)
	}
	reset, err := newHook("--device-reset", options.Devices.Reset, resetTimeout)
	if reset != nil {
		to.Reset = func(ctx context.Context, d runner.Device) error { return reset.run(ctx, byID[d.ID]) }
	}
	return err
}

func displayName(selected *sycl.Device, listed devices.Device) string {
	if len(selected.Devices) == 1 {
		return fmt.Sprintf("%s (%s)", selected.Name, listed.Name)
	}
	return fmt.Sprintf("%s at %s", selected.Name, listed)
}

// selectorLimits applies --device-jobs SELECTOR=N. Of two limits for one physical device, the lower holds.
func selectorLimits(machines []*sycl.Machine, given []DeviceJobs, log *diag.Log) map[string]int {
	limits := map[string]int{}
	for _, machine := range machines {
		for _, limit := range given {
			covered := machine.Profile.Catalog.Resolve(limit.Selector, machine.Listed).Devices
			if len(covered) == 0 && machine.Mode != sycl.BuildOnly {
				log.Warnf("--device-jobs %s=%d matches no device", limit.Selector, limit.Jobs)
			}
			for _, d := range covered {
				if other, limited := limits[d.Physical]; !limited || limit.Jobs < other {
					limits[d.Physical] = limit.Jobs
				}
			}
		}
	}
	return limits
}
