package sycl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// fileValues are what the suite's lit.cfg.py has defined. They win, and the profile supplies the rest.
type fileValues struct {
	*pyconfig.SuiteResult
	deviceFeatures map[*Device]features.Set // nil for a device that the file does not describe
	unsafePaths    []string
	profileEnv     environ.Map // what the file started from
	merger         featureMerger
}

// devices returns config.sycl_devices as the file left it, in the names that local configurations see.
func (f *fileValues) devices(selected []*Device) (names []string) {
	for _, d := range selected {
		if slices.Contains(f.Dir.Devices, typeName(d)) || isHiddenFromFile(d) {
			names = append(names, d.NumberedName())
		}
	}
	for _, name := range f.Dir.Devices {
		if !slices.ContainsFunc(selected, func(d *Device) bool { return typeName(d) == name }) {
			names = append(names, name)
		}
	}
	return names
}

// takeTargetTables makes the file's targets and triples the profile's. With gpu_aot_target, spir_gen stays ours.
func (p *Profile) takeTargetTables(facts pyconfig.SuiteFacts) {
	for _, key := range slices.Sorted(maps.Keys(facts.TargetToTriple)) {
		name := strings.TrimPrefix(key, "target-")
		if !slices.Contains(p.targetNames(), name) {
			p.Targets = append(p.Targets, Target{Name: name})
		}
		p.Targets[slices.Index(p.targetNames(), name)].Triple = facts.TargetToTriple[key]
	}
	for backend, key := range facts.BackendToTarget {
		at := slices.Index(p.targetNames(), strings.TrimPrefix(key, "target-"))
		if at < 0 || backend == "offload" { // whose target depends on the device
			continue
		}
		isMoved := func(name string) bool { return name == backend }
		for i := range p.Targets {
			p.Targets[i].Backends = slices.DeleteFunc(p.Targets[i].Backends, isMoved)
		}
		p.Targets[at].Backends = append(p.Targets[at].Backends, backend)
	}
}

// valuesReadByFormat are the attributes of config that upstream's format.py puts into commands.
var valuesReadByFormat = []string{"run_launcher", "amd_arch", "ur_l0_debug", "ur_l0_leaks_debug"}

// buildTargetsOf returns the names in config.sycl_build_targets.
func buildTargetsOf(result *pyconfig.SuiteResult) []string {
	return strings.Split(strings.ReplaceAll(result.Values["sycl_build_targets"], "target-", ""), ";")
}

// takeFileValues applies all that does not depend on the complete set of features.
func (b *builder) takeFileValues(file *fileValues) {
	m := b.machine
	m.file = file
	file.profileEnv = m.Env
	file.merger = b.newFeatureMerger()
	m.Profile.takeTargetTables(file.Facts)
	if file.Facts.BuildFeatures != nil {
		m.Profile.takeBuildFeatures(file.Facts.BuildFeatures, b.in.File.SYCL)
	}
	for _, name := range valuesReadByFormat {
		m.Values[name] = cmp.Or(file.Values[name], m.Values[name])
	}
	m.Values["gpu_aot_target_opts"] = cmp.Or(file.Values["gpu_aot_target_opts"], m.Values["gpu_aot_target_opts"])
	ownAOTTarget := strings.ReplaceAll(file.Values["gpu_aot_target"], ";", ",") // it may be a list
	if ownAOTTarget != "" && ownAOTTarget != m.Values["gpu_aot_target"] {
		m.Values["gpu_aot_target"] = ownAOTTarget
		m.AOTTargets = b.givenAOTTargets()
		m.AOTTargetIsDefault = false
	}
	targets := m.Profile.InOrder(buildTargetsOf(file.SuiteResult))
	if m.Mode == BuildOnly && len(targets) > 0 {
		m.Targets = targets
	}
	m.Env = b.withOwnVariables(file.Dir.Environment)
	for _, probe := range file.Facts.Probes {
		passed := probe.Answer.Status == 0
		isProbed := func(own ProbeResult) bool { return own.Feature == probe.Feature }
		// Python has guessed which feature the compile decides, so the two must at least agree.
		if passed == file.Dir.Features.Has(probe.Feature) && !slices.ContainsFunc(m.Probes, isProbed) {
			m.Probes = append(m.Probes, newProbeResult(probe.Feature, probe.Command, probe.Answer))
		}
	}
}

// withOwnVariables returns the file's environment with the variables of e2elit.toml, which win over it.
func (b *builder) withOwnVariables(ofFile environ.Map) environ.Map {
	env := maps.Clone(ofFile)
	for name := range b.in.File.Environment {
		env.Set(name, b.machine.Env[environ.Canonical(name)]) // extra_environment may have replaced the value
	}
	return env
}

// FileDefines reports whether the suite's lit.cfg.py, and not the profile, has decided a value.
func (m *Machine) FileDefines(kind config.ValueKind, name string) bool {
	if m.file == nil {
		return false
	}
	text, isSet := m.file.Dir.Value(kind, name)
	switch kind {
	case config.Feature:
		hasIt := func(own features.Set) bool { return own.Has(name) }
		isSet = isSet || slices.ContainsFunc(slices.Collect(maps.Values(m.file.deviceFeatures)), hasIt)
		return !m.file.merger.ours.has(name) && (isSet || m.file.merger.named.has(name))
	case config.Variable:
		earlier, wasSet := m.file.profileEnv[name]
		return text != earlier || isSet != wasSet || slices.Contains(m.Profile.Revision.Strings, name)
	}
	return isSet
}
