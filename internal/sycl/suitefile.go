package sycl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/substitutions"
)

// A SuiteFile is the means to evaluate the suite's own lit.cfg.py.
type SuiteFile struct {
	Python *pyconfig.Evaluator
	Site   pyconfig.Handle // the config object that a site file has made, if any
}

// A fileEvaluator evaluates lit.cfg.py for a builder.
//
// It does so at least twice. A preview without devices runs beside sycl-ls: it gets the file's compiles done, and
// shows the environment and the targets that the choice of devices depends on. The later evaluations get those
// compiles' results from memory, and sycl-ls's from the listing.
type fileEvaluator struct {
	builder *builder
	prober  *prober
	path    string
	workDir string // config.sycl_obj_root, where the file writes the sources of its probes
}

// newFileEvaluator returns nil if the profile has to do without the file.
func (b *builder) newFileEvaluator(prober *prober) *fileEvaluator {
	m := b.machine
	path := m.Profile.Revision.ConfigFile
	if path == "" || b.in.SuiteFile == nil || m.Values["dpcpp_compiler"] == "" {
		return nil
	}
	e := &fileEvaluator{builder: b, prober: prober, path: path}
	if !m.HasCompiler() {
		e.warnOfFailure("its probes need a compiler")
		return nil
	}
	e.workDir = chooseWorkDir(b.in.Base, prober.options)
	return e
}

func (e *fileEvaluator) warnOfFailure(reason string) {
	e.builder.in.Log.Warnf("%s cannot be evaluated, so the built-in profile takes its place: %s\n"+
		"  --builtin-profile asks for that without this warning", e.path, reason)
}

// preview returns what the file defines if there is no device. It is empty if the file fails early.
func (e *fileEvaluator) preview(ctx context.Context) (pyconfig.SuiteFacts, error) {
	result, err := e.evaluateOnce(ctx, deviceView{}, false)
	if errors.Is(err, pyconfig.ErrNoPython) {
		return pyconfig.SuiteFacts{}, nil // evaluate reports it
	}
	if err != nil {
		return pyconfig.SuiteFacts{}, err
	}
	return result.Facts, nil
}

// evaluate returns nil, after a warning, if the file cannot be evaluated.
func (e *fileEvaluator) evaluate(ctx context.Context) (*fileValues, error) {
	m := e.builder.machine
	values := &fileValues{deviceFeatures: map[*Device]features.Set{}, unsafePaths: e.unsafePaths()}
	views := deviceViews(m)
	for i, view := range slices.Backward(views) { // the first view gives the global values, so Python keeps it
		result, err := e.evaluateOnce(ctx, view, i == 0)
		switch {
		case errors.Is(err, pyconfig.ErrNoPython):
			e.warnOfFailure(err.Error())
			return nil, nil
		case err != nil:
			return nil, err
		case result.Failure != nil && result.Failure.Deliberate:
			return nil, fmt.Errorf("%w\n  To run without that file's rules, give --builtin-profile", result.Failure)
		case result.Failure != nil:
			e.warnOfFailure(result.Failure.Error())
			return nil, nil
		}
		for _, d := range view.described {
			values.deviceFeatures[d] = result.Dir.DeviceFeatures[typeName(d)]
		}
		values.SuiteResult = result
	}
	e.builder.in.SuiteFile.Python.Show(ctx, values.Printed, values.Messages)
	return values, nil
}

func (e *fileEvaluator) evaluateOnce(ctx context.Context, view deviceView, keep bool) (*pyconfig.SuiteResult, error) {
	unlock, err := lockWorkDir(ctx, e.workDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return e.builder.in.SuiteFile.Python.EvaluateSuite(ctx, pyconfig.SuiteRequest{
		Path:    e.path,
		Seed:    e.seed(view),
		Setup:   e.setup(view),
		Keep:    keep,
		Timeout: e.prober.options.Timeout,
		Programs: func(ctx context.Context, call pyconfig.Call) (pyconfig.Answer, error) {
			if call.List != nil {
				return view.answer(*call.List), nil
			}
			return e.prober.compileForFile(ctx, *call.Compile, e.workDir)
		},
	})
}

// seed returns the config object as a site file would hand it to lit.cfg.py.
func (e *fileEvaluator) seed(view deviceView) pyconfig.Seed {
	b := e.builder
	m := b.machine
	dir := *b.in.Base
	setSuiteDefaults(&dir)
	dir.Environment = m.Env
	dir.Devices = view.names
	dir.DeviceFeatures = map[string]features.Set{}
	for _, d := range m.Devices {
		if slices.Contains(view.described, d) || dir.DeviceFeatures[typeName(d)] == nil {
			dir.DeviceFeatures[typeName(d)] = d.Selection.Features()
		}
	}
	attributes := m.profileAttributes()
	for _, name := range []string{"cxx_flags", "amd_arch"} { // the file derives these itself
		attributes[name] = b.given[name]
	}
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

func (e *fileEvaluator) setup(view deviceView) pyconfig.SuiteSetup {
	b := e.builder
	v := b.machine.Values
	setup := pyconfig.SuiteSetup{
		Params:          e.parsedParameters(),
		HostEnvironment: map[string]string{"PATH": b.in.Base.Environment["PATH"]}, // with the folders of --path
		FlagFeatures:    b.machine.Profile.DeviceFlags,
		Toolchain: pyconfig.Toolchain{
			Compiler:    v["dpcpp_compiler"],
			SYCLLs:      v["sycl-ls"],
			ToolDirs:    beforePATH(toolDirs(v), b.in.Path),
			UnsafePaths: e.unsafePaths(),
		},
	}
	setup.Params["sycl_devices"] = new(strings.Join(view.names, ";"))
	if cuda := b.machine.Env["CUDA_PATH"]; cuda != "" {
		setup.HostEnvironment["CUDA_PATH"] = cuda
	}
	return setup
}

// parsedParameters spells the parameters that we have parsed so that the file cannot misread them.
// It would take any text of a boolean, False too, for true.
func (e *fileEvaluator) parsedParameters() map[string]*string {
	m := e.builder.machine
	params := map[string]*string{}
	for _, name := range m.Profile.booleanParameters() {
		params[name] = nil
		if m.Values.On(name) {
			params[name] = new("True")
		}
	}
	params["print_features"] = nil // we print the merged ones
	for _, tool := range m.Profile.allTools() {
		if given := m.Values[tool]; given != "" && exists(given) {
			params[tool] = new(absolute(given))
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

// runtimePrefixes begin the names of the variables that can change what sycl-ls lists.
var runtimePrefixes = []string{
	"SYCL_", "ONEAPI_", "UR_", "ZE_", "ZES_", "NEO", "Override", "OCL_", "CL_",
	"CUDA_", "HIP_", "ROCR_", "ROCM_", "HSA_", "GPU_", "LD_", "DYLD_",
}

// listsOtherDevices reports whether sycl-ls may give different answers in two environments.
func listsOtherDevices(a, b environ.Map) bool {
	normalized := func(env environ.Map) environ.Map {
		kept := environ.Map{}
		for name, value := range env {
			if hasAnyPrefix(name, runtimePrefixes) {
				kept.Prepend(name, strings.Split(value, string(os.PathListSeparator))...) // lit.llvm cleans paths
			}
		}
		return kept
	}
	return !maps.Equal(normalized(a), normalized(b))
}
