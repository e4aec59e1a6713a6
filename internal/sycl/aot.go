package sycl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
)

// defaultAOTTarget is the value of gpu_aot_target if it is not set and no Intel GPU is selected.
const defaultAOTTarget = "intel_gpu_dg2"

func (v Values) checkAOT(profile *Profile) error {
	catalog := profile.Catalog
	if namesDevice(v["gpu_aot_target_opts"]) && !profile.Revision.BeforeAOTTarget {
		return v.invalid("gpu_aot_target_opts", "-device does not belong here; "+
			"name the architectures in gpu_aot_target, as in gpu_aot_target=intel_gpu_pvc")
	}
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	for _, target := range v.list("gpu_aot_target", ",") {
		if full := devices.IntelGPUPrefix + strings.TrimSpace(target); isInCatalog(catalog, full) {
			return v.invalid("gpu_aot_target", target+" is ocloc's name; write "+full)
		}
		if strings.Trim(strings.TrimSpace(target), nameCharacters) != "" {
			return v.invalid("gpu_aot_target",
				"write -fsycl-targets entries separated by commas, as in intel_gpu_pvc,intel_gpu_bmg_g21")
		}
	}
	return nil
}

// namesDevice reports whether ocloc's options include -device.
func namesDevice(options string) bool {
	return slices.ContainsFunc(strings.Fields(options), func(word string) bool {
		option, _, _ := strings.Cut(strings.Trim(word, `"'`), "=")
		return option == "-device"
	})
}

// isInCatalog reports whether a name is a known Intel GPU architecture, or a group of them.
func isInCatalog(catalog *devices.Catalog, name string) bool {
	return catalog.Aliases[catalog.Canonical(name)] != nil || catalog.Groups[name] != nil
}

// givenAOTTargets returns the entries of the parameter gpu_aot_target.
func (b *builder) givenAOTTargets() []string {
	entries := strings.Fields(strings.ReplaceAll(b.machine.Values["gpu_aot_target"], ",", " "))
	return b.machine.Profile.Catalog.Distinct(entries)
}

func (b *builder) warnOfUnknownAOTTargets() {
	catalog := b.machine.Profile.Catalog
	for _, target := range b.givenAOTTargets() {
		if strings.HasPrefix(target, devices.IntelGPUPrefix) && !isInCatalog(catalog, target) {
			hint := diag.Hint(target, slices.Sorted(maps.Keys(catalog.Aliases)))
			b.in.Log.Warnf("gpu_aot_target has %s, which e2elit does not know%s", target, hint)
		}
	}
}

// chooseAOTTargets sets gpu_aot_target: to the parameter, else to the selected Intel GPUs, else to the default.
func (b *builder) chooseAOTTargets(selections []devices.Selection, compiler compilerInfo) (usedDefault bool) {
	m := b.machine
	catalog := m.Profile.Catalog
	targets := b.givenAOTTargets()
	m.Values["ocloc_devices"] = oclocDevices(catalog, targets)
	m.Values["ocloc_options"] = `"-device ` + m.Values["ocloc_devices"] + `"`
	if m.Profile.Revision.BeforeAOTTarget {
		chooseOlderAOTOptions(m.Values)
	}
	if len(targets) == 0 {
		targets = catalog.AOTTargets(selections)
	}
	usedDefault = len(targets) == 0
	switch {
	case usedDefault && compiler.acceptsDefaultAOTTarget:
		targets = []string{defaultAOTTarget}
	case usedDefault:
		targets = catalog.Groups[defaultAOTTarget]
	}
	m.AOTTargets = targets
	m.Values["gpu_aot_target"] = strings.Join(targets, ",")
	return usedDefault
}

// chooseOlderAOTOptions gives gpu_aot_target_opts its meaning from before gpu_aot_target: it holds all of ocloc's
// options, -device included. Unless it names the devices itself, a gpu_aot_target that is given narrows "-device *".
func chooseOlderAOTOptions(v Values) {
	given := v["gpu_aot_target_opts"]
	switch {
	case namesDevice(given):
		v["ocloc_devices"] = "*"
		v["ocloc_options"] = given
	case given != "" && v["ocloc_devices"] == "*":
		v["ocloc_options"] = given
	case given != "":
		v["ocloc_options"] = quoteOptions("-device " + v["ocloc_devices"] + " " + unquoteOptions(given))
	}
	v["gpu_aot_target_opts"] = v["ocloc_options"]
}

// oclocDevices returns the argument of -device that older suites pass to ocloc themselves.
func oclocDevices(catalog *devices.Catalog, targets []string) string {
	var names []string
	for _, target := range targets {
		if name, isIntel := strings.CutPrefix(catalog.Canonical(target), devices.IntelGPUPrefix); isIntel {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "*"
	}
	return strings.Join(names, ",")
}

var inDoubleQuotes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func quoteOptions(options string) string { return `"` + inDoubleQuotes.Replace(options) + `"` }

// unquoteOptions removes the quotes that older command lines put around the whole value.
func unquoteOptions(options string) string {
	options = strings.TrimSpace(options)
	for _, quote := range []string{`"`, "'"} {
		inner := strings.Trim(options, quote)
		if options == quote+inner+quote && !strings.Contains(inner, quote) {
			return inner
		}
	}
	return options
}

// backendOptions passes gpu_aot_target_opts to each Intel GPU entry, because a plain -Xs would reach every target.
func backendOptions(v Values, triples []string) string {
	options := unquoteOptions(v["gpu_aot_target_opts"])
	var text strings.Builder
	for _, triple := range triples {
		isIntelGPU := strings.HasPrefix(triple, devices.IntelGPUPrefix) || strings.HasPrefix(triple, "spir64_gen")
		if options != "" && isIntelGPU {
			text.WriteString(" -Xsycl-target-backend=" + triple + " " + quoteOptions(options))
		}
	}
	return text.String()
}

// aotOptions returns %aot_options: for a test's own ahead-of-time targets if it has any, else for gpu_aot_target.
func (m *Machine) aotOptions(targets []string) string {
	aot := slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return !strings.HasPrefix(name, "spir_") })
	if len(aot) == 0 {
		aot = []string{gpuAOTTarget}
	}
	triples := m.Triples(aot...)
	return "-fsycl-targets=" + strings.Join(triples, ",") + backendOptions(m.Values, triples)
}

// UsesAOTTarget reports whether a command builds for the architectures of gpu_aot_target.
func (m *Machine) UsesAOTTarget(command string) bool {
	oclocNames := m.Values["ocloc_devices"]
	if oclocNames != "*" && strings.Contains(command, "-device "+oclocNames) {
		return true
	}
	return strings.Contains(command, cmp.Or(m.AOTTargets...))
}
