// Package workspace is how every command opens suites. It finds their tests, describes the machine, reads
// what earlier builds left, and makes the planner from all that.
package workspace

import (
	"context"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/prebuilt"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// Options say how suites are opened.
type Options struct {
	// Suite says how the suites are loaded. Its Machine and NewFormat are set here.
	Suite suite.Options
	Plan  plan.Options
	// Saved, if set, replaces the live machine. Then no compiler, device or manifest is touched.
	Saved    *SavedMachine
	Live     LiveOptions
	Archives prebuilt.Archives
	Valgrind Valgrind
	// Variables are set for the tests alone, and not for sycl-ls or the configuration. Each is NAME=value.
	Variables []string
	// WillExecute says that the plans will be executed, so they get the private temporary folder.
	WillExecute bool
	// WillPack says that the caller replaces Archives.Out. The old one is removed once the suite's mode is known.
	WillPack bool
}

// A SavedMachine is a machine that is known from the output of sycl-ls alone.
type SavedMachine struct {
	// Listing is nil for a machine without devices, on which every substitution is defined.
	Listing []devices.Device
}

// A Workspace holds suites that are ready to be planned. It must be closed.
type Workspace struct {
	Found   *suite.Found
	Planner *plan.Planner
	Builds  *prebuilt.Builds

	options   Options
	live      *liveHost      // nil for a saved machine
	ownPython *pyconfig.Pool // nil if the caller has lent one
}

// Open finds the tests at or below the paths. Finding none is no error.
func Open(ctx context.Context, paths []string, options Options) (_ *Workspace, err error) {
	w := &Workspace{options: options}
	defer func() {
		if err != nil {
			w.Close()
		}
	}()
	if options.Saved == nil {
		if w.live, err = openLiveHost(options.Live, options.Suite.Log); err != nil {
			return nil, err
		}
	}
	if w.Builds, err = prebuilt.Open(options.Archives, options.Suite.Log); err != nil {
		return nil, err
	}
	if w.Found, err = w.discover(ctx, paths); err != nil {
		return nil, err
	}
	if w.Planner, err = w.newPlanner(); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Workspace) discover(ctx context.Context, paths []string) (*suite.Found, error) {
	options := w.options.Suite
	options.Machine = w.describeMachine
	options.NewFormat = plan.NewFormat
	options.Features = w.options.Valgrind.features()
	options.LitConfig.Valgrind = w.options.Valgrind.Enabled
	options.LitConfig.ValgrindLeaks = w.options.Valgrind.CheckLeaks
	options.LitConfig.ValgrindArgs = w.options.Valgrind.Args
	options.LitConfig.ValgrindCommand = w.options.Valgrind.command()
	options.LitConfig.ForcedTimeout = w.options.Plan.Timeout
	options.LitConfig.NoExecute = w.options.Plan.NoExecute
	options.LitConfig.PerTestCoverage = w.options.Plan.PerTestCoverage
	options.OnlyText = w.options.Saved != nil
	options.ListTimeout = w.options.Live.ProbeTimeout
	if options.Python == nil {
		w.ownPython = &pyconfig.Pool{} // a configuration's temporary files and atexit handlers last until Close
		options.Python = w.ownPython
	}
	return suite.Discover(ctx, paths, options)
}

func (w *Workspace) describeMachine(ctx context.Context, in sycl.Inputs) (_ *sycl.Machine, err error) {
	if saved := w.options.Saved; saved != nil {
		return sycl.Describe(in, saved.Listing)
	}
	if !w.options.Live.DevicesOnly {
		if in.Build, err = w.Builds.Load(in); err != nil {
			return nil, err
		}
	}
	if w.options.WillPack {
		if err := prebuilt.RemoveOldArchive(w.options.Archives.Out); err != nil {
			return nil, err
		}
	}
	return w.live.probe(ctx, in, w.options.WillExecute && w.options.Plan.AllowsFastBuilds(in.File))
}

// MachineWithoutSuite describes the machine as a SYCL suite with no settings of its own would see it.
func (w *Workspace) MachineWithoutSuite(ctx context.Context) (*sycl.Machine, error) {
	o := w.options.Suite
	return w.describeMachine(ctx, sycl.Inputs{
		Params: o.Params, Path: o.Path, File: &config.File{}, Base: o.DefaultDir(), Log: o.Log,
	})
}

func (w *Workspace) newPlanner() (_ *plan.Planner, err error) {
	options := w.options.Plan
	shared := w.Found.Shared
	options.PerTestCoverage = options.PerTestCoverage || shared.PerTestCoverage
	if asked, forced := shared.Timeout, options.Timeout; asked != nil && forced != nil && *asked != *forced {
		w.options.Suite.Log.Notef("the configuration asks for a timeout of %d seconds, but --timeout makes it %d",
			*asked, *forced)
	}
	inputs := plan.Inputs{
		ConfigTimeout: shared.Timeout, Built: w.Builds.StateOf, Python: w.Found.Python,
		ValgrindCommand: w.options.Valgrind.command(), Shuffle: w.options.Suite.LitConfig.Order == "random",
	}
	inputs.ForwardSlashes = shared.ForwardSlashes || sycl.Values(w.options.Suite.Params).On("use_normalized_slashes")
	if w.options.WillExecute {
		inputs.Variables = w.live.tempVariables
	}
	inputs.Variables = environ.With(inputs.Variables, w.options.Variables...)
	if inputs.ShellCommand, err = externalShell(w.Found, w.options.Suite.Path, w.options.Valgrind); err != nil {
		return nil, err
	}
	return plan.NewPlanner(options, inputs), nil
}

// Close ends the Python process, saves the cache's records and removes the private folder.
func (w *Workspace) Close() {
	if w.Builds != nil {
		w.Builds.Close()
	}
	if w.Found != nil {
		w.Found.Python.Close()
	}
	if w.ownPython != nil {
		w.ownPython.Close()
	}
	if w.live != nil {
		w.live.close()
	}
}
