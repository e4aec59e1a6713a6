package debugrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/runner"
)

// A target is the step to debug.
type target struct {
	plan *plan.Plan
	step int
	// failed has the arguments of the programs that failed in that step, if it has been tried.
	failed [][]string
}

// isForDebugging reports whether a step is one that a test is about, and not part of its build or its checks.
func (j *job) isForDebugging(step runner.Step) bool {
	return plan.MachineOf(j.test) == nil || step.Phase == runner.PhaseRun && !step.Compiles
}

func (j *job) chooseTarget(ctx context.Context, plans []*plan.Plan) (target, error) {
	var all, candidates []target
	var lines []string
	for _, p := range plans {
		for i, step := range p.Steps {
			all = append(all, target{plan: p, step: i})
			lines = append(lines, fmt.Sprint(step.Line))
			if j.isForDebugging(step) {
				candidates = append(candidates, target{plan: p, step: i})
			}
		}
	}
	if line := j.options.Line; line > 0 {
		if at := slices.Index(lines, fmt.Sprint(line)); at >= 0 {
			return all[at], nil
		}
		slices.SortFunc(lines, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		return target{}, fmt.Errorf("--line %d: the commands of %s begin at the lines %s",
			line, j.test.Name(), strings.Join(slices.Compact(lines), ", "))
	}
	if len(candidates) == 0 {
		return target{}, fmt.Errorf("%s has no %%{run} line that this mode executes, so there is no program to debug; "+
			"for another of its lines, give --line N", j.test.Name())
	}
	if t := candidates[0]; len(candidates) == 1 {
		if programs, _ := likeliestPrograms(t.plan, t.plan.Steps[t.step]); len(programs) <= 1 {
			return t, nil // trying it first would only cost time, all of it if the test hangs
		}
	}
	j.log.Notef("running %s to see which line fails", j.test.Name())
	for _, p := range plans {
		if t, failed, err := j.try(ctx, p); failed || err != nil {
			return t, err
		}
	}
	onDevice := slices.IndexFunc(candidates, func(t target) bool { return t.plan.Steps[t.step].Device != "" })
	if onDevice < 0 {
		onDevice = len(candidates) - 1
	}
	j.log.Notef("no line fails; --line N chooses one")
	return candidates[onDevice], nil
}

// try runs a plan. If it fails in a line that only checks, the target is the last line before it that runs a program.
func (j *job) try(ctx context.Context, p *plan.Plan) (t target, failed bool, err error) {
	var mu sync.Mutex
	options := j.runner
	options.Repeat, options.RetryRuns, options.Debugger = 0, 0, nil
	options.Intercept = func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		status, note, err := j.intercept(ctx, cmd, next)
		mu.Lock()
		defer mu.Unlock()
		if status != 0 {
			t.failed = append(t.failed, cmd.Args)
		}
		return status, note, err
	}
	tried := p.Plan
	tried.Retries = 0
	tried.Interpreter = runner.InternalShell // which alone tells the line
	var result *runner.Result
	jobs := []runner.Job{{Tests: []runner.Test{p.Test}, Plan: func() []runner.Plan { return []runner.Plan{tried} }}}
	err = runner.Run(ctx, jobs, options, func(event runner.Event) {
		if finished, isResult := event.(runner.Finished); isResult {
			result = finished.Result
		}
	})
	if err != nil || result.Failure == nil {
		return target{}, false, err
	}
	failure := result.Failure
	t.plan = p
	t.step = slices.IndexFunc(p.Steps, func(s runner.Step) bool {
		return s.Line == failure.Line && s.Device == failure.Device
	})
	if t.step < 0 || p.Steps[t.step].Compiles {
		return t, true, lineFailed{failure.Line, result.Log}
	}
	for i := t.step; i >= 0 && !startsOwnProgram(p, p.Steps[t.step]); i-- {
		if j.isForDebugging(p.Steps[i]) && (p.Steps[i].Device != "" || startsOwnProgram(p, p.Steps[i])) {
			t.step = i
			break
		}
	}
	if !j.isForDebugging(p.Steps[t.step]) {
		return t, true, lineFailed{failure.Line, result.Log}
	}
	return t, true, nil
}

// intercept puts compiles through the cache, if there is one.
func (j *job) intercept(ctx context.Context, cmd proc.Command, next proc.Exec) (status int, note string, err error) {
	if j.runner.Intercept != nil {
		return j.runner.Intercept(ctx, cmd, next)
	}
	status, err = next(ctx, cmd)
	return status, "", err
}
