package sycl

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
)

// A SuiteFile is the means to evaluate the suite's own lit.cfg.py.
type SuiteFile struct {
	Python *pyconfig.Evaluator
	Site   pyconfig.Handle // the config object that a site file has made, if any
}

// A fileEvaluator evaluates lit.cfg.py for a builder.
//
// It does so at least twice. A preview without devices runs beside sycl-ls: it gets the file's compiles done, and
// shows the environment and the targets that the choice of devices depends on. The later evaluations get those
// compiles' results from the prober's memory, and sycl-ls's from the listing.
type fileEvaluator struct {
	builder *builder
	prober  *prober
	path    string
	workDir string // config.sycl_obj_root, where the file writes the sources of its probes

	previewedTargets []string // config.sycl_build_targets after the preview

	lister     devices.Lister
	listedWith environ.Map                 // the environment of the run's listing
	listings   map[string][]devices.Device // further ones, in environments of the file's
}

// newFileEvaluator returns nil if the profile has to do without the file.
func (b *builder) newFileEvaluator(prober *prober, lister devices.Lister) *fileEvaluator {
	m := b.machine
	path := m.Profile.Revision.ConfigFile
	if path == "" || b.in.SuiteFile == nil || m.Values["dpcpp_compiler"] == "" {
		return nil
	}
	e := &fileEvaluator{
		builder: b, prober: prober, path: path,
		lister: lister, listedWith: m.Env, listings: map[string][]devices.Device{},
	}
	if !m.HasCompiler() {
		e.warnOfFailure("its probes need a compiler")
		return nil
	}
	e.workDir = chooseWorkDir(b.in.Base, prober.options)
	return e
}

func (e *fileEvaluator) warnOfFailure(reason string) {
	e.builder.in.Log.Warnf("%s cannot be evaluated, so the built-in profile takes its place: %s\n"+
		"  --builtin-profile asks for that without this warning", e.path, reason)
}

// preview returns what the file defines if there is no device. It is empty if the file fails early.
func (e *fileEvaluator) preview(ctx context.Context) (pyconfig.SuiteFacts, error) {
	result, err := e.evaluateOnce(ctx, deviceView{}, false)
	if errors.Is(err, pyconfig.ErrNoPython) {
		return pyconfig.SuiteFacts{}, nil // evaluate reports it
	}
	if err != nil {
		return pyconfig.SuiteFacts{}, err
	}
	e.previewedTargets = buildTargetsOf(result)
	return result.Facts, nil
}

// narrowAll drops the devices that the file leaves out of sycl_devices=all.
func (e *fileEvaluator) narrowAll(ctx context.Context, survey *devices.Survey) error {
	result, err := e.evaluateOnce(ctx, viewOfAll(survey.Listed), false)
	if err != nil && !errors.Is(err, pyconfig.ErrNoPython) {
		return err
	}
	if err == nil && result.Failure == nil && !slices.Contains(result.Dir.Devices, "all") {
		survey.Selections = slices.DeleteFunc(survey.Selections, func(s devices.Selection) bool {
			return !slices.Contains(result.Dir.Devices, s.Selector.String())
		})
	}
	return nil
}

// evaluate returns nil, after a warning, if the file cannot be evaluated.
func (e *fileEvaluator) evaluate(ctx context.Context) (*fileValues, error) {
	m := e.builder.machine
	values := &fileValues{deviceFeatures: map[*Device]features.Set{}, unsafePaths: e.unsafePaths()}
	views := deviceViews(m)
	for i, view := range slices.Backward(views) { // the first view gives the global values, so Python keeps it
		result, err := e.evaluateOnce(ctx, view, i == 0)
		switch {
		case errors.Is(err, pyconfig.ErrNoPython):
			e.warnOfFailure(err.Error())
			return nil, nil
		case err != nil:
			return nil, err
		case result.Failure != nil && result.Failure.Deliberate:
			return nil, fmt.Errorf("%w\n  To run without that file's rules, give --builtin-profile", result.Failure)
		case result.Failure != nil:
			e.warnOfFailure(result.Failure.Error())
			return nil, nil
		}
		for _, d := range view.described {
			values.deviceFeatures[d] = result.Dir.DeviceFeatures[typeName(d)]
		}
		values.SuiteResult = result
	}
	e.builder.in.SuiteFile.Python.Show(ctx, values.Printed, values.Messages)
	if slices.ContainsFunc(values.Messages, func(m pyconfig.Message) bool { return m.Level == diag.Error }) {
		e.builder.in.Log.Notef("to run without the rules of %s, give --builtin-profile", e.path)
	}
	if root := values.Dir.ExecRoot; root != e.workDir && root != e.builder.in.Base.ExecRoot {
		e.builder.in.Log.Report(diag.Warning, e.path,
			"e2elit ignores this change of config.test_exec_root; give --exec-root instead")
	}
	return values, nil
}

func (e *fileEvaluator) evaluateOnce(ctx context.Context, view deviceView, keep bool) (*pyconfig.SuiteResult, error) {
	unlock, err := lockWorkDir(ctx, e.workDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return e.builder.in.SuiteFile.Python.EvaluateSuite(ctx, pyconfig.SuiteRequest{
		Path:    e.path,
		Seed:    e.seed(view),
		Setup:   e.setup(view),
		Keep:    keep,
		Timeout: e.prober.options.Timeout,
		Programs: func(ctx context.Context, call pyconfig.Call) (pyconfig.Answer, error) {
			if call.List != nil {
				return e.answer(ctx, view, *call.List)
			}
			return e.prober.compileForFile(ctx, *call.Compile)
		},
	})
}
