package sycl

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/panics"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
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
	m.Features.Add(config.HostFeatures()...)
	if runtime.GOOS != "darwin" {
		m.Features.Add(runtime.GOOS)
	}
	b.detectFeatures(fromInstallation)

	prober := newProber(b, options)
	file := b.newFileEvaluator(prober, lister)
	survey, compiler, err := runPrograms(ctx, b, lister, prober, file)
	if err != nil {
		return nil, err
	}
	b.addProbes(compiler)
	if file != nil {
		compiler.suiteTargets = m.Profile.InOrder(file.previewedTargets)
	}
	if file != nil && m.Mode != BuildOnly && len(b.selectors) == 0 {
		if err := file.narrowAll(ctx, survey); err != nil {
			return nil, err
		}
	}
	if err := b.addDevicesAndTargets(survey, compiler); err != nil {
		return nil, err
	}
	if err := b.addCUDA(); err != nil && !options.DevicesOnly {
		return nil, err
	}
	if file != nil {
		if err := b.applyFile(ctx, file); err != nil {
			return nil, err
		}
	}
	m.health = &healthChecker{lister: withEnvironment(lister, m.Env), missing: map[string]bool{}}
	return b.finish(compiler), nil
}

func (b *builder) addProbes(compiler compilerInfo) {
	b.machine.Probes = compiler.probes
	b.machine.Features.Add(compiler.features...)
}

// applyFile evaluates lit.cfg.py. If that fails, it runs the probes that had been left to the file.
func (b *builder) applyFile(ctx context.Context, file *fileEvaluator) error {
	values, err := file.evaluate(ctx)
	if err != nil {
		return err
	}
	if values != nil {
		b.takeFileValues(values)
		return nil
	}
	compiler, err := file.prober.probeCompiler(ctx, nil)
	b.addProbes(compiler)
	return err
}

// runPrograms runs sycl-ls, the compiler's probes and the preview of lit.cfg.py concurrently. They only read
// the builder. The file may be nil.
func runPrograms(
	ctx context.Context, b *builder, lister devices.Lister, prober *prober, file *fileEvaluator,
) (survey *devices.Survey, compiler compilerInfo, err error) {
	m := b.machine
	var listErr error
	var preview pyconfig.SuiteFacts
	finder := newDeviceFinder(b, lister, m.Env)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(panics.AsError(func() error {
		survey, listErr = b.findDevices(groupCtx, finder)
		if file != nil {
			return nil // the file may set what the drivers need
		}
		return listErr
	}))
	var leftToFile []string
	if file != nil {
		leftToFile = m.Profile.Revision.Features
		group.Go(panics.AsError(func() (err error) {
			preview, err = file.preview(ctx) // Python lives as long as the context that starts it
			return err
		}))
	}
	if m.HasCompiler() {
		group.Go(panics.AsError(func() (err error) {
			compiler, err = prober.probeCompiler(groupCtx, leftToFile)
			return err
		}))
	} else {
		compiler = b.recordedCompiler()
	}
	err = group.Wait()
	m.Profile.takeTargetTables(preview)
	if err == nil && preview.Environment != nil {
		if env := b.withOwnVariables(preview.Environment); listsOtherDevices(env, m.Env) {
			file.listedWith = env
			finder = newDeviceFinder(b, withEnvironment(lister, env), env)
			survey, listErr = b.findDevices(ctx, finder)
		}
	}
	finder.reportWarnings(b.in.Log)
	return survey, compiler, cmp.Or(err, listErr)
}

func (b *builder) findDevices(ctx context.Context, finder *deviceFinder) (survey *devices.Survey, err error) {
	err = proc.StopAtHostFault(ctx, func(ctx context.Context) (err error) {
		survey, err = b.selectDevices(ctx, finder.list)
		return err
	})
	return survey, err
}
