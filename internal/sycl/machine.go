package sycl

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/proc"
)

// Inputs are what a suite brings to the description of a machine.
type Inputs struct {
	Params map[string]string
	Site   map[string]string // the values of a CMake site file, if there is one
	File   *config.File
	Base   *config.Dir // the suite's roots, and lit's environment and features
	Path   []string    // the folders of --path
	Log    *diag.Log
	// Build is the latest build of the tests. It is nil except in run-only with a manifest.
	Build *Build
}

// ProbeOptions say how the live machine is asked.
type ProbeOptions struct {
	SourceDir     string   // holds the probes' sources; the same from run to run if they are to be cached
	TempDir       string   // takes what they write
	TempVariables []string // NAME=value strings that name TempDir
	Timeout       time.Duration
	// Cache, if set, returns what may answer for the compiler.
	Cache func(compiler string) proc.Interceptor
	// KeepMasks passes on the variables with which a batch system or a container hides GPUs.
	KeepMasks bool
	// DevicesOnly leaves out the compiler's features, and makes do with sycl-ls if there is no compiler.
	DevicesOnly bool

	intercept proc.Interceptor
}

// A Machine describes a toolchain and its devices. It does not change once it is returned.
type Machine struct {
	Profile  *Profile
	Mode     Mode
	Values   Values
	Env      environ.Map
	Features features.Set // the global ones
	Probes   []ProbeResult

	Listed    []devices.Device // all that sycl-ls shows
	Devices   []*Device        // the selected ones; none in build-only
	Unmatched []devices.Selector
	Targets   []string // the names of this run's targets, in the profile's order
	// AOTTargets is the value of gpu_aot_target, as a list.
	AOTTargets []string

	inputs    Inputs
	version   string // what the compiler prints for --version, in build-only
	selectors []devices.Selector
	toolDirs  []string
	tools     map[string]string // by name, as substitution values
	lister    devices.Lister
	log       *diag.Log
	untold    *untold // nil unless the machine is a saved one
}

// newMachine reads the parameters, and touches neither the toolchain nor a device.
func newMachine(in Inputs) (*Machine, error) {
	m := &Machine{Profile: NewProfile(in.File.SYCL), Values: newValues(in), Features: in.Base.Features.With(), log: in.Log}
	if err := m.Values.check(m.Profile); err != nil {
		return nil, err
	}
	m.Mode = Mode(m.Values["test-mode"])
	m.warnOfNearMisses(in.Params)
	m.adoptOlderMarker(in.Base.SourceRoot)
	m.addParameterFeatures()
	if m.Mode == BuildOnly {
		return m, m.checkBuildTargets()
	}
	var err error
	m.selectors, err = devices.ParseSelectors(m.Values["sycl_devices"])
	return m, wrapInvalid(m.Values, "sycl_devices", err)
}

// Probe describes the machine that we are running on. The compiler and sycl-ls are asked at the same time.
func Probe(ctx context.Context, in Inputs, options ProbeOptions) (*Machine, error) {
	if in.Build != nil {
		in.Site = travelledSite(in.Site, in.Build.Site)
	}
	m, err := newMachine(in)
	if err == nil {
		m.inputs = in
		err = m.locate(in, options)
	}
	if err != nil {
		return nil, err
	}
	m.addInstalledFeatures()
	if options.Cache != nil && m.HasCompiler() {
		options.intercept = options.Cache(m.Values["dpcpp_compiler"])
	}
	var survey *devices.Survey
	var asked answers
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		survey, err = m.survey(groupCtx)
		return err
	})
	group.Go(func() (err error) {
		asked, err = m.askCompiler(groupCtx, options)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, probe := range m.Profile.Probes {
		if result, ran := asked[probe.Feature]; ran {
			m.Probes = append(m.Probes, result)
			m.addIf(result.Passed, probe.Feature)
		}
	}
	m.version = asked[versionQuestion.Feature].Output
	if err := m.adopt(survey, asked); err != nil {
		return nil, err
	}
	if err := m.addCUDA(); err != nil && !options.DevicesOnly && m.HasCompiler() {
		return nil, err
	}
	m.finish()
	return m, nil
}

// locate finds the programs, and the environment to run them in.
func (m *Machine) locate(in Inputs, options ProbeOptions) (err error) {
	if err := m.findCompiler(in.Path); err != nil {
		if err := m.doWithoutCompiler(in, options, err); err != nil {
			return err
		}
	}
	m.Env = newEnvironment(in, m.Values, options.KeepMasks)
	m.findTools(in.Path)
	m.lister, err = m.newLister()
	m.lister.Timeout = options.Timeout
	return err
}

const filterVariable = "ONEAPI_DEVICE_SELECTOR"

// survey runs sycl-ls.
func (m *Machine) survey(ctx context.Context) (*devices.Survey, error) {
	list := devices.ListFunc(m.lister.List)
	if m.Env[filterVariable] != "" {
		list = m.listUnderFilter
	}
	if m.Mode == BuildOnly {
		listed, err := list(ctx)
		return &devices.Survey{Listed: listed}, err
	}
	return m.Profile.Catalog.Select(ctx, list, m.selectors)
}

// listUnderFilter deals with a filter in the tests' own environment. It hides the devices' numbers, so those come
// from a second listing. It narrows `all`, but not a named selector, which replaces it on each run line.
func (m *Machine) listUnderFilter(ctx context.Context, variables ...string) ([]devices.Device, error) {
	listed, err := m.lister.List(ctx, append(variables, filterVariable+"=*:*")...)
	if err != nil || len(m.selectors) > 0 {
		return listed, err
	}
	filtered, err := m.lister.List(ctx, variables...)
	return visible(listed, filtered), err
}

// adopt settles the devices and the targets.
func (m *Machine) adopt(survey *devices.Survey, asked answers) error {
	m.Listed, m.Unmatched = survey.Listed, survey.Unmatched
	m.addListingFeatures()
	for _, selector := range m.Unmatched {
		m.log.Warnf("%s matches no device, and is left out", selector)
	}
	if m.Mode != BuildOnly && len(survey.Selections) == 0 {
		return fmt.Errorf("sycl_devices=%s selects no device; %s", m.Values["sycl_devices"], devices.Describe(m.Listed))
	}
	for _, selection := range survey.Selections {
		if err := m.addDevice(selection); err != nil {
			return err
		}
	}
	m.settleAOTTargets(survey.Selections, asked[familyQuestion.Feature].Passed)
	return m.settleTargets(asked)
}

// finish gives each device the global features, which are complete by now.
func (m *Machine) finish() {
	lines := []string{"Per-device features:"}
	for _, d := range m.Devices {
		d.Features = m.Features.With(slices.Concat(d.Selection.Features().Sorted(), TargetFeatures(d.Target))...)
		lines = append(lines, fmt.Sprintf("\t%s: %s", d.Name, strings.Join(d.Features.Sorted(), " ")))
	}
	if m.Values.On("print_features") {
		m.log.Notef("Global features: %s", strings.Join(m.Features.Sorted(), " "))
		for _, line := range lines {
			m.log.Notef("%s", line)
		}
	}
}

// Unknown reports whether a name in REQUIRES or UNSUPPORTED has to be left undecided.
func (m *Machine) Unknown(name string) bool {
	return m.Mode == BuildOnly && !m.Profile.IsBuildFeature(name) && !m.Features.Has(name) || m.OpenInListing(nil, name)
}
