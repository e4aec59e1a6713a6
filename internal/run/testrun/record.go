package testrun

import (
	"context"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/prebuilt"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// newRecord returns the record of a run, with what is known before its first test.
func newRecord(found *suite.Found, options *Options) *report.Run {
	record := &report.Run{
		Start:          time.Now(),
		Strict:         options.Strict,
		IgnoreFail:     options.IgnoreFail,
		StrictFindings: slices.Clone(found.EmptyPaths),
		Warnings:       options.log().Warnings(),
		DropLogs:       len(options.Reports.Outputs) == 0 && !options.Console.GitHub,
	}
	for _, machine := range found.Machines() {
		record.BuildOnly = record.BuildOnly || machine.Mode == sycl.BuildOnly
		for _, selector := range machine.Unmatched {
			record.StrictFindings = append(record.StrictFindings, selector.String()+" matched no device")
		}
		for _, selected := range devicesInUse(found, machine) {
			if device := describeDevice(selected); !slices.Contains(record.Devices, device) {
				record.Devices = append(record.Devices, device)
			}
		}
	}
	return record
}

// describeDevice describes the first device behind a selector, which is the one that the runtime picks.
func describeDevice(selected *sycl.Device) report.Device {
	first := selected.Devices[0]
	device := report.Device{
		Selector: selected.Name, Name: first.Name, Architecture: first.Architecture, Driver: first.Driver,
		Count: len(selected.Devices),
	}
	if selected.NumberedName() != selected.Name {
		device.Number = selected.NumberedName()
	}
	return device
}

// endBuilds saves the manifests and packs the archive, and puts what comes of that into the record.
func endBuilds(ctx context.Context, tracker *prebuilt.Tracker, record *report.Run) {
	findings, err := tracker.End()
	record.StrictFindings = append(record.StrictFindings, findings...)
	record.AddError(err)
	if err := tracker.Pack(ctx); err != nil && ctx.Err() != nil {
		record.Stop = report.StopFor(context.Cause(ctx))
	} else {
		record.AddError(err)
	}
}
