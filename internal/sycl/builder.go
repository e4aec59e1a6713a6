package sycl

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/sycl/revision"
)

// Inputs are what a suite brings to the description of a machine.
type Inputs struct {
	Params map[string]string
	Site   map[string]string // the values of a CMake site file, if there is one
	File   *config.File
	Base   *config.Dir // the suite's roots, and lit's environment and features
	Path   []string    // the folders of --path
	Log    *diag.Log
	// SuiteFile is nil if the profile is to stand alone, although the suite may have a lit.cfg.py.
	SuiteFile *SuiteFile
	// Build is the latest build of the tests. It is nil except in run-only with a manifest.
	Build *Build
}

// Mode returns the value of test-mode, which has not been checked yet.
func (in Inputs) Mode() Mode { return Mode(newValues(in)["test-mode"]) }

// A builder fills in a Machine. It holds the steps that [Probe] and [Describe] share,
// and runs neither the compiler nor sycl-ls.
type builder struct {
	in      Inputs
	machine *Machine

	given     Values             // the parameters and site values, before anything is derived from them
	selectors []devices.Selector // the parsed sycl_devices; empty for "all"
	tools     map[string]string  // the command of each tool that was found, as a substitution's value
	rows      []SubstitutionRow
}

// newBuilder checks the parameters, and adds the features that follow from them.
func newBuilder(in Inputs) (*builder, error) {
	profile := NewProfile(in.File.SYCL)
	profile.Revision = revision.Read(in.Base.SourceRoot)
	profile.RunMarkers = append(profile.RunMarkers, profile.Revision.RunMarkers...)
	values := newValues(in)
	if err := values.check(profile); err != nil {
		return nil, err
	}
	warnOfMisspeltParameters(in.Log, in.Params)
	given := maps.Clone(values)
	if values.On("enable_new_offload_model") {
		values["cxx_flags"] += " --offload-new-driver "
	}
	m := &Machine{Profile: profile, Mode: Mode(values["test-mode"]), Values: values, Features: in.Base.Features.With()}
	b := &builder{in: in, machine: m, given: given, rows: profile.Substitutions}
	b.detectFeatures(fromParameters)

	if m.Mode == BuildOnly {
		return b, nil
	}
	var err error
	b.selectors, err = devices.ParseSelectors(values["sycl_devices"])
	if err != nil {
		return nil, values.invalid("sycl_devices", err.Error())
	}
	return b, nil
}

// detectFeatures adds the features of one source that the machine has.
func (b *builder) detectFeatures(source featureSource) {
	m := b.machine
	for _, row := range m.Profile.featureRows {
		if row.source != source || !row.existsIn(m.Mode) {
			continue
		}
		if row.detect != nil && row.detect(b) {
			m.Features.Add(row.name)
		}
		if row.endings != nil {
			for _, ending := range row.endings(b) {
				m.Features.Add(strings.TrimSuffix(row.name, "*") + ending)
			}
		}
	}
}

// selectDevices runs the selectors against a listing. Build-only selects nothing.
func (b *builder) selectDevices(ctx context.Context, list devices.ListFunc) (*devices.Survey, error) {
	if b.machine.Mode == BuildOnly {
		listed, err := list(ctx)
		return &devices.Survey{Listed: listed}, err
	}
	return b.machine.Profile.Catalog.Select(ctx, list, b.selectors)
}

// addDevicesAndTargets takes the selected devices, and chooses the targets to build for.
func (b *builder) addDevicesAndTargets(survey *devices.Survey, compiler compilerInfo) error {
	m := b.machine
	m.Listed = survey.Listed
	m.Unmatched = survey.Unmatched
	b.detectFeatures(fromListing)
	for _, selector := range m.Unmatched {
		b.in.Log.Warnf("%s matches no device, and is left out", selector)
	}
	if m.Mode != BuildOnly && len(survey.Selections) == 0 {
		return fmt.Errorf("sycl_devices=%s selects no device; %s", m.Values["sycl_devices"], devices.Describe(m.Listed))
	}
	for _, selection := range survey.Selections {
		if err := b.addDevice(selection); err != nil {
			return err
		}
	}
	b.warnOfUnknownAOTTargets()
	m.AOTTargetIsDefault = b.chooseAOTTargets(survey.Selections, compiler)
	return b.chooseTargets(compiler)
}

func (b *builder) addDevice(selection devices.Selection) error {
	m := b.machine
	if caveat := selection.Caveat(); caveat != "" {
		if selection.Architecture() == "" && !m.Values.On("allow_unknown_arch") {
			return m.Values.invalid("allow_unknown_arch", caveat)
		}
		b.in.Log.Warnf("%s", caveat)
	}
	d, err := m.newDevice(selection)
	if err != nil {
		return err
	}
	m.Features.Add("any-device-is-"+selection.Selector.Backend, "any-device-is-"+selection.Type())
	m.Devices = append(m.Devices, d)
	return nil
}

// finish derives what depends on the complete set of global features, and returns the machine.
func (b *builder) finish(compiler compilerInfo) *Machine {
	m := b.machine
	for _, d := range m.Devices {
		d.Features = m.featuresOn(d)
	}
	if m.file != nil {
		b.mergeFeatures()
		m.substitutions = b.mergeSubstitutions(b.suiteSubstitutions(m.Features))
	} else {
		m.substitutions = slices.Concat(b.in.Base.Substitutions, b.suiteSubstitutions(m.Features))
	}
	m.record = b.newRecord(compiler.version)
	m.hasFileCheck = b.tools["FileCheck"] != ""
	m.CompilerVersion = compiler.version
	if b.in.Build != nil {
		m.CompilerVersion = b.in.Build.Toolchain.Version
	}
	if m.Values.On("print_features") {
		b.printFeatures()
	}
	return m
}

func (b *builder) printFeatures() {
	log := b.in.Log
	log.Notef("Global features: %s", strings.Join(b.machine.Features.Sorted(), " "))
	log.Notef("Per-device features:")
	for _, d := range b.machine.Devices {
		log.Notef("\t%s: %s", d.Name, strings.Join(d.Features.Sorted(), " "))
	}
}
