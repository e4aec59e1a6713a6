package sycl

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/textmatch"
)

// MultiGPUFeature is present if one backend has several GPUs.
const MultiGPUFeature = "two-or-more-gpu-devices"

// A featureRow holds all that e2elit knows of one global feature.
type featureRow struct {
	name   string // a final * stands for any ending
	traits traits
	open   openWhen // when a saved listing cannot decide the feature

	// source says at which step detect or endings is called. A row without one is either
	// added by code that a comment in the table names, or left to the suite.
	source  featureSource
	detect  func(*builder) bool
	endings func(*builder) []string // for a name with a *: the endings that the machine has

	target     string // if set, the feature is looked for only in a run that builds for this target
	disabledBy string // a parameter that switches off the feature's probe, whatever its value
}

type traits uint8

const (
	// atBuild: build-only can decide the feature. Any other may depend on a device, and is unknown there.
	atBuild traits = 1 << iota
	// atRun: the feature describes the machine that runs the tests, so build-only does not look for it.
	atRun
	// inToolchain: a machine without a compiler takes the feature from the manifest.
	inToolchain
	// perStage: build-only and run-only differ in the feature by design, so a difference draws no warning.
	perStage
)

type openWhen uint8

const (
	neverOpen          openWhen = iota
	alwaysOpen                  // unless the parameters show that the feature is present
	openWithoutSystem           // if the operating system is not known
	openWithoutListing          // if there is no listing at all, as in lint
)

type featureSource uint8

const (
	fromParameters   featureSource = iota + 1
	fromInstallation               // the host's files; skipped on a saved machine
	fromListing                    // all devices of sycl-ls, selected or not
	fromTargets
)

// builtinFeatures is the table of global features. [Profile.addFeatureRows] adds
// a row for each flag, feature tool, probe and target of profile.toml and e2elit.toml.
var builtinFeatures = []featureRow{
	{name: "true", traits: atBuild, source: fromParameters, detect: always},
	{name: "host=None", traits: atBuild, source: fromParameters, detect: always},
	{name: "target=None", traits: atBuild, source: fromParameters, detect: always},
	{name: "build-mode", traits: atBuild | perStage, source: fromParameters, detect: modeIsNot(RunOnly)},
	{name: "run-mode", traits: atBuild | perStage, source: fromParameters, detect: modeIsNot(BuildOnly)},
	{name: "preview-mode", traits: atBuild, source: fromParameters, detect: isOn("test-preview-mode")},
	{name: "new-offload-model", traits: atBuild, source: fromParameters, detect: isOn("enable_new_offload_model")},
	{name: "O0", traits: atBuild, source: fromParameters, detect: disablesOptimization},

	// CMake looks for these on each machine, so a parameter shows only their presence.
	{name: "opencl_icd", traits: atBuild | inToolchain, open: alwaysOpen, source: fromParameters, detect: hasOpenCL},
	{name: "vulkan", traits: atBuild | inToolchain, open: alwaysOpen, source: fromParameters, detect: hasVulkan},

	{name: "xptifw", traits: atBuild | inToolchain, open: alwaysOpen, source: fromInstallation, detect: hasXPTI},
	{name: "cm-compiler", traits: atBuild | inToolchain, open: alwaysOpen, source: fromInstallation, detect: hasCM},
	{
		name: "device-config-file", traits: atBuild | inToolchain, open: alwaysOpen,
		source: fromInstallation, detect: hasDeviceConfigFile,
	},
	{
		name: "level-zero-headers-ge-*", traits: atBuild | inToolchain, open: alwaysOpen,
		source: fromInstallation, endings: levelZeroVersions,
	},
	{name: "sycl-jit", traits: atRun, open: alwaysOpen, source: fromInstallation, detect: hasJITLibrary},
	{name: "hugepages", traits: atRun, open: alwaysOpen, source: fromInstallation, detect: hasFreeHugePages},

	{name: "opencl-cpu-rt", traits: atBuild, open: openWithoutListing, source: fromListing, detect: listsOpenCLCPU},
	{name: MultiGPUFeature, traits: atRun, source: fromListing, detect: listsSeveralGPUs},

	{name: "jit", traits: atBuild | perStage, source: fromTargets, detect: buildsFor("spir")},

	// Probe and Describe add the features of the operating system and the user.
	{name: "linux", traits: atBuild, open: openWithoutSystem},
	{name: "windows", traits: atBuild, open: openWithoutSystem},
	{name: "system-linux", traits: atBuild, open: openWithoutSystem},
	{name: "system-windows", traits: atBuild, open: openWithoutSystem},
	{name: "symlinks", traits: atBuild, open: openWithoutSystem},
	{name: "non-root-user", traits: atBuild, open: alwaysOpen},
	// addCUDA adds these.
	{name: cudaVersionPrefix + "*", traits: atRun, open: alwaysOpen, target: "nvidia"},
	// TargetFeatures adds this one.
	{name: "spir-family", traits: atBuild},
	// The row of its probe gives this one the rest of its properties.
	{name: "preview-breaking-changes-supported", disabledBy: "test-preview-mode"},

	// Only older versions of lit.llvm add this one, and the two stages may have different ones.
	{name: "shell", traits: atBuild | perStage},

	// Upstream's tests use these names, which e2elit never adds.
	{name: "false", traits: atBuild},
	{name: "pdtracker", traits: atBuild},
	{name: "llvm-link", traits: atBuild},
	{name: "cuda_options", traits: atBuild},
	{name: "hip_options", traits: atBuild},
}

// addFeatureRows makes the profile's table of features. A name may have several rows, whose properties add up.
func (p *Profile) addFeatureRows(extraBuildFeatures []string) {
	rows := slices.Clone(builtinFeatures)
	for _, name := range extraBuildFeatures {
		rows = append(rows, featureRow{name: name, traits: atBuild})
	}
	for _, flag := range p.Flags {
		rows = append(rows, featureRow{name: flag, traits: atBuild, source: fromParameters, detect: isOn(flag)})
	}
	for _, flag := range p.DeviceFlags {
		rows = append(rows, featureRow{name: flag, source: fromParameters, detect: isOn(flag)})
	}
	for _, tool := range p.FeatureTools {
		rows = append(rows, featureRow{
			name: tool, traits: atBuild | inToolchain, open: alwaysOpen,
			source: fromInstallation, detect: hasTool(tool),
		})
	}
	for _, probe := range p.Probes {
		rows = append(rows, featureRow{name: probe.Feature, traits: atBuild | inToolchain, open: alwaysOpen})
	}
	for _, target := range p.Targets {
		rows = append(rows, featureRow{name: "target-" + target.Name, traits: atBuild})
		rows = append(rows, featureRow{
			name: "any-target-is-" + target.Name, traits: atBuild | perStage,
			source: fromTargets, detect: buildsFor(target.Name),
		})
	}
	p.featureRows = rows
	p.BuildFeatures = p.featuresWith(atBuild)
	p.RunFeatures = p.featuresWith(atRun)
	p.buildFeatures = newNameSet(p.BuildFeatures)
}

func (p *Profile) featuresWith(wanted traits) (names []string) {
	for _, row := range p.featureRows {
		if row.traits&wanted != 0 {
			names = append(names, row.name)
		}
	}
	return names
}

// IsBuildFeature reports whether a name, as an expression spells it, can be decided without a device.
// Upstream counts the CUDA versions among those, but its build-only never has one, so a suite's list cannot add them.
func (p *Profile) IsBuildFeature(name string) bool {
	return p.buildFeatures.has(name) && !strings.HasPrefix(name, cudaVersionPrefix)
}

// IsRunFeature reports whether a global feature describes the machine that runs the tests, so that build-only lacks it.
func (p *Profile) IsRunFeature(name string) bool {
	return slices.ContainsFunc(p.featureRows, func(row featureRow) bool {
		isAddedByFile := row.source == fromInstallation && slices.Contains(p.Revision.Features, name) // in any mode
		return row.traits&atRun != 0 && !isAddedByFile && newNameSet([]string{row.name}).has(name)
	})
}

// isDisabled reports whether a parameter switches off the probe for a feature.
func (p *Profile) isDisabled(name string, values Values) bool {
	return slices.ContainsFunc(p.featureRows, func(row featureRow) bool {
		return row.name == name && row.disabledBy != "" && values[row.disabledBy] != ""
	})
}

func (r featureRow) existsIn(mode Mode) bool { return mode != BuildOnly || r.traits&atRun == 0 }

func (r featureRow) existsFor(targets []string) bool {
	return r.target == "" || slices.Contains(targets, r.target)
}

// A nameSet holds feature names, and prefixes that take any ending.
type nameSet struct {
	names    features.Set
	prefixes []string
}

// newNameSet reads a final * as any ending.
func newNameSet(patterns []string) *nameSet {
	s := &nameSet{names: features.NewSet()}
	for _, pattern := range patterns {
		if prefix, isPrefix := strings.CutSuffix(pattern, "*"); isPrefix {
			s.prefixes = append(s.prefixes, prefix)
		} else {
			s.names.Add(pattern)
		}
	}
	return s
}

func (s *nameSet) has(name string) bool {
	return s.names.Has(name) || textmatch.HasAnyPrefix(name, s.prefixes...)
}
