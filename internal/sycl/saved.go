package sycl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
)

// placeholderRoot stands for a toolchain that no parameter names.
const placeholderRoot = "/path/to/toolchain"

// Describe returns the machine that printed a saved `sycl-ls --verbose` listing. It touches no compiler
// and no device, so what only they can tell is [Machine.Unknown].
// A nil listing gives a machine without devices, on which every substitution is defined.
func Describe(in Inputs, listing []devices.Device) (*Machine, error) {
	m, err := newMachine(in)
	if err != nil {
		return nil, err
	}
	if system := m.Values[SystemParameter]; system != "" && !slices.Contains(Systems, system) {
		return nil, m.Values.invalid(SystemParameter, "write "+strings.Join(Systems, " or "))
	}
	m.assumeToolchain(in)
	m.untold = m.untoldFeatures(listing)
	// Some compiler takes every name and builds for every target.
	asked := answers{familyQuestion.Feature: {Passed: true}, targetsQuestion.Feature: {Output: m.Profile.printedTargets()}}
	if listing == nil {
		m.settleAOTTargetsQuietly()
		err = m.settleTargets(asked)
	} else {
		err = m.adoptListing(listing, asked)
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(m.Targets, "nvidia") {
		m.untold.prefixes = append(m.untold.prefixes, "cuda-ge-")
	}
	m.finish()
	return m, nil
}

// Saved reports whether the machine comes from [Describe].
func (m *Machine) Saved() bool { return m.untold != nil }

// assumeToolchain gives the toolchain's paths and programs the values that the parameters suggest.
func (m *Machine) assumeToolchain(in Inputs) {
	v, root := m.Values, placeholderRoot
	if compiler := v["dpcpp_compiler"]; filepath.Base(compiler) != compiler && compiler != "" {
		v["dpcpp_compiler"] = absolute(compiler)
		root = filepath.Dir(filepath.Dir(v["dpcpp_compiler"]))
	}
	v.setDefault("dpcpp_compiler", "clang++")
	v.deriveFrom(root)
	m.Env = newEnvironment(in, v, false)
	m.tools = map[string]string{}
	for _, name := range slices.Concat(m.Profile.Tools, m.Profile.FeatureTools) {
		m.tools[name] = cmp.Or(v[name], name)
	}
	// The last row of a key is its usual spelling. It applies whether or not the toolchain has what it names.
	last := map[string]*SubstitutionRow{}
	for i := range m.Profile.Substitutions {
		last[m.Profile.Substitutions[i].Key] = &m.Profile.Substitutions[i]
	}
	for _, row := range last {
		if row.When != "compatibility_testing" {
			row.When = ""
		}
	}
}

func (p *Profile) printedTargets() string {
	var printed strings.Builder
	for _, target := range p.Targets {
		printed.WriteString(target.Printed + "\n")
	}
	return printed.String()
}

// settleAOTTargetsQuietly leaves out the note that no Intel GPU is selected.
func (m *Machine) settleAOTTargetsQuietly() {
	log := m.log
	m.log = diag.Discard()
	m.settleAOTTargets(nil, true)
	m.log = log
}

func (m *Machine) adoptListing(listing []devices.Device, asked answers) error {
	survey := &devices.Survey{Listed: listing}
	if m.Mode != BuildOnly {
		var err error
		list := func(context.Context, ...string) ([]devices.Device, error) { return listing, nil }
		if survey, err = m.Profile.Catalog.Select(context.Background(), list, m.selectors); err != nil {
			return err
		}
	}
	return m.adopt(survey, asked)
}

// ReadListing parses a file that holds the output of `sycl-ls --verbose`.
func ReadListing(path string) ([]devices.Device, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	listing, err := devices.Parse(string(text))
	if err == nil && len(listing) == 0 {
		err = errors.New("it lists no device")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save a listing with `sycl-ls --verbose > FILE`", path, err)
	}
	return listing, nil
}
