package sycl

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/internal/base/panics"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/proc"
)

// DefaultProbeTimeout is how long one call of the compiler may take at start-up.
const DefaultProbeTimeout = 60 * time.Second

// A ProbeResult is the outcome of one call of the compiler.
type ProbeResult struct {
	Feature string   `json:"feature"`
	Command []string `json:"command"`
	Passed  bool     `json:"passed"`
	Output  string   `json:"output"`
}

// compilerInfo is what the builder needs to know of the compiler. It comes from probes,
// from the manifest if there is no compiler, or from assumptions on a saved machine.
type compilerInfo struct {
	features []string
	probes   []ProbeResult // of the features that were probed, in the profile's order
	version  string        // the first line of --version; only in build-only

	acceptsDefaultAOTTarget bool

	// These three are used only for sycl_build_targets=all.
	suiteTargets   []string          // what lit.cfg.py makes of that word, if anything
	printedTargets []string          // the names of the targets that --print-targets shows
	failedTrials   map[string]string // the compiler's output, by the name of a target whose SDK it lacks
}

// clOptions is the feature of a compiler that takes MSVC's options.
const clOptions = "cl_options"

// These probes give no feature. Their Feature field only names them.
var (
	versionProbe   = config.Probe{Feature: "--version", Arguments: "--version"}
	targetsProbe   = config.Probe{Feature: "--print-targets", Arguments: "--print-targets"}
	aotTargetProbe = config.Probe{
		Feature:   defaultAOTTarget,
		Arguments: "-fsycl -fsycl-targets=" + defaultAOTTarget + " -c -### %s",
	}
)

// A prober runs the compiler to find out what it can do. It only reads the builder.
type prober struct {
	builder *builder
	options ProbeOptions
	cache   proc.Interceptor // may be nil

	answers map[string]pyconfig.Answer // of lit.cfg.py's compiles, for its later evaluations
}

func newProber(b *builder, options ProbeOptions) *prober {
	options.Timeout = cmp.Or(options.Timeout, DefaultProbeTimeout)
	p := &prober{builder: b, options: options, answers: map[string]pyconfig.Answer{}}
	if options.Cache != nil && b.machine.HasCompiler() {
		p.cache = options.Cache(b.machine.Values["dpcpp_compiler"])
	}
	return p
}

// probeCompiler leaves out the built-in probes for the features that lit.cfg.py is going to decide.
func (p *prober) probeCompiler(ctx context.Context, leftToFile []string) (compilerInfo, error) {
	results, err := p.runAll(ctx, p.neededProbes(leftToFile))
	if err != nil {
		return compilerInfo{}, err
	}
	version, _, _ := strings.Cut(strings.TrimSpace(results[versionProbe.Feature].Output), "\n")
	info := compilerInfo{
		version:                 strings.TrimSpace(version),
		acceptsDefaultAOTTarget: results[aotTargetProbe.Feature].Passed,
		failedTrials:            map[string]string{},
	}
	profile := p.builder.machine.Profile
	for _, probe := range profile.Probes {
		result, ran := results[probe.Feature]
		if ran {
			info.probes = append(info.probes, result)
		}
		if result.Passed {
			info.features = append(info.features, probe.Feature)
		}
	}
	for _, target := range profile.Targets {
		if target.Printed != "" && strings.Contains(results[targetsProbe.Feature].Output, target.Printed) {
			info.printedTargets = append(info.printedTargets, target.Name)
		}
		if trial, ran := results[target.Trial]; ran && !trial.Passed {
			info.failedTrials[target.Name] = trial.Output
		}
	}
	return info, nil
}

// neededProbes leaves out the probes whose result the parameters make needless.
func (p *prober) neededProbes(leftToFile []string) (probes []config.Probe) {
	m := p.builder.machine
	for _, probe := range m.Profile.Probes {
		isOurs := probe.Feature == clOptions || slices.Contains(p.builder.in.File.SYCL.Probes, probe) ||
			!slices.Contains(leftToFile, probe.Feature)
		if isOurs && !p.options.DevicesOnly && !m.Profile.isDisabled(probe.Feature, m.Values) {
			probes = append(probes, probe)
		}
	}
	if m.Mode == BuildOnly && m.Values["sycl_build_targets"] == "all" {
		probes = append(probes, targetsProbe)
		probes = append(probes, targetTrials(m.Profile.Targets, m.Values["cxx_flags"])...)
	}
	if p.builder.in.Build == nil && !p.options.DevicesOnly { // otherwise the manifest has the version that counts
		probes = append(probes, versionProbe)
	}
	if m.Values["gpu_aot_target"] == "" && m.Values["dpcpp_compiler"] != "" {
		probes = append(probes, aotTargetProbe)
	}
	return probes
}

// targetTrials returns probes for each vendor's SDK. oneAPI prints both vendors' targets and ships neither SDK.
func targetTrials(targets []Target, cxxFlags string) (trials []config.Probe) {
	for _, target := range targets {
		if target.Trial != "" {
			arguments := "-fsycl " + target.Trial + " " + cxxFlags + " -### %s"
			trials = append(trials, config.Probe{Feature: target.Trial, Arguments: arguments})
		}
	}
	return trials
}

// runAll returns the results by feature. The probe for cl_options runs first, because it decides
// how the others spell their options. They then run concurrently.
func (p *prober) runAll(ctx context.Context, probes []config.Probe) (map[string]ProbeResult, error) {
	byFeature := map[string]ProbeResult{}
	assumed := p.builder.machine.Features.With()
	var others []config.Probe
	for _, probe := range probes {
		if probe.Feature != clOptions {
			others = append(others, probe)
			assumed.Add(probe.Feature) // so that %hip_options has a value to try
			continue
		}
		result, err := p.run(ctx, probe, nil)
		if err != nil {
			return nil, err
		}
		byFeature[clOptions] = result
		if result.Passed {
			assumed.Add(clOptions)
		}
	}
	entries := p.builder.suiteSubstitutions(assumed)
	results := make([]ProbeResult, len(others))
	group, ctx := errgroup.WithContext(ctx)
	for i, probe := range others {
		group.Go(panics.AsError(func() (err error) {
			results[i], err = p.run(ctx, probe, entries)
			return err
		}))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, result := range results {
		byFeature[result.Feature] = result
	}
	return byFeature, nil
}
