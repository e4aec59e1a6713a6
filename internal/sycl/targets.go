package sycl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
)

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

// namedTarget reads a parameter that holds a target's name, with or without "target-".
func (m *Machine) namedTarget(parameter, text string) (string, error) {
	name, known := strings.TrimPrefix(strings.TrimSpace(text), "target-"), m.Profile.targetNames()
	if !slices.Contains(known, name) {
		return "", m.Values.invalid(parameter, fmt.Sprintf("%q is not one of %s%s", name, strings.Join(known, ", "), diag.Hint(name, known)))
	}
	return name, nil
}

func (m *Machine) checkBuildTargets() error {
	if m.Values["sycl_build_targets"] == "target-all" { // as a site file spells it
		m.Values["sycl_build_targets"] = "all"
	}
	if m.Values["sycl_build_targets"] == "all" {
		return nil
	}
	for _, text := range m.Values.list("sycl_build_targets", ";") {
		name, err := m.namedTarget("sycl_build_targets", text)
		if err != nil {
			return err
		}
		m.Targets = append(m.Targets, name)
	}
	if len(m.Targets) == 0 {
		return m.Values.invalid("sycl_build_targets", "it names no target; try all")
	}
	return nil
}

// offloadTargets tells the target of an offload device from its description.
var offloadTargets = [][2]string{{"level zero", "spir"}, {"level_zero", "spir"}, {"level-zero", "spir"}, {"nvidia", "nvidia"}, {"cuda", "nvidia"}, {"amd", "amd"}}

// targetOf returns the name of the target that a device runs.
func (m *Machine) targetOf(selection devices.Selection) (string, error) {
	backend := selection.Selector.Backend
	parameter := backend + "_target"
	if backend == "offload" {
		parameter = "offload_build_target"
	}
	if m.Values[parameter] != "" {
		return m.namedTarget(parameter, m.Values[parameter])
	}
	for _, target := range m.Profile.Targets {
		if slices.Contains(target.Backends, backend) {
			return target.Name, nil
		}
	}
	description := strings.ToLower(selection.Devices[0].Platform + " " + selection.Devices[0].Name)
	for _, clue := range offloadTargets {
		if strings.Contains(description, clue[0]) {
			return clue[1], nil
		}
	}
	return "", fmt.Errorf("cannot tell what to build for %s; give --param %s=TARGET", selection.Devices[0], parameter)
}

// targetTrials asks the driver whether it has each vendor's SDK. oneAPI prints both targets and ships neither.
func (m *Machine) targetTrials() (trials []config.Probe) {
	for _, target := range m.Profile.Targets {
		if target.Trial != "" {
			trials = append(trials, config.Probe{Feature: target.Trial, Arguments: "-fsycl " + target.Trial + " " + m.Values["cxx_flags"] + " -### %s"})
		}
	}
	return trials
}

// buildableTargets returns what sycl_build_targets=all stands for.
func (m *Machine) buildableTargets(asked answers) []string {
	names := []string{"spir"}
	for _, target := range m.Profile.Targets {
		if target.Printed == "" || !strings.Contains(asked[targetsQuestion.Feature].Output, target.Printed) {
			continue
		}
		if trial, tried := asked[target.Trial]; tried && !trial.Passed {
			complaint, _, _ := strings.Cut(trial.Output[max(0, strings.Index(trial.Output, "error: ")):], "\n")
			m.log.Warnf("sycl_build_targets=all leaves out %s, which would fail every build: %.300s", target.Name, complaint)
			continue
		}
		names = append(names, target.Name)
	}
	return names
}

// settleTargets decides the run's targets.
func (m *Machine) settleTargets(asked answers) error {
	for _, d := range m.Devices {
		m.Targets = append(m.Targets, d.Target)
	}
	if len(m.Targets) == 0 {
		m.Targets = m.buildableTargets(asked)
	}
	m.Targets = m.Profile.InOrder(m.Targets)
	for _, name := range m.Targets {
		m.Features.Add("any-target-is-" + name)
	}
	m.addIf(slices.Contains(m.Targets, "spir"), "jit")
	return m.settleAMDArchitecture()
}

func (m *Machine) settleAMDArchitecture() error {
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
		case target.Name == gpuAOTTarget:
			triples = append(triples, m.AOTTargets...)
		default:
			triples = append(triples, target.Triple)
		}
	}
	return m.Profile.Catalog.Distinct(triples)
}
