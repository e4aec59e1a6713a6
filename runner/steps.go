package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
)

// request returns the devices that the step needs, before any placement is chosen.
func (s *Step) request() request {
	if len(s.Placements) == 0 {
		return request{allOf: s.Slots}
	}
	ids := make([]string, len(s.Placements))
	for i, placement := range s.Placements {
		ids[i] = placement.Slot
	}
	return request{oneOf: ids}
}

func (s *Step) needsDevice() bool { return len(s.Slots) > 0 || len(s.Placements) > 0 }

// runSteps executes the plan in the internal shell, up to the first step that fails.
func (a *attempt) runSteps(ctx context.Context) error {
	lines, err := a.parseSteps()
	if err != nil {
		return err
	}
	sh := shell.New(a.shellOptions)
	defer func() {
		a.closeTree(ctx)
		a.output.stdout = sh.Close()
		a.result.usageError = sh.HadUsageError()
		if a.result.usageError && a.plan.ExpectFailure {
			a.output.addNote("XFAIL does not cover a builtin or a redirection that is used wrongly")
		}
	}()
	builds := a.execution.builds.newTracker(a.plan.TempBase+".tmp", a.options.reuseBuilds)
	progress := a.newProgressTracker()
	for i := range a.plan.Steps {
		step := &a.plan.Steps[i]
		if builds.canSkip(step, lines[i]) {
			sh.Note(step.Label + " is not run again, because what it built is unchanged")
			continue
		}
		if effects, skip := progress.canSkip(i, step, sh); skip {
			a.skipPassedStep(sh, step, effects)
			continue
		}
		leftRunning, err := a.runStep(ctx, i, func(held *lease) error {
			return a.runLine(ctx, sh, step, lines[i], held)
		})
		passed := err == nil && a.output.status == 0 && a.result.verdict == ""
		progress.record(i, step, sh, a.placements[step.Device], passed && !leftRunning)
		if !passed {
			return err
		}
		builds.recordOutputs()
	}
	return nil
}

// parseSteps parses every step before any runs, so that a syntax error in the last line keeps the first from running.
func (a *attempt) parseSteps() ([]*shell.Line, error) {
	lines := make([]*shell.Line, len(a.plan.Steps))
	for i := range a.plan.Steps {
		step := &a.plan.Steps[i]
		line, err := shell.Parse(step.Command)
		if err != nil {
			a.result.failure = &Failure{Line: step.Line, Phase: step.Phase}
			return nil, a.errorAt(step, err)
		}
		lines[i] = line
	}
	return lines, nil
}

// errorAt adds a step's file and line to an error.
func (a *attempt) errorAt(step *Step, err error) error {
	return fmt.Errorf("%s:%d: %w", a.execution.test.File, step.Line, err)
}

// runStep waits for what a step needs, runs the step, and gives back what it held.
func (a *attempt) runStep(ctx context.Context, index int, run func(held *lease) error) (leftRunning bool, err error) {
	step := &a.plan.Steps[index]
	held, stopped := a.acquireFor(step)
	if stopped {
		return false, context.Cause(ctx)
	}
	if held != nil && held.lost != nil {
		// The next attempt finds another placement, or is skipped.
		a.result.verdict = Skipped
		a.result.skipReason = held.lost.health.lossMessage
		a.result.cause = deviceFailed
		return false, nil
	}
	tree := a.shellOptions.Tree
	earlier := tree.Alive()
	a.printed.device = step.Device
	a.programFailed.Store(false)
	usedBefore := a.timeUsed
	err = run(held)
	a.execution.addTimeOn(step.Device, a.timeUsed-usedBefore)
	leftovers := slices.DeleteFunc(tree.Alive(), func(c proc.Gone) bool { return slices.Contains(earlier, c) })
	a.noteLeftovers(held, leftovers)
	if held != nil {
		a.release(ctx, held, index, err)
	}
	if err != nil || a.output.status != 0 {
		a.result.failure = &Failure{Line: step.Line, Phase: step.Phase, Device: step.Device, step: index}
	}
	if err != nil && !errors.Is(err, errTimeout) {
		err = a.errorAt(step, err)
	}
	return len(leftovers) > 0, err
}

// runLine runs a step's command, or the command of its chosen placement. The lease may be nil.
func (a *attempt) runLine(ctx context.Context, sh *shell.Shell, step *Step, line *shell.Line, held *lease) error {
	if len(step.Placements) > 0 {
		placed, err := shell.Parse(step.Placements[a.placements[step.Device]].Command)
		if err != nil {
			return err
		}
		line = placed
	}
	span := Span{Phase: step.Phase}
	if step.Compiles && step.Device == "" {
		span.Phase = PhaseBuild // also on a run line
	}
	if held != nil && len(held.devices) > 0 {
		span.Device = held.devices[0].spec.Name
	}
	return a.withTimeLimit(ctx, span, func(ctx context.Context) (err error) {
		a.output.status, err = sh.Run(ctx, step.Label, line)
		a.explainFailedLine(sh.LastFailure(), step, held)
		return err
	})
}

// acquireFor waits for a step's devices, or for the memory of its compile. The lease is nil if it needs neither.
func (a *attempt) acquireFor(step *Step) (held *lease, stopped bool) {
	switch {
	case step.needsDevice():
		held = a.acquireDevices(step)
	case step.Compiles && a.execution.scheduler.options.FreeMemory != nil:
		held = a.execution.acquire(request{needsMemory: true})
	default:
		return nil, false
	}
	return held, held == nil
}

// acquireDevices keeps to the placement that an earlier step chose. It returns nil if the run is stopped first.
func (a *attempt) acquireDevices(step *Step) *lease {
	r := step.request()
	if position, chosen := a.placements[step.Device]; chosen && len(r.oneOf) > 0 {
		r = request{allOf: r.oneOf[position : position+1]}
	}
	r.exclusive = a.isExclusive(step)
	held := a.execution.acquire(r)
	if held != nil && len(r.oneOf) > 0 {
		a.placements[step.Device] = held.choice
	}
	return held
}

// isExclusive reports whether a step must have its devices to itself. In a retry that is the one that failed.
func (a *attempt) isExclusive(step *Step) bool {
	failed := a.options.progress.failedDevice
	return a.options.exclusive && (failed == "" || step.Device == "" || step.Device == failed)
}

// release ends a step's lease. If a program failed or timed out on a device, it first checks the device's health.
func (a *attempt) release(ctx context.Context, held *lease, index int, err error) {
	scheduler := a.execution.scheduler
	timedOut := errors.Is(err, errTimeout)
	failed := err == nil && a.output.status != 0
	canProbe := scheduler.options.Probe != nil && len(held.devices) > 0
	if canProbe && (failed || timedOut) {
		a.closeTree(ctx) // a process that the test left running may be what blocks the device
		a.result.cause = a.execution.diagnose(ctx, held, timedOut, a.isExclusive(&a.plan.Steps[index]))
		return
	}
	if canProbe && err == nil && a.programFailed.Load() {
		// A line with `not` or `|| true` passes on a dead device too.
		a.result.cause = a.execution.diagnose(ctx, held, false, a.isExclusive(&a.plan.Steps[index]))
		if a.result.cause != testFailed {
			a.output.status = 1
			a.output.addNote("The line expects a program to fail, but the device was down")
		}
		return
	}
	// A process that is left may turn out to be unkillable, so the device is kept until that is known.
	// That is safe only if the attempt will not wait for another device.
	needsDevice := func(step Step) bool { return step.needsDevice() }
	hasLeftovers := func(d *device) bool { return len(a.leftovers[d]) > 0 }
	if slices.ContainsFunc(held.devices, hasLeftovers) &&
		(err != nil || failed || !slices.ContainsFunc(a.plan.Steps[index+1:], needsDevice)) {
		a.keptLease = held
		return
	}
	scheduler.pool.release(held)
}
