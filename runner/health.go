package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
)

// A step that fails on a device says nothing about its test until the device is known to work. So the
// device is probed after each such step. If the probe fails, the device is marked down and a recovery
// starts. When the recovery ends, it decides the cause of each step that failed on the device meanwhile.

const (
	probeTries = 3               // a driver may need a moment
	hungProbe  = 2 * time.Second // a probe that takes this long to fail is not repeated
)

// probePause is the time between two tries of a probe.
var probePause = 500 * time.Millisecond

// A failureCause says whether the test or its device is at fault for a failed step.
// For a step on several devices, the greatest value wins.
type failureCause int

const (
	testFailed      failureCause = iota // the device is not involved, and the verdict stands
	deviceFailed                        // the verdict means nothing, so the test is run again
	testBrokeDevice                     // the verdict stands, and the test is not run again
	causeUnknown                        // the device could not be checked, so there is no verdict
)

// A failedStep is a step that failed or timed out on a device, and whose cause is not yet known.
type failedStep struct {
	testName  string
	device    *device
	timedOut  bool
	exclusive bool // no other step was using the device

	probePassed bool // the device answered after the step
	cause       failureCause
	decided     chan struct{} // closed when a recovery has set cause
}

// diagnose ends the lease of a step that failed or timed out, and finds the cause.
// The test has a worker again when it returns, unless the run has been stopped.
func (x *execution) diagnose(ctx context.Context, held *lease, timedOut, exclusive bool) failureCause {
	pool := x.scheduler.pool
	options := &x.scheduler.options
	steps := make([]*failedStep, len(held.devices))
	for i, d := range held.devices {
		steps[i] = &failedStep{
			testName:  x.test.Name(),
			device:    d,
			timedOut:  timedOut,
			exclusive: exclusive,
			decided:   make(chan struct{}),
		}
	}
	concurrent := pool.addFailedSteps(steps)
	for _, step := range steps {
		span := Span{Phase: PhaseCheck, Device: step.device.spec.Name, Worker: x.worker.number, Start: time.Now()}
		x.scheduler.probeAfter(ctx, step)
		span.Elapsed = time.Since(span.Start)
		x.addSpan(span)
	}
	pool.release(held)
	// Another step on the device may be hanging, and turn out to have broken it. Waiting for that step pays
	// only if the device can be reset. With a limit on failures, the user wants a quick answer instead.
	if options.Reset != nil && options.MaxFailures == 0 {
		for _, other := range concurrent {
			x.awaitWithoutWorker(ctx, other.ended)
		}
	}
	cause := testFailed
	for _, step := range steps {
		if !pool.dropIfDeviceWorks(step) && x.awaitWithoutWorker(ctx, step.decided) {
			cause = max(cause, step.cause)
		} else if !step.probePassed && x.scheduler.faulted.Load() {
			cause = causeUnknown
		}
	}
	if !x.worker.held {
		x.acquire(request{})
	}
	return cause
}

// probeAfter probes the device of a failed step, unless it is already down, and starts a recovery if the probe fails.
func (s *scheduler) probeAfter(ctx context.Context, step *failedStep) {
	probe := s.pool.beginProbe(step)
	if probe == nil {
		return
	}
	started := activetime.Now()
	err := s.callForDevice(ctx, s.options.Probe, step.device.spec)
	wentDown, inUseByOthers := s.pool.endProbe(probe, err == nil)
	if wentDown {
		// A quick failure may be temporary, and the device may answer again once a hung step has ended.
		probeAgain := inUseByOthers || activetime.Now()-started < hungProbe
		s.goRecover(func() { s.recoverDevice(ctx, step, err, probeAgain) })
	}
}

// goRecover runs a recovery that the pool has counted as in progress.
func (s *scheduler) goRecover(recovery func()) {
	go func() {
		defer s.pool.endRecovery()
		s.stopOnPanic(recovery)
	}()
}

// recoverDevice waits for the steps on a device that is down to end, and tries to bring the device back.
// The device is the one of trigger, after which the probe failed with problem.
func (s *scheduler) recoverDevice(ctx context.Context, trigger *failedStep, problem error, probeAgain bool) {
	d := trigger.device
	down := DeviceChanged{Device: d.spec.Name, State: DeviceDown, Cause: problem.Error(), Suspect: trigger.testName}
	s.events <- queuedEvent{event: down}
	steps := s.pool.awaitIdle(d)
	wasBlocked, lost := s.pool.awaitUnblocked(d)
	if ctx.Err() != nil {
		return
	}
	if lost { // to a process that could not be killed, which has been reported
		s.pool.setRecoveryResult(d, DeviceLost, steps, firstToFail(steps))
		return
	}

	// One recovery at a time, because the loss of one device can make the probe of another fail.
	s.recovering.Lock()
	defer s.recovering.Unlock()
	if probeAgain || wasBlocked {
		problem = s.probeWithRetries(ctx, d.spec)
	}
	if problem != nil && s.options.Reset != nil {
		problem = s.resetDevice(ctx, d.spec, problem)
	}
	if ctx.Err() != nil {
		return
	}
	first := firstToFail(steps)
	change := DeviceChanged{Device: d.spec.Name, State: DeviceRecovered, Suspect: first.testName}
	if problem != nil {
		change.State = DeviceLost
		change.Cause = problem.Error()
	}
	s.events <- queuedEvent{event: change}
	s.pool.setRecoveryResult(d, change.State, steps, first)
}

// decideCause returns the cause of a step's failure, once the recovery of its device has ended.
func (s *failedStep) decideCause(isFirst, recovered bool) failureCause {
	switch {
	// The first step to fail may only have found the device broken. It is blamed if it
	// hung, if it had the device to itself, or if it cannot be run again to find out.
	case isFirst && (s.timedOut || s.exclusive || !recovered):
		return testBrokeDevice
	case s.probePassed && !recovered: // the device still worked after this step, which cannot be run again
		return testFailed
	}
	return deviceFailed
}

// resetDevice returns nil if the device answers after its reset.
func (s *scheduler) resetDevice(ctx context.Context, d Device, problem error) error {
	if err := s.callForDevice(ctx, s.options.Reset, d); err != nil {
		return fmt.Errorf("%w; the reset failed: %w", problem, err)
	}
	if err := s.probeWithRetries(ctx, d); err != nil {
		return fmt.Errorf("after the reset: %w", err)
	}
	return nil
}

func (s *scheduler) probeWithRetries(ctx context.Context, d Device) error {
	for try := 1; ; try++ {
		started := activetime.Now()
		err := s.callForDevice(ctx, s.options.Probe, d)
		if err == nil || try == probeTries || activetime.Now()-started >= hungProbe {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(probePause):
		}
	}
}

// firstToFail returns the first step that timed out, or else the first after which the device did not answer.
// There is always one of the latter, because only a failed probe starts a recovery.
func firstToFail(steps []*failedStep) *failedStep {
	at := slices.IndexFunc(steps, func(s *failedStep) bool { return s.timedOut })
	if at < 0 {
		at = slices.IndexFunc(steps, func(s *failedStep) bool { return !s.probePassed })
	}
	return steps[at]
}
