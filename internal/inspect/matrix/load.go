package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/workspace"
)

// A Member is one machine of a fleet.
type Member struct {
	Name    string
	Listing []devices.Device
	Params  map[string]string // its own sycl_devices and host_system, which win over the fleet's
}

// A view is the suites as one machine, or the build job, sees them.
type view struct {
	member    Member
	workspace *workspace.Workspace // nil until it is opened
	messages  []string
}

// open keeps the warnings for later, because most of them are the same on every machine.
func (v *view) open(ctx context.Context, paths []string, options suite.Options) (err error) {
	keep := func(line string) { v.messages = append(v.messages, strings.TrimPrefix(line, ": ")) }
	options.Log = diag.New("", diag.Warning, keep)
	params := map[string]string{}
	maps.Copy(params, options.Params)
	maps.Copy(params, v.member.Params)
	options.Params = params
	v.workspace, err = workspace.Open(ctx, paths, workspace.Options{
		Suite: options,
		Saved: &workspace.SavedMachine{Listing: v.member.Listing},
		Plan:  plan.Options{NoWarnings: true, FindFaults: true},
	})
	if err != nil {
		return fmt.Errorf("%s: %w", v.member.Name, err)
	}
	return nil
}

func (v *view) close() {
	if v.workspace != nil {
		v.workspace.Close()
	}
}

func (v *view) tests() []suite.Test       { return v.workspace.Found.Tests }
func (v *view) machines() []*sycl.Machine { return v.workspace.Found.Machines() }

// openFleet opens every view. Of several errors it returns that of the machine that is listed first.
func openFleet(ctx context.Context, fleet []*view, paths []string, options suite.Options) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0)) // each has a Python process
	failures := make([]error, len(fleet))
	for i, v := range fleet {
		own := options
		if i > 0 {
			own.Printed = io.Discard
		}
		group.Go(func() error {
			failures[i] = v.open(ctx, paths, own)
			return failures[i]
		})
	}
	if group.Wait() != nil {
		return cmp.Or(failures...)
	}
	machines := fleet[0].machines()
	switch {
	case !slices.ContainsFunc(fleet, func(v *view) bool { return len(v.tests()) > 0 }):
		return suite.ErrNoTests
	case len(machines) == 0:
		return errors.New("the paths are not in a SYCL suite, so devices make no difference to them")
	case machines[0].Mode == sycl.BuildOnly:
		return errors.New("test-mode is that of the machines, so it must be full or run-only; " +
			"the build job is always shown")
	}
	return nil
}

// needsOf returns the parameters with which a build serves every device of the fleet.
func needsOf(fleet []*view) Build {
	var targets []string
	var selections []devices.Selection
	var profile *sycl.Profile
	for _, v := range fleet {
		for _, m := range v.machines() {
			profile = m.Profile
			targets = append(targets, m.Targets...)
			for _, d := range m.Devices {
				selections = append(selections, d.Selection)
			}
		}
	}
	return Build{
		Targets:      strings.Join(profile.InOrder(targets), ";"),
		GPUAOTTarget: strings.Join(profile.Catalog.AOTTargets(selections), ","),
	}
}

// buildOptions configures the build job: as the fleet needs it, unless a parameter describes an existing one.
func buildOptions(options suite.Options, needs Build) suite.Options {
	params := map[string]string{"sycl_build_targets": needs.Targets, "gpu_aot_target": needs.GPUAOTTarget}
	maps.Copy(params, options.Params)
	params["test-mode"] = string(sycl.BuildOnly)
	options.Params = params
	options.Printed = io.Discard
	return options
}

// showWarnings hands each distinct warning to show, with the names of its machines unless all have it.
func showWarnings(fleet []*view, show func(machines []string, message string)) {
	var messages []string
	sources := map[string][]string{}
	for _, v := range fleet {
		for _, message := range v.messages {
			if sources[message] == nil {
				messages = append(messages, message)
			}
			sources[message] = slices.Compact(append(sources[message], v.member.Name))
		}
	}
	for _, message := range messages {
		if len(sources[message]) == len(fleet) {
			sources[message] = nil
		}
		show(sources[message], message)
	}
}
