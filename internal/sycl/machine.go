package sycl

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/substitutions"
)

// A Machine describes a toolchain and its devices. [Probe] and [Describe] return one, and nothing writes to it
// afterwards, so it is safe for concurrent use.
type Machine struct {
	Profile  *Profile
	Mode     Mode
	Values   Values
	Env      environ.Map
	Features features.Set // the global ones
	Probes   []ProbeResult
	// CompilerVersion is that of the compiler which builds the tests or, in run-only, has built them.
	CompilerVersion string

	Listed    []devices.Device // all that sycl-ls shows
	Devices   []*Device        // the selected ones; none in build-only
	Unmatched []devices.Selector
	Targets   []string // the names of this run's targets, in the profile's order
	// AOTTargets is the value of gpu_aot_target, as a list.
	AOTTargets []string
	// AOTTargetIsDefault says that neither the parameter nor a selected Intel GPU gave that value.
	AOTTargetIsDefault bool

	substitutions []substitutions.Entry // those that are the same for every test
	record        Build
	hasFileCheck  bool
	file          *fileValues    // nil unless the suite's lit.cfg.py was evaluated
	health        *healthChecker // nil on a saved machine
	open          *nameSet       // the features that a saved listing cannot decide; nil on a live machine
}

// Saved reports whether the machine comes from [Describe].
func (m *Machine) Saved() bool { return m.open != nil }

// HasCompiler reports whether a line can compile.
func (m *Machine) HasCompiler() bool { return m.Values["dpcpp_compiler"] != NoCompiler }

// Launcher returns the words of run_launcher.
func (m *Machine) Launcher() []string {
	launcher, _ := words.Split(m.Values["run_launcher"]) // a mistake in it has ended the run already
	return launcher
}

// Record describes this run for the manifest.
func (m *Machine) Record() *Build {
	record := m.record
	return &record
}

// toolsOnPath are LLVM's tools that tests call by their bare names. oneAPI lacks them, as it does FileCheck.
var toolsOnPath = []string{"count", "split-file"}

// MissingTestTools returns advice on each of the tools that most suites use, and that the tests would not find.
func (m *Machine) MissingTestTools() (advice []string) {
	if !m.hasFileCheck {
		advice = append(advice, m.MissingTool("FileCheck"))
	}
	for _, name := range toolsOnPath {
		if _, found := proc.LookPath(name, m.Env["PATH"], "."); !found {
			advice = append(advice, m.MissingTool(name))
		}
	}
	return advice
}

// MissingTool says how to get one of the profile's tools. It returns "" for other programs.
func (m *Machine) MissingTool(name string) string {
	const llvmTools = "it is in Debian's llvm-N-tools and conda-forge's llvmdev"
	if slices.Contains(toolsOnPath, name) {
		inToolchain := strings.Join(toolDirs(m.Values), string(filepath.ListSeparator))
		if path, found := proc.LookPath(name, inToolchain, "."); found {
			return fmt.Sprintf("%s is not on the tests' PATH; give --path %s", name, filepath.Dir(path))
		}
		return fmt.Sprintf("%s is not on the tests' PATH; %s. Give its folder with --path", name, llvmTools)
	}
	if !slices.Contains(m.Profile.allTools(), name) {
		return ""
	}
	source := "it comes with a full intel/llvm toolchain"
	if name == "FileCheck" {
		source = llvmTools
	}
	return fmt.Sprintf("%s is neither in %s nor on PATH; %s. Give its folder with --path, or --param %s=PATH",
		name, m.Values["dpcpp_bin_dir"], source, name)
}
