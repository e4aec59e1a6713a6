package testrun

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

const resetTimeout = 5 * time.Minute

// DeviceOptions say how the physical devices are looked after.
type DeviceOptions struct {
	Jobs    int // on each device; 0 for any number
	JobsFor []DeviceJobs
	// Commands: one that fails on a device that is listed but does not work, and one to revive it.
	Check, Reset []string
}

// DeviceJobs caps the devices behind one selector.
type DeviceJobs struct {
	Selector devices.Selector
	Jobs     int
}

// A unit is a physical device, as the first selector that covers it shows it.
type unit struct {
	devices.Device
	selector string
	machine  *sycl.Machine
}

func (r *run) machines() (machines []*sycl.Machine) {
	for _, s := range r.found.Suites {
		if s.Machine != nil {
			machines = append(machines, s.Machine)
		}
	}
	return machines
}

func (r *run) strictFindings() (findings []string) {
	if r.Plan.NoExecute && r.Strict {
		findings = append(findings, "--no-execute executes no test")
	}
	for _, machine := range r.machines() {
		for _, selector := range machine.Unmatched {
			findings = append(findings, selector.String()+" matched no device")
		}
	}
	return findings
}

// addDevices tells the runner of the physical devices, and how to probe and reset them.
func (r *run) addDevices(options *runner.Options) error {
	units, caps := map[string]unit{}, r.selectorCaps()
	for _, machine := range r.machines() {
		options.NotFound = machine.MissingTool
		for _, d := range machine.Devices {
			for _, physical := range d.Devices {
				if _, known := units[physical.Physical]; known {
					continue
				}
				units[physical.Physical] = unit{physical, d.Name, machine}
				jobs, capped := caps[physical.Physical]
				if !capped {
					jobs = r.Devices.Jobs
				}
				options.Devices = append(options.Devices, runner.Device{ID: physical.Physical, Name: unitName(d, physical), Jobs: jobs})
			}
		}
	}
	if len(units) == 0 {
		return nil
	}
	check, err := newHook("--device-check", r.Devices.Check, cmp.Or(r.Workspace.ProbeTimeout, devices.DefaultTimeout))
	if err != nil {
		return err
	}
	options.Probe = func(ctx context.Context, d runner.Device) error {
		if err := units[d.ID].machine.CheckHealth(ctx, d.ID, r.Plan.Spread); err != nil || check == nil {
			return err
		}
		return check.run(ctx, units[d.ID])
	}
	reset, err := newHook("--device-reset", r.Devices.Reset, resetTimeout)
	if reset != nil {
		options.Reset = func(ctx context.Context, d runner.Device) error { return reset.run(ctx, units[d.ID]) }
	}
	return err
}

func unitName(d *sycl.Device, physical devices.Device) string {
	if len(d.Devices) == 1 {
		return fmt.Sprintf("%s (%s)", d.Name, physical.Name)
	}
	return fmt.Sprintf("%s at %s", d.Name, physical)
}

// selectorCaps applies --device-jobs SELECTOR=N. Of two caps on one physical device, the lower holds.
func (r *run) selectorCaps() map[string]int {
	caps := map[string]int{}
	for _, machine := range r.machines() {
		for _, limit := range r.Devices.JobsFor {
			covered := machine.Profile.Catalog.Resolve(limit.Selector, machine.Listed).Devices
			if len(covered) == 0 && machine.Mode != sycl.BuildOnly {
				r.log.Warnf("--device-jobs %s=%d matches no device", limit.Selector, limit.Jobs)
			}
			for _, d := range covered {
				if other, capped := caps[d.Physical]; !capped || limit.Jobs < other {
					caps[d.Physical] = limit.Jobs
				}
			}
		}
	}
	return caps
}
