// Package matrix works out which tests a fleet of machines runs, from their saved listings.
// It reads the plans that a run on each machine would make, and those of a build job that serves them all.
package matrix

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/sycl/images"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

const formatVersion = 1

// A Matrix is a fleet's coverage.
type Matrix struct {
	FormatVersion int       `json:"format_version"`
	Mode          sycl.Mode `json:"mode"`
	Machines      []Machine `json:"machines"`
	Build         Build     `json:"build"`
	Tests         []Test    `json:"tests"`
}

// A Machine is a member of the fleet, and how many tests it runs.
type Machine struct {
	Name    string   `json:"name"`
	Devices []string `json:"devices"`
	Runs    int      `json:"runs"`
	Maybe   int      `json:"maybe"`
	// Alone counts the tests that no other machine runs or may run.
	Alone int `json:"alone"`
}

// Build holds the parameters that the fleet needs of a build job.
type Build struct {
	Targets      string `json:"sycl_build_targets"`
	GPUAOTTarget string `json:"gpu_aot_target"` // empty if the fleet has no Intel GPU
	// Missing lists the fleet's architectures that a given gpu_aot_target leaves out.
	Missing []string `json:"missing_architectures,omitempty"`
}

// Options say what to load. Warn gets each warning once, with its machines unless it is about all.
type Options struct {
	Fleet []Member
	Paths []string
	Suite suite.Options
	Warn  func(machines []string, message string)
}

// Of loads the suites for each machine, and plans every test on each.
func Of(ctx context.Context, options Options) (*Matrix, error) {
	fleet := make([]*view, len(options.Fleet))
	for i, member := range options.Fleet {
		fleet[i] = &view{member: member}
		defer fleet[i].close()
	}
	options.Suite.Python = &pyconfig.Pool{}
	defer options.Suite.Python.Close()
	err := openFleet(ctx, fleet, options.Paths, options.Suite)
	showWarnings(fleet, options.Warn)
	if err != nil {
		return nil, err
	}
	m := &Matrix{FormatVersion: formatVersion, Mode: fleet[0].machines()[0].Mode, Build: needsOf(fleet)}
	job := &view{member: Member{Name: "the build job"}}
	defer job.close()
	if err := job.open(ctx, options.Paths, buildOptions(options.Suite, m.Build)); err != nil {
		showWarnings([]*view{job}, options.Warn)
		return nil, err
	}
	m.Build.Missing = missingArchitectures(m.Build, job.machines()[0])
	if err := m.planAll(ctx, append(slices.Clip(fleet), job)); err != nil {
		return nil, err
	}
	for i, v := range fleet {
		m.Machines = append(m.Machines, m.count(i, v))
	}
	return m, nil
}

func missingArchitectures(needs Build, job *sycl.Machine) []string {
	catalog := job.Profile.Catalog
	return slices.DeleteFunc(strings.Split(needs.GPUAOTTarget, ","), func(name string) bool {
		return !strings.HasPrefix(name, devices.IntelGPUPrefix) || images.CoverIntelGPU(job.AOTTargets, name, catalog)
	})
}

// A testKey names a test in every view. Two suites may have one name, or share their sources.
type testKey struct{ suite, home, path string }

// planAll takes the build job as the last view.
// It goes test by test, so each file is read once and its plans are soon dropped.
func (m *Matrix) planAll(ctx context.Context, views []*view) error {
	rows := map[testKey][]*suite.Test{}
	for i, v := range views {
		for j := range v.tests() {
			t := &v.tests()[j]
			key := testKey{t.Suite.Name, t.Suite.Home, t.Path}
			if rows[key] == nil {
				rows[key] = make([]*suite.Test, len(views))
			}
			rows[key][i] = t
		}
	}
	keys := slices.SortedFunc(maps.Keys(rows), func(a, b testKey) int {
		return cmp.Or(cmp.Compare(a.suite, b.suite), cmp.Compare(a.home, b.home), cmp.Compare(a.path, b.path))
	})
	m.Tests = make([]Test, len(keys))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < len(keys) && ctx.Err() == nil; i += workers {
				m.Tests[i] = newTest(views, rows[keys[i]], m.Mode)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (m *Matrix) count(column int, v *view) Machine {
	machine := Machine{Name: v.member.Name}
	for _, d := range v.machines()[0].Devices {
		machine.Devices = append(machine.Devices, d.Name)
	}
	for _, t := range m.Tests {
		switch t.Machines[column].Status {
		case Runs:
			machine.Runs++
		case Maybe:
			machine.Maybe++
		default:
			continue
		}
		runsElsewhere := func(c Cell) bool { return c.Machine != machine.Name && c.Status != Nowhere }
		if !slices.ContainsFunc(t.Machines, runsElsewhere) {
			machine.Alone++
		}
	}
	return machine
}

// HasFindings reports whether a test runs nowhere, has a mistake in its lines or, in a run-only fleet,
// the build job leaves a machine without its binary.
func (m *Matrix) HasFindings() bool {
	split := m.Mode == sycl.RunOnly
	isFinding := func(t Test) bool { return t.Status == Nowhere || len(t.Faults) > 0 || split && len(t.Unbuilt) > 0 }
	return split && len(m.Build.Missing) > 0 || slices.ContainsFunc(m.Tests, isFinding)
}
