package testrun

import (
	"context"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/base/git"
	"github.com/e2elit/e2elit/internal/prebuilt"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// newRecord returns the record of a run, with what is known before its first test.
func newRecord(ctx context.Context, found *suite.Found, options *Options) *report.Run {
	record := &report.Run{
		Start:          time.Now(),
		Setup:          describeSetup(ctx, found, options),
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

func describeSetup(ctx context.Context, found *suite.Found, options *Options) report.Setup {
	setup := report.SetupOfHost()
	isStored := len(options.Reports.Outputs) > 0 || options.EventsFile != ""
	setup.Add(report.Setup{Parameters: options.Workspace.Suite.Params})
	for _, s := range found.Suites {
		if isStored { // otherwise git need not be started
			setup.Add(report.Setup{Commit: git.Commit(ctx, s.SourceRoot)})
		}
		if m := s.Machine; m != nil {
			setup.Add(report.Setup{Compiler: m.CompilerVersion, Parameters: m.Record().Parameters})
		}
	}
	return setup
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
