package sycl

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/substitutions"
)

// This file prepares what lit.cfg.py sees when it starts.

// seed returns the config object as a site file would hand it to lit.cfg.py.
func (e *fileEvaluator) seed(view deviceView) pyconfig.Seed {
	b := e.builder
	m := b.machine
	dir := *b.in.Base
	setSuiteDefaults(&dir)
	dir.Environment = m.Env
	dir.Devices = view.names
	dir.DeviceFeatures = map[string]features.Set{}
	for _, d := range view.selected {
		if slices.Contains(view.described, d) || dir.DeviceFeatures[typeName(d)] == nil {
			dir.DeviceFeatures[typeName(d)] = d.Selection.Features()
		}
	}
	attributes := m.profileAttributes()
	for _, name := range []string{"cxx_flags", "amd_arch"} { // the file derives these itself
		attributes[name] = b.given[name]
	}
	for _, name := range e.defaultedValues() {
		attributes[name] = pyconfig.FalseText(m.Values[name])
	}
	if m.Mode == BuildOnly && len(m.Targets) == 0 { // the preview, which shows what "all" stands for
		var names []string
		for _, name := range m.Values.list("sycl_build_targets", ";") {
			names = append(names, "target-"+strings.TrimPrefix(name, "target-"))
		}
		attributes["sycl_build_targets"] = pyconfig.Set(names)
	}
	attributes["extra_environment"] = strings.Join(m.Values.list("extra_environment", ","), ",")
	attributes["sycl_obj_root"] = e.workDir
	attributes["allow_unknown_arch"] = "True" // we have checked the architectures
	// An empty folder would put "." on PATH.
	attributes["lit_tools_dir"] = cmp.Or(m.Values["lit_tools_dir"], m.Values["sycl_tools_dir"])
	for _, d := range m.Devices {
		if d.Selector.Backend == "offload" {
			attributes["offload_build_target"] = "target-" + d.Target
		}
	}
	return pyconfig.Seed{
		Dir: &dir, Attributes: attributes, Params: b.in.File.DefaultParams(), Base: b.in.SuiteFile.Site,
	}
}

// defaultedValues returns those that nobody has given, and for which the file may have another default than ours.
func (e *fileEvaluator) defaultedValues() []string {
	given := e.builder.given
	names := []string{"level_zero_include", "cuda_include", "hip_include", "gpu_aot_target"}
	if given["gpu_aot_target"] == "" { // which would narrow these options
		names = append(names, "gpu_aot_target_opts")
	}
	return slices.DeleteFunc(names, func(name string) bool { return given[name] != "" })
}

func (e *fileEvaluator) setup(view deviceView) pyconfig.SuiteSetup {
	b := e.builder
	v := b.machine.Values
	setup := pyconfig.SuiteSetup{
		Params:          e.parsedParameters(),
		HostEnvironment: map[string]string{"PATH": b.in.Base.Environment["PATH"]}, // with the folders of --path
		FlagFeatures:    b.machine.Profile.DeviceFlags,
		KeepTimeout:     b.in.File.Timeout != nil, // e2elit.toml wins over a root file
		Toolchain: pyconfig.Toolchain{
			Compiler:    v["dpcpp_compiler"],
			SYCLLs:      v["sycl-ls"],
			ToolDirs:    beforePATH(toolDirs(v), b.in.Path),
			UnsafePaths: e.unsafePaths(),
		},
	}
	setup.Params["sycl_devices"] = strings.Join(view.names, ";")
	if cuda := b.machine.Env["CUDA_PATH"]; cuda != "" {
		setup.HostEnvironment["CUDA_PATH"] = cuda
	}
	return setup
}

// parsedParameters spells the parameters that we have parsed so that the file cannot misread them.
// It would take any text of a boolean, False too, for true.
func (e *fileEvaluator) parsedParameters() map[string]any {
	m := e.builder.machine
	params := map[string]any{}
	for _, name := range m.Profile.booleanParameters() {
		if _, isGiven := e.builder.given[name]; isGiven && m.Values.On(name) {
			params[name] = "True"
		} else if isGiven {
			params[name] = pyconfig.FalseText("False")
		}
	}
	params["print_features"] = nil // we print the merged ones
	for _, tool := range m.Profile.allTools() {
		if given := m.Values[tool]; given != "" && exists(given) {
			params[tool] = absolute(given)
		}
	}
	return params
}

// unsafePaths returns the known paths that need quotes in a command, the longest first.
func (e *fileEvaluator) unsafePaths() []string {
	b := e.builder
	v := b.machine.Values
	paths := append(beforePATH(b.in.Path), e.workDir)
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if isPathValue(name) {
			paths = append(paths, v[name])
		} else if _, isTool := b.tools[name]; isTool && exists(v[name]) {
			paths = append(paths, absolute(v[name]))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return !filepath.IsAbs(path) || substitutions.Word(path) == path && !strings.ContainsAny(path, "()$`~")
	})
	slices.SortStableFunc(paths, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(paths)
}
