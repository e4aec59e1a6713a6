package sycl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
)

// gpuAOTTarget is the target that stands for the architectures of gpu_aot_target.
const gpuAOTTarget = "spir_gen"

// TargetFeatures returns the features of a candidate that is built for the named target.
func TargetFeatures(name string) []string {
	if strings.HasPrefix(name, "spir") {
		return []string{"target-" + name, "spir-family"}
	}
	return []string{"target-" + name}
}

func (p *Profile) targetNames() []string {
	names := make([]string, len(p.Targets))
	for i, target := range p.Targets {
		names[i] = target.Name
	}
	return names
}

// InOrder returns each of the named targets once, in the profile's order.
func (p *Profile) InOrder(names []string) []string {
	return slices.DeleteFunc(p.targetNames(), func(name string) bool { return !slices.Contains(names, name) })
}

// parseTarget reads a target's name, with or without "target-". The text is all or part of a parameter's value.
func (m *Machine) parseTarget(parameter, text string) (string, error) {
	name := strings.TrimPrefix(strings.TrimSpace(text), "target-")
	known := m.Profile.targetNames()
	if !slices.Contains(known, name) {
		advice := fmt.Sprintf("%q is not one of %s%s", name, strings.Join(known, ", "), diag.Hint(name, known))
		return "", m.Values.invalid(parameter, advice)
	}
	return name, nil
}

// parseBuildTargets returns the targets that sycl_build_targets names, or none if it is "all".
func (b *builder) parseBuildTargets() (names []string, err error) {
	v := b.machine.Values
	if v["sycl_build_targets"] == "all" {
		return nil, nil
	}
	for _, text := range v.list("sycl_build_targets", ";") {
		name, err := b.machine.parseTarget("sycl_build_targets", text)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return nil, v.invalid("sycl_build_targets", "it names no target; try all")
	}
	return names, nil
}

// offloadTargets gives the target of an offload device by a word in its platform's name or its own.
var offloadTargets = []struct{ word, target string }{
	{"level zero", "spir"},
	{"level_zero", "spir"},
	{"level-zero", "spir"},
	{"nvidia", "nvidia"},
	{"cuda", "nvidia"},
	{"amd", "amd"},
}

// targetOf returns the name of the target that a device runs.
func (m *Machine) targetOf(selection devices.Selection) (string, error) {
	backend := selection.Selector.Backend
	parameter := backend + "_target"
	if backend == "offload" {
		parameter = "offload_build_target"
	}
	if given := m.Values[parameter]; given != "" {
		return m.parseTarget(parameter, given)
	}
	for _, target := range m.Profile.Targets {
		if slices.Contains(target.Backends, backend) {
			return target.Name, nil
		}
	}
	description := strings.ToLower(selection.Devices[0].Platform + " " + selection.Devices[0].Name)
	for _, entry := range offloadTargets {
		if strings.Contains(description, entry.word) {
			return entry.target, nil
		}
	}
	return "", fmt.Errorf("cannot tell what to build for %s; give --param %s=TARGET", selection.Devices[0], parameter)
}

// buildableTargets returns what sycl_build_targets=all stands for.
func (b *builder) buildableTargets(compiler compilerInfo) []string {
	candidates := compiler.suiteTargets
	if len(candidates) == 0 {
		candidates = append([]string{"spir"}, compiler.printedTargets...)
	}
	var names []string
	for _, name := range candidates {
		if output, failed := compiler.failedTrials[name]; failed {
			b.in.Log.Warnf("sycl_build_targets=all leaves out %s, which would fail every build: %.300s",
				name, firstError(output))
			continue
		}
		names = append(names, name)
	}
	return names
}

// firstError returns the first error in a compiler's output, or else its first line.
func firstError(output string) string {
	start := max(0, strings.Index(output, "error: "))
	line, _, _ := strings.Cut(output[start:], "\n")
	return line
}

// chooseTargets sets the run's targets: those of the devices or of sycl_build_targets, else all that can be built.
func (b *builder) chooseTargets(compiler compilerInfo) (err error) {
	m := b.machine
	if m.Mode == BuildOnly {
		if m.Targets, err = b.parseBuildTargets(); err != nil {
			return err
		}
	}
	for _, d := range m.Devices {
		m.Targets = append(m.Targets, d.Target)
	}
	if len(m.Targets) == 0 {
		m.Targets = b.buildableTargets(compiler)
	}
	m.Targets = m.Profile.InOrder(m.Targets)
	b.detectFeatures(fromTargets)
	return b.chooseAMDArchitecture()
}

func (b *builder) chooseAMDArchitecture() error {
	m := b.machine
	if m.Mode == BuildOnly {
		m.Values.setDefault("amd_arch", "gfx1030")
	}
	for _, d := range m.Devices {
		if d.Target != "amd" {
			continue
		}
		m.Values.setDefault("amd_arch", strings.TrimPrefix(d.Architecture(), "amd_gpu_"))
		if m.Values["amd_arch"] == "" {
			return fmt.Errorf("%s has no single known architecture to build for; give --param amd_arch=gfxNNN", d.Name)
		}
	}
	return nil
}

// Triples returns the -fsycl-targets entries of the named targets.
func (m *Machine) Triples(names ...string) (triples []string) {
	for _, target := range m.Profile.Targets {
		switch {
		case !slices.Contains(names, target.Name):
		case target.Name == gpuAOTTarget && !m.Profile.Revision.BeforeAOTTarget:
			triples = append(triples, m.AOTTargets...)
		default:
			triples = append(triples, target.Triple)
		}
	}
	return m.Profile.Catalog.Distinct(triples)
}
