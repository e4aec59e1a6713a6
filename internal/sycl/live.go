package sycl

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/panics"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/proc"
)

// ProbeOptions control how [Probe] runs the compiler and sycl-ls.
type ProbeOptions struct {
	SourceDir     string   // holds the probes' sources; the same from run to run if they are to be cached
	TempDir       string   // takes what they write
	TempVariables []string // NAME=value strings that name TempDir
	Timeout       time.Duration
	// Cache, if set, returns the compile cache for a compiler.
	Cache func(compiler string) proc.Interceptor
	// KeepMasks passes on the variables with which a batch system or a container hides GPUs.
	KeepMasks bool
	// DevicesOnly leaves out the compiler's features, and needs only sycl-ls if there is no compiler.
	DevicesOnly bool
}

// Probe describes the machine that we are running on. The compiler and sycl-ls run at the same time.
func Probe(ctx context.Context, in Inputs, options ProbeOptions) (*Machine, error) {
	if in.Build != nil {
		in.Site = runOnlySiteValues(in.Site, in.Build.Site)
	}
	b, err := newBuilder(in)
	if err != nil {
		return nil, err
	}
	lister, err := b.findToolchain(options)
	if err != nil {
		return nil, err
	}
	m := b.machine
	m.health = &healthChecker{lister: lister, missing: map[string]bool{}}
	m.Features.Add(config.HostFeatures()...)
	if runtime.GOOS != "darwin" {
		m.Features.Add(runtime.GOOS)
	}
	b.detectFeatures(fromInstallation)

	survey, compiler, err := runPrograms(ctx, b, lister, options)
	if err != nil {
		return nil, err
	}
	m.Probes = compiler.probes
	m.Features.Add(compiler.features...)
	if err := b.addDevicesAndTargets(survey, compiler); err != nil {
		return nil, err
	}
	if err := b.addCUDA(); err != nil && !options.DevicesOnly {
		return nil, err
	}
	return b.finish(compiler), nil
}

// runPrograms runs sycl-ls and the compiler's probes concurrently. Both only read the builder.
func runPrograms(
	ctx context.Context, b *builder, lister devices.Lister, options ProbeOptions,
) (survey *devices.Survey, compiler compilerInfo, err error) {
	finder := newDeviceFinder(b, lister)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(panics.AsError(func() error {
		return proc.StopAtHostFault(ctx, func(ctx context.Context) (err error) {
			survey, err = b.selectDevices(ctx, finder.list)
			return err
		})
	}))
	if b.machine.HasCompiler() {
		prober := newProber(b, options)
		group.Go(panics.AsError(func() (err error) {
			compiler, err = prober.probeCompiler(ctx)
			return err
		}))
	} else {
		compiler = b.recordedCompiler()
	}
	err = group.Wait()
	finder.reportWarnings(b.in.Log)
	return survey, compiler, err
}
