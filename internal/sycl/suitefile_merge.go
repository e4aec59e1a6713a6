package sycl

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/substitutions"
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
		if slices.Contains(f.Dir.Devices, typeName(d)) {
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

// alwaysUnknownAtBuild begin the features that depend on the runner, although some revisions of E2EExpr.py list them.
var alwaysUnknownAtBuild = []string{"sg-", cudaVersionPrefix}

// takeBuildFeatures replaces the profile's list of build-specific features, but keeps what e2elit.toml adds.
func (p *Profile) takeBuildFeatures(listed []string, own config.SYCL) {
	names := slices.DeleteFunc(slices.Clone(listed), func(name string) bool {
		return hasAnyPrefix(name, alwaysUnknownAtBuild)
	})
	names = slices.Concat(names, own.BuildFeatures, own.FeatureTools)
	for _, probe := range own.Probes {
		names = append(names, probe.Feature)
	}
	p.BuildFeatures = names
	p.buildFeatures = newNameSet(names)
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// valuesReadByFormat are the attributes of config that upstream's format.py puts into commands.
var valuesReadByFormat = []string{"run_launcher", "amd_arch", "ur_l0_debug", "ur_l0_leaks_debug"}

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
	if m.Profile.Revision.BeforeAOTTarget {
		m.Values["gpu_aot_target_opts"] = cmp.Or(file.Values["gpu_aot_target_opts"], m.Values["gpu_aot_target_opts"])
	}
	targetNames := strings.ReplaceAll(file.Values["sycl_build_targets"], "target-", "")
	targets := m.Profile.InOrder(strings.Split(targetNames, ";"))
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

// A featureMerger combines the features of the file with those of the profile.
type featureMerger struct {
	named   *nameSet // the file decides these even by leaving them out
	ours    *nameSet // the profile decides these
	initial features.Set
}

func (b *builder) newFeatureMerger() featureMerger {
	m := b.machine
	own := b.in.File.SYCL
	ours := slices.Collect(maps.Keys(own.Families))
	for _, probe := range own.Probes {
		ours = append(ours, probe.Feature)
	}
	if !m.Features.Has(MultiGPUFeature) { // upstream counts one GPU under two backends as two
		ours = append(ours, MultiGPUFeature)
	}
	for _, d := range m.Devices {
		for _, unit := range d.Devices {
			if name, ok := m.Profile.Catalog.DeviceIDs[unit.DeviceID]; ok { // upstream gives it to later devices too
				ours = append(ours, name)
			}
		}
		if m.Values[d.Selector.Backend+"_target"] != "" { // a parameter that the file may not know
			ours = append(ours, "target-*", "any-target-is-*", "spir-family", "jit")
		}
	}
	return featureMerger{
		named: newNameSet(m.Profile.Revision.Features), ours: newNameSet(ours), initial: b.in.Base.Features,
	}
}

// deviceFeatureFamilies begin the features that a file defines as a whole, once it gives a device any of them.
var deviceFeatureFamilies = []string{"aspect-", "sg-", "arch-"}

// merge returns the file's features, and those of the profile that the file has no opinion on.
func (f featureMerger) merge(ofFile, ofProfile features.Set) features.Set {
	merged := features.NewSet()
	var definedFamilies []string
	for name := range ofFile {
		if !f.ours.has(name) {
			merged.Add(name)
		}
		for _, family := range deviceFeatureFamilies {
			if strings.HasPrefix(name, family) && !slices.Contains(definedFamilies, family) {
				definedFamilies = append(definedFamilies, family)
			}
		}
	}
	for name := range ofProfile {
		isFileToDecide := f.named.has(name) || f.initial.Has(name) || hasAnyPrefix(name, definedFamilies)
		if f.ours.has(name) || !isFileToDecide {
			merged.Add(name)
		}
	}
	return merged
}

// mergeFeatures replaces the profile's features, global and for each device, with the merged ones.
func (b *builder) mergeFeatures() {
	m := b.machine
	merger := m.file.merger
	globalOfFile := m.file.Dir.Features
	global := merger.merge(globalOfFile, m.Features)
	for _, d := range m.Devices {
		ofFile := m.file.deviceFeatures[d]
		// Upstream's set for a device includes the global features. One that has none of them is only an addition.
		if slices.ContainsFunc(ofFile.Sorted(), globalOfFile.Has) {
			d.Features = merger.merge(ofFile, d.Features)
			continue
		}
		own := d.ownFeatures()
		if ofFile != nil {
			own = merger.merge(ofFile, own)
		}
		d.Features = global.With(own.Sorted()...)
	}
	m.Features = global
}

// mergeSubstitutions returns the file's entries, and those of the profile that have another key.
func (b *builder) mergeSubstitutions(ofProfile []substitutions.Entry) []substitutions.Entry {
	var pairs []string
	for _, path := range b.machine.file.unsafePaths {
		pairs = append(pairs, path, substitutions.Word(path))
	}
	quoter := strings.NewReplacer(pairs...)
	ofFile := slices.Clone(b.machine.file.Dir.Substitutions)
	for i := range ofFile {
		ofFile[i].Value = quoter.Replace(ofFile[i].Value)
	}
	var before, after []substitutions.Entry
	for _, entry := range ofProfile {
		isSame := func(other substitutions.Entry) bool { return sameKey(entry.Key, other.Key) }
		isPrefix := func(other substitutions.Entry) bool { return strings.HasPrefix(entry.Key, other.Key) }
		switch {
		case slices.ContainsFunc(ofFile, isSame):
		case slices.ContainsFunc(ofFile, isPrefix): // the file's %clang must not take a part of our %clangxx
			before = append(before, entry)
		default:
			after = append(after, entry)
		}
	}
	return slices.Concat(before, ofFile, after)
}

var toolInKey = regexp.MustCompile(`\\b([\w\\-]+)\\b`)

// sameKey also knows that lit.llvm spells the pattern of a tool's name differently.
func sameKey(a, b string) bool {
	essence := func(key string) string {
		if tool := toolInKey.FindStringSubmatch(key); tool != nil {
			key = tool[1]
		}
		return strings.ReplaceAll(key, `\`, "")
	}
	return essence(a) == essence(b)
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
