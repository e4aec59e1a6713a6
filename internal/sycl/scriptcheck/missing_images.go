package scriptcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/textmatch"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/images"
)

// targetClues are parts of the options that name targets.
var targetClues = []string{"sycl-target", "--offload-"}

// MissingImages finds the programs that are run on one of the chosen devices, and are built only for others.
func (s *Script) MissingImages(chosen []Device) (faults []Fault) {
	for _, d := range chosen {
		name := d.Name
		if d.Architecture != "" {
			name += " (" + d.Architecture + ")"
		}
		for _, e := range s.executionsWithoutImage([]Device{d}) {
			if !e.picksDevice() || s.requiresModelOf(d) && !slices.ContainsFunc(chosen, e.hasImageFor) {
				faults = addOnce(faults, e.fault(name))
			}
		}
	}
	return s.unlessDeliberate(faults)
}

// MissingImagesForRequired is MissingImages without a machine. It takes each feature that the test requires, such
// as gpu-intel-dg2 or cuda, and finds the programs that have no code for any device with that feature.
func (s *Script) MissingImagesForRequired() (faults []Fault) {
	if !slices.ContainsFunc(s.Steps, namesTargets) {
		return nil
	}
	for _, system := range systems {
		for _, fault := range s.missingImagesOn(system) {
			faults = addOnce(faults, fault)
		}
	}
	return s.unlessDeliberate(faults)
}

func (s *Script) missingImagesOn(system []string) (faults []Fault) {
	catalog := s.Machine.Profile.Catalog
	required := s.requiredNames()
	var possible []Device
	for _, d := range possibleDevices(required, catalog) {
		if onSystem := d.on(system); !s.rulesOut(onSystem.setting()) {
			possible = append(possible, onSystem)
		}
	}
	required = slices.DeleteFunc(required, isSystem)
	for _, name := range required {
		named := slices.DeleteFunc(slices.Clone(possible), func(d Device) bool { return !d.isNamedBy(name, catalog) })
		for _, e := range s.executionsWithoutImage(named) {
			if !e.picksDevice() || namesModel(name) {
				faults = append(faults, e.fault(name))
			}
		}
	}
	return faults
}

func namesTargets(step *runline.Step) bool { return textmatch.ContainsAny(step.Text.S, targetClues...) }

// TargetWords returns the words that [Script.MissingImages] may find at fault on some device.
func (s *Script) TargetWords() (words []runline.Word) {
	for _, step := range s.Steps {
		if !namesTargets(step) {
			continue
		}
		for _, command := range step.Commands {
			if b := binaryOf(command, s.Machine.Profile.Catalog); b.images != nil {
				words = append(words, b.targets)
			}
		}
	}
	return words
}

// executionsWithoutImage returns those that lack an image on every one of the devices that makes them.
func (s *Script) executionsWithoutImage(group []Device) []execution {
	var lacking, served []execution
	for _, d := range group {
		for _, e := range s.executions(d) {
			if e.hasImageFor(d) {
				served = append(served, e)
			} else {
				lacking = append(lacking, e)
			}
		}
	}
	return slices.DeleteFunc(lacking, func(e execution) bool {
		return slices.ContainsFunc(served, func(other execution) bool {
			return other.step == e.step && other.program == e.program
		})
	})
}

func (e execution) hasImageFor(d Device) bool {
	return e.binary.images.RunsOn(images.Hardware{Target: d.Target, Type: d.Type, Architecture: d.Architecture})
}

// picksDevice reports whether the program sees all devices. Only a required model then tells which one it is for.
func (e execution) picksDevice() bool { return !strings.Contains(e.step.Line.Text, sycl.RunMarker) }

func (e execution) fault(device string) Fault {
	message := fmt.Sprintf("%s is built only for %s, but runs on %s; add a target for that, or change REQUIRES",
		e.program, e.binary.description, device)
	return Fault{MissingImage, e.binary.line, e.binary.targets, message}
}

// requiredNames returns the features whose presence lets the test run.
func (s *Script) requiredNames() (names []string) {
	for _, c := range s.Requires {
		if c.Expr != nil {
			names = append(names, c.Expr.PositiveNames()...)
		}
	}
	for _, c := range s.Unsupported {
		if c.Expr != nil {
			isPositive := func(name string) bool { return slices.Contains(c.Expr.PositiveNames(), name) }
			names = append(names, slices.DeleteFunc(slices.Clone(c.Expr.Names()), isPositive)...)
		}
	}
	return names
}

func namesModel(feature string) bool { return textmatch.HasAnyPrefix(feature, "arch-", "gpu-") }

func (s *Script) requiresModelOf(d Device) bool {
	return slices.ContainsFunc(s.requiredNames(), func(name string) bool {
		return namesModel(name) && d.isNamedBy(name, s.Machine.Profile.Catalog)
	})
}
