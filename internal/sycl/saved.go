package sycl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/substitutions"
)

// placeholderRoot stands for a toolchain that no parameter names.
const placeholderRoot = "/path/to/toolchain"

// Describe returns the machine that printed a saved `sycl-ls --verbose` listing. It runs no compiler
// and touches no device, so the features that only they can show are [Machine.Unknown].
// A nil listing gives a machine without devices, on which every substitution is defined.
func Describe(in Inputs, listing []devices.Device) (*Machine, error) {
	b, err := newBuilder(in)
	if err != nil {
		return nil, err
	}
	d := &describer{builder: b, listing: listing}
	if err := d.addSystem(); err != nil {
		return nil, err
	}
	d.assumeToolchain()
	compiler := assumedCompiler(b.machine.Profile)
	if err := d.addDevicesAndTargets(compiler); err != nil {
		return nil, err
	}
	d.addConfigSubstitutions()
	b.machine.open = d.openFeatures()
	return b.finish(compiler), nil
}

// A describer gives the builder what a saved listing shows, and assumptions for the rest.
type describer struct {
	builder *builder
	listing []devices.Device // nil for a machine without devices
	system  string           // "" if the operating system is not known
}

// addSystem adds the features of the operating system, if a parameter or the listing shows it.
func (d *describer) addSystem() error {
	m := d.builder.machine
	given := m.Values[SystemParameter]
	if given != "" && !slices.Contains(Systems, given) {
		return m.Values.invalid(SystemParameter, "write "+strings.Join(Systems, " or "))
	}
	d.system = cmp.Or(given, inferSystem(d.listing))
	if d.system != "" {
		m.Features.Add(d.system, "system-"+d.system)
	}
	if d.system == "linux" {
		m.Features.Add("symlinks")
	}
	return nil
}

// assumeToolchain gives the toolchain's paths and programs the values that the parameters suggest.
func (d *describer) assumeToolchain() {
	b := d.builder
	v := b.machine.Values
	root := placeholderRoot
	if hasFolder(v["dpcpp_compiler"]) {
		v["dpcpp_compiler"] = absolute(v["dpcpp_compiler"])
		root = filepath.Dir(filepath.Dir(v["dpcpp_compiler"]))
	}
	v.setDefault("dpcpp_compiler", "clang++")
	v.deriveFrom(root)
	b.machine.Env = newEnvironment(b.in, v, false)
	b.tools = map[string]string{}
	for _, name := range b.machine.Profile.allTools() {
		b.tools[name] = cmp.Or(v[name], name)
	}
	b.rows = withEveryKeyDefined(b.rows)
}

// withEveryKeyDefined returns a copy in which the last row of each key, its usual spelling, has no condition.
// A saved machine may have the SDK that such a condition asks for. A condition on a parameter stays.
func withEveryKeyDefined(rows []SubstitutionRow) []SubstitutionRow {
	rows = slices.Clone(rows)
	seen := map[string]bool{}
	for i, row := range slices.Backward(rows) {
		if !seen[row.Key] && row.When != compatibilityTesting {
			rows[i].When = ""
		}
		seen[row.Key] = true
	}
	return rows
}

// assumedCompiler describes a compiler that accepts every architecture and builds for every target.
func assumedCompiler(profile *Profile) compilerInfo {
	compiler := compilerInfo{acceptsDefaultAOTTarget: true}
	for _, target := range profile.Targets {
		if target.Printed != "" {
			compiler.printedTargets = append(compiler.printedTargets, target.Name)
		}
	}
	return compiler
}

func (d *describer) addDevicesAndTargets(compiler compilerInfo) error {
	b := d.builder
	if d.listing == nil {
		b.chooseAOTTargets(nil, compiler)
		return b.chooseTargets(compiler)
	}
	list := func(context.Context, ...string) ([]devices.Device, error) { return d.listing, nil }
	survey, err := b.selectDevices(context.Background(), list)
	if err != nil {
		return err
	}
	return b.addDevicesAndTargets(survey, compiler)
}

// openFeatures returns the features that the live machine may have, but that its listing does not show.
func (d *describer) openFeatures() *nameSet {
	m := d.builder.machine
	isOpen := map[openWhen]bool{
		alwaysOpen:         true,
		openWithoutSystem:  d.system == "",
		openWithoutListing: d.listing == nil,
	}
	var names []string
	for _, row := range m.Profile.featureRows {
		isLookedFor := row.existsIn(m.Mode) && row.existsFor(m.Targets) && !m.Profile.isDisabled(row.name, m.Values)
		if isOpen[row.open] && isLookedFor && !m.Features.Has(row.name) {
			names = append(names, row.name)
		}
	}
	return newNameSet(append(names, m.Profile.featuresLeftToConfig()...))
}

// addConfigSubstitutions gives a placeholder to each key that only the suite's Python files define.
func (d *describer) addConfigSubstitutions() {
	b := d.builder
	m := b.machine
	defined := features.NewSet(RunMarker)
	for _, row := range b.rows {
		if row.When == "" {
			defined.Add(row.Key)
		}
	}
	perTest := m.TestSubstitutions(m.Profile.targetNames(), nil, nil)
	for _, entry := range slices.Concat(perTest, substitutions.Builtins(substitutions.Paths{})) {
		key, _ := pyregex.Literal(entry.Key)
		defined.Add(key)
	}
	// In reverse order, a key comes before a shorter one that it begins with.
	for _, key := range slices.Backward(m.Profile.Revision.Substitutions) {
		if !defined.Has(key) {
			b.rows = append(b.rows, SubstitutionRow{Key: key, Value: "value-of-" + strings.Trim(key, "%{}<>")})
		}
	}
}

// SystemParameter states the operating system of a saved machine, which a listing does not name.
const SystemParameter = "host_system"

// Systems are the values of SystemParameter.
var Systems = []string{"linux", "windows"}

// linuxDriver is how the releases of Intel's OpenCL GPU driver for Linux are numbered: year, week and build.
var linuxDriver = regexp.MustCompile(`^\d{2}\.\d{2}\.\d{5,6}(\.\d+)?$`)

// inferSystem returns the operating system that a listing's driver versions imply, or "".
func inferSystem(listing []devices.Device) string {
	for _, d := range listing {
		isIntelGPU := d.Type == "gpu" && strings.Contains(d.Vendor, "Intel")
		if isIntelGPU && d.Backend == "opencl" && linuxDriver.MatchString(d.Driver) {
			return "linux"
		}
	}
	return ""
}

// ReadListing parses a file that holds the output of `sycl-ls --verbose`.
func ReadListing(path string) ([]devices.Device, error) {
	text, err := os.ReadFile(path) // Parse decodes it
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
