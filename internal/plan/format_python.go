package plan

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// pythonFormat is any format whose behaviour only Python knows. Its own code decides whether and how a test runs.
type pythonFormat struct {
	suite.OneTestPerFile
	devices     []*sycl.Device // of a SYCL format, which may use any of them
	isBuildOnly bool
}

func newPythonFormat(dir *config.Dir, machine *sycl.Machine) (_ format, err error) {
	var f pythonFormat
	if machine != nil {
		f.isBuildOnly = machine.Mode == sycl.BuildOnly
		f.devices, err = machine.DevicesOf(dir)
	}
	return f, err
}

func (pythonFormat) parser() *directives.Parser { return nil }
func (pythonFormat) machine() *sycl.Machine     { return nil }

// TestsInFolder implements [suite.Format].
func (f pythonFormat) TestsInFolder(ctx context.Context, folder suite.Folder, files []string) ([]suite.Test, error) {
	switch dir := folder.Dir; {
	case !dir.Python.FindsOwnTests:
		return f.OneTestPerFile.TestsInFolder(ctx, folder, files)
	case dir.Unavailable != nil:
		return guessTests(folder, files), nil
	}
	return folder.FindInPython(ctx, folder.Path, false)
}

// TestsInFile implements [suite.Format].
func (f pythonFormat) TestsInFile(ctx context.Context, folder suite.Folder, file string) ([]suite.Test, error) {
	switch dir := folder.Dir; {
	case !dir.Python.FindsOwnTests || dir.Standalone:
		return f.OneTestPerFile.TestsInFile(ctx, folder, file)
	case dir.Unavailable != nil:
		return []suite.Test{{Path: file}}, nil
	}
	return folder.FindInPython(ctx, file, true)
}

// guessTests stands in for a format that cannot be asked, so that the filters can tell whether a run needs it.
func guessTests(folder suite.Folder, files []string) (tests []suite.Test) {
	for _, file := range files {
		name := path.Base(file)
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, folder.Options.ConfigPrefix+".") {
			tests = append(tests, suite.Test{Path: file})
		}
	}
	if folder.Options.Log.First(folder.Dir.Unavailable.Error()) {
		folder.Options.Log.Warnf("tests that are not files cannot be found: %v", folder.Dir.Unavailable)
	}
	return tests
}

func (f pythonFormat) decide(d *draft) error {
	dir := d.test.Dir
	if dir.Unavailable != nil {
		return dir.Unavailable
	}
	// The format reads its configuration's conditions itself.
	added := func(all, ofConfig []directives.Condition) (texts []string) {
		for _, condition := range all[min(len(ofConfig), len(all)):] {
			texts = append(texts, condition.Text)
		}
		return texts
	}
	request := pyconfig.TestRequest{
		Format: dir.Python.Handle, Test: pyconfig.NoHandle, Path: d.test.Path,
		Marks: pyconfig.Marks{
			TimeoutSeconds: int(d.plan.Timeout.Seconds()),
			Variables:      d.planner.inputs.Variables,
			Requires:       added(d.requires, dir.Requires),
			Unsupported:    added(d.unsupported, dir.UnsupportedOn),
			XFails:         added(d.xfail, dir.XFail),
			XFailNot:       d.isListedIn(d.planner.options.XFailNot),
			ExcludeXFail:   d.planner.options.ExcludeXFail,
		},
	}
	if d.test.Made != nil {
		request.Test, _ = d.test.Made.Detail.(pyconfig.Handle)
	}
	step := runner.Step{Command: "# Python runs it, because " + dir.WhyPython(), Phase: runner.PhaseRun}
	if f.isBuildOnly {
		step.Phase = runner.PhaseBuild
		step.Compiles = true
	}
	candidates := make([]Candidate, len(f.devices))
	for i, device := range f.devices {
		candidates[i].Device = device
	}
	step.Slots = physicalDevices(candidates...)
	d.plan.Dir = dir.ExecRoot
	test := pythonTest{workers: d.planner.inputs.Python, request: request, name: d.plan.Test}
	d.delegate(test.execute, step)
	return nil
}

type pythonTest struct {
	workers *pyconfig.Workers
	request pyconfig.TestRequest
	name    runner.Test
}

func (t pythonTest) execute(ctx context.Context, attempt runner.Attempt) (runner.Outcome, error) {
	var e pyconfig.Execution
	start := time.Now()
	timedOut, err := attempt.WithinLimit(ctx, func(ctx context.Context) (status int, err error) {
		if e, err = t.workers.Execute(ctx, t.request); e.Result == nil {
			status = e.Status
		}
		return status, err
	})
	var outcome runner.Outcome
	switch {
	case err != nil:
		return outcome, err
	case timedOut:
		outcome.Verdict = runner.Timeout
		outcome.Log = fmt.Sprintf("Timeout: Reached timeout of %d seconds\n", t.request.Marks.TimeoutSeconds)
		if e.Result != nil {
			outcome.Log += "\n" + e.Result.Log
		}
	case e.Result == nil:
		outcome.Verdict = runner.Unresolved
		outcome.Log = "The Python process of the test's format ended with " + proc.DescribeStatus(e.Status) + ".\n"
	default:
		outcome = t.outcomeOf(e.Result, start)
	}
	if e.Printed != "" {
		outcome.Log += "\nOutput of the test's format:\n--\n" + strings.TrimSuffix(e.Printed, "\n") + "\n--\n"
	}
	outcome.Leaks = e.Leaks
	return outcome, nil
}

func (t pythonTest) outcomeOf(result *pyconfig.TestResult, start time.Time) runner.Outcome {
	outcome := runner.Outcome{
		Log: result.Log, Attempts: result.Attempts, MaxAttempts: result.MaxAttempts,
		ReplacedByCases: result.ReplacedByCases,
	}
	outcome.Verdict, outcome.Extras = verdictOf(result)
	for _, reported := range result.Cases {
		c := runner.Result{Test: t.name, Log: reported.Log, Start: start, Attempts: 1, MaxAttempts: 1}
		c.Test.Path = reported.Path
		c.CaseName = reported.Name
		c.Verdict, c.Extras = verdictOf(&reported)
		if reported.Seconds != nil {
			c.Elapsed = time.Duration(*reported.Seconds * float64(time.Second))
		}
		start = start.Add(c.Elapsed)
		outcome.Cases = append(outcome.Cases, c)
	}
	return outcome
}

// verdictOf returns nil extras if the verdict says it all.
func verdictOf(result *pyconfig.TestResult) (runner.Verdict, *runner.Extras) {
	verdict, code := report.VerdictOf(runner.Code{Name: result.Code, Label: result.Label}, result.Failed)
	if code == nil && len(result.Metrics)+len(result.MicroResults) == 0 {
		return verdict, nil
	}
	extras := &runner.Extras{Code: code, Metrics: metricsOf(result)}
	for _, micro := range result.MicroResults {
		extras.MicroResults = append(extras.MicroResults, runner.MicroResult{
			Name: micro.Name, Code: micro.Code, Failed: micro.Failed, Log: micro.Log, Seconds: micro.Seconds,
			Metrics: metricsOf(&micro),
		})
	}
	return verdict, extras
}

func metricsOf(result *pyconfig.TestResult) (metrics []runner.Metric) {
	for _, metric := range result.Metrics {
		metrics = append(metrics, runner.Metric(metric))
	}
	return metrics
}
