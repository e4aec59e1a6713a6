package sycl

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/substitutions"
)

// compatibilityTesting is a parameter that the rows' conditions can use like a feature.
const compatibilityTesting = "compatibility_testing"

// suiteSubstitutions returns the entries that local configurations see and extend.
func (b *builder) suiteSubstitutions(available features.Set) (entries []substitutions.Entry) {
	if b.machine.Values.On(compatibilityTesting) {
		available = available.With(compatibilityTesting)
	}
	data := templateData(b.machine.Values, b.machine.Features.Has("windows"))
	defined := map[string]bool{}
	for _, row := range b.rows {
		switch {
		case row.Tools:
			entries = append(entries, b.toolSubstitutions()...)
		case !defined[row.Key] && row.applies(available):
			defined[row.Key] = true
			entries = append(entries, substitutions.Entry{Key: row.Key, Value: row.render(data)})
		}
	}
	return entries
}

// applies evaluates the row's condition. The rows are embedded in the program, so a faulty one panics.
func (r SubstitutionRow) applies(available features.Set) bool {
	if r.When == "" {
		return true
	}
	condition, err := features.Parse(r.When)
	if err != nil {
		panic(err)
	}
	holds, _ := condition.Eval(available) // only a {{regex}} can fail
	return holds
}

func (r SubstitutionRow) render(data map[string]string) string {
	var value strings.Builder
	parsed := template.Must(template.New(r.Key).Option("missingkey=zero").Parse(r.Value))
	if err := parsed.Execute(&value, data); err != nil {
		panic(err)
	}
	return value.String()
}

// pathSuffixes end the names of the values that are paths.
var pathSuffixes = []string{"_dir", "_include", "_root", "_compiler", "vulkan_lib"}

func isPathValue(name string) bool {
	return slices.ContainsFunc(pathSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// templateData returns the values and some derived ones, with each path quoted as one word.
func templateData(v Values, windows bool) map[string]string {
	data := map[string]string{"xptifw_name": "xptifw", "vulkan_lib_dir": filepath.Dir(v["vulkan_lib"])}
	if _, given := v["verbose-print"]; given {
		data["verbose_print"] = "yes"
	}
	if strings.Contains(v["cxx_flags"], "/MDd") {
		data["xptifw_name"] = "xptifwd"
	}
	if windows {
		data["windows"] = "yes"
		if libs := v["cuda_libs_dir"]; libs != "" {
			data["windows_cuda_root"] = filepath.Dir(filepath.Dir(libs))
		}
		if libs := v["hip_libs_dir"]; libs != "" {
			data["windows_rocm_root"] = filepath.Dir(libs)
		}
	}
	maps.Copy(data, v)
	for name, value := range data {
		if isPathValue(name) {
			data[name] = substitutions.Word(value)
		}
	}
	return data
}

func (b *builder) toolSubstitutions() (entries []substitutions.Entry) {
	for _, name := range b.machine.Profile.allTools() {
		if command := b.tools[name]; command != "" {
			entries = append(entries, substitutions.Tool(name, command))
		}
	}
	if command := b.tools["not"]; command != "" { // elsewhere, `not` is the shell's
		entries = append(entries, substitutions.Entry{Key: `\| \bnot\b`, Value: "| " + command})
	}
	return entries
}

// TestSubstitutions returns the entries that depend on a test's targets and devices. They go after lit's own.
func (m *Machine) TestSubstitutions(targets []string, list []*Device, available features.Set) []substitutions.Entry {
	triples := m.Triples(targets...)
	entries := []substitutions.Entry{{Key: "%{sycl_triple}", Value: strings.Join(triples, ",")}}
	targetOptions := "-fsycl-targets=%{sycl_triple}" + backendOptions(m.Values, triples)
	if slices.Contains(targets, "amd") {
		architecture := " -Xsycl-target-backend=amdgcn-amd-amdhsa --offload-arch=" + m.Values["amd_arch"]
		targetOptions += architecture
		entries = append(entries,
			substitutions.Entry{Key: "%{hip_arch_opts}", Value: architecture},
			substitutions.Entry{Key: "%{amd_arch}", Value: m.Values["amd_arch"]})
	}
	if slices.Contains(targets, "spir") && available.Has("spirv-backend") {
		targetOptions += " -fsycl-use-spirv-backend-for-spirv-gen -Wno-unused-command-line-argument"
	}
	leakCheck := "env UR_L0_LEAKS_DEBUG=1"
	if m.Features.Has("windows") {
		leakCheck += " SYCL_ENABLE_DEFAULT_CONTEXTS=0"
	}
	return append(entries,
		substitutions.Entry{Key: "%{sycl_target_opts}", Value: targetOptions},
		substitutions.Entry{Key: "%{build}", Value: "%clangxx -fsycl %{sycl_target_opts} %verbose_print %s"},
		substitutions.Entry{Key: "%{l0_leak_check}", Value: leakCheck},
		substitutions.Entry{Key: UnfilteredMarker, Value: unfilteredPrefix(m.Values, list)},
		substitutions.Entry{Key: "%aot_options", Value: m.aotOptions(targets)})
}
