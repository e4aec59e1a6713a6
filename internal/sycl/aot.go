package sycl

import (
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
)

// defaultAOTTarget is built for when no Intel GPU says otherwise.
const defaultAOTTarget = "intel_gpu_dg2"

func (v Values) checkAOT(catalog *devices.Catalog) error {
	for word := range strings.FieldsSeq(v["gpu_aot_target_opts"]) {
		if option, _, _ := strings.Cut(strings.Trim(word, `"'`), "="); option == "-device" {
			return v.invalid("gpu_aot_target_opts", "-device does not belong here; name the architectures in gpu_aot_target, as in gpu_aot_target=intel_gpu_pvc")
		}
	}
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	for _, target := range v.list("gpu_aot_target", ",") {
		if full := devices.IntelGPUPrefix + strings.TrimSpace(target); catalog.Aliases[catalog.Canonical(full)] != nil || catalog.Groups[full] != nil {
			return v.invalid("gpu_aot_target", target+" is ocloc's name; write "+full)
		}
		if strings.Trim(strings.TrimSpace(target), nameCharacters) != "" {
			return v.invalid("gpu_aot_target", "write -fsycl-targets entries separated by commas, as in intel_gpu_pvc,intel_gpu_bmg_g21")
		}
	}
	return nil
}

// settleAOTTargets decides gpu_aot_target. takesFamily says whether the compiler accepts defaultAOTTarget.
func (m *Machine) settleAOTTargets(selections []devices.Selection, takesFamily bool) {
	catalog := m.Profile.Catalog
	given := catalog.Distinct(strings.Fields(strings.ReplaceAll(m.Values["gpu_aot_target"], ",", " ")))
	for _, target := range given {
		if strings.HasPrefix(target, devices.IntelGPUPrefix) && catalog.Aliases[catalog.Canonical(target)] == nil && catalog.Groups[target] == nil {
			m.log.Warnf("gpu_aot_target has %s, which e2elit does not know%s", target, diag.Hint(target, slices.Sorted(maps.Keys(catalog.Aliases))))
		}
	}
	m.Values["ocloc_devices"] = oclocDevices(catalog, given)
	if m.AOTTargets = given; len(given) == 0 {
		m.AOTTargets = catalog.AOTTargets(selections)
	}
	if len(m.AOTTargets) == 0 {
		m.AOTTargets = []string{defaultAOTTarget}
		spelling := ""
		if !takesFamily {
			m.AOTTargets = catalog.Groups[defaultAOTTarget]
			spelling = ", which this compiler spells " + strings.Join(m.AOTTargets, ",")
		}
		m.log.Notef("gpu_aot_target is not set and no Intel GPU is selected, so it is %s%s", defaultAOTTarget, spelling)
	}
	m.Values["gpu_aot_target"] = strings.Join(m.AOTTargets, ",")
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

// backendOptions aims gpu_aot_target_opts at each Intel GPU entry, because a plain -Xs would reach every target.
func (m *Machine) backendOptions(triples []string) string {
	options := strings.TrimSpace(m.Values["gpu_aot_target_opts"])
	if len(options) > 1 && options[0] == '"' && strings.IndexByte(options[1:], '"') == len(options)-2 {
		options = options[1 : len(options)-1] // older command lines bring their own quotes
	}
	var text strings.Builder
	for _, triple := range triples {
		if options != "" && (strings.HasPrefix(triple, devices.IntelGPUPrefix) || strings.HasPrefix(triple, "spir64_gen")) {
			text.WriteString(" -Xsycl-target-backend=" + triple + ` "` + inDoubleQuotes.Replace(options) + `"`)
		}
	}
	return text.String()
}

// aotOptions returns %aot_options: for a test's own ahead-of-time targets if it has any, else for gpu_aot_target.
func (m *Machine) aotOptions(targets []string) string {
	ahead := slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return !strings.HasPrefix(name, "spir_") })
	if len(ahead) == 0 {
		ahead = []string{gpuAOTTarget}
	}
	triples := m.Triples(ahead...)
	return "-fsycl-targets=" + strings.Join(triples, ",") + m.backendOptions(triples)
}
