package runner

import (
	"fmt"
	"slices"
)

// deviceHealth is what the pool knows about whether a device works. The pool's mutex guards it.
type deviceHealth struct {
	state          DeviceState // empty until the device first goes down
	lossMessage    string      // why tests are skipped, if the device is lost
	probes         int         // in progress
	blockingProbes int         // those of them that keep new steps off the device
	failedSteps    []*failedStep
	recovering     bool // a recovery will decide the cause of failedSteps
	blocks         int  // attempts whose unkillable processes are being waited for
}

// lose is final.
func (d *device) lose(suspect string) {
	if d.health.state != DeviceLost {
		d.health.state = DeviceLost
		d.health.lossMessage = fmt.Sprintf("%s was lost after %s", d.spec.Name, suspect)
	}
}

func (h *deviceHealth) isDownOrLost() bool { return h.state == DeviceDown || h.state == DeviceLost }

func (h *deviceHealth) acceptsWork() bool {
	return !h.isDownOrLost() && h.blockingProbes == 0 && h.blocks == 0
}

// lostDeviceFor returns a lost device that one of the steps cannot do without, or nil.
func (p *pool) lostDeviceFor(steps []Step) *device {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range steps {
		r := steps[i].request()
		if lost := p.lostDeviceForLocked(&r); lost != nil {
			return lost
		}
	}
	return nil
}

// lostDeviceForLocked returns a lost device that a request cannot do without, or nil.
func (p *pool) lostDeviceForLocked(r *request) *device {
	isLost := func(id string) bool { return p.deviceLocked(id).health.state == DeviceLost }
	if at := slices.IndexFunc(r.allOf, isLost); at >= 0 {
		return p.deviceLocked(r.allOf[at])
	}
	isLeft := func(id string) bool { return !isLost(id) }
	if len(r.oneOf) > 0 && !slices.ContainsFunc(r.oneOf, isLeft) {
		return p.deviceLocked(r.oneOf[0])
	}
	return nil
}

// addFailedSteps records each step on its device, and returns the leases that are now held on those devices.
func (p *pool) addFailedSteps(steps []*failedStep) (concurrent []*lease) {
	p.update(func() {
		for _, step := range steps {
			d := step.device
			d.health.failedSteps = append(d.health.failedSteps, step)
			concurrent = append(concurrent, d.leases...)
		}
	})
	return concurrent
}

// dropIfDeviceWorks forgets a failed step that no recovery is concerned with, and reports whether it did.
func (p *pool) dropIfDeviceWorks(step *failedStep) (dropped bool) {
	p.update(func() {
		health := &step.device.health
		at := slices.Index(health.failedSteps, step)
		if at >= 0 && !health.recovering {
			health.failedSteps = slices.Delete(health.failedSteps, at, at+1)
			dropped = true
		}
	})
	return dropped
}

// An activeProbe is a probe between beginProbe and endProbe.
type activeProbe struct {
	step     *failedStep
	blocking bool // it keeps new steps off the device
}

// beginProbe records that the device of a failed step is being probed. It returns nil if the device is already down.
func (p *pool) beginProbe(step *failedStep) (probe *activeProbe) {
	p.update(func() {
		health := &step.device.health
		if health.isDownOrLost() {
			return
		}
		// A single failure is usually the test's own, so only a timeout or a second failure holds up other tests.
		probe = &activeProbe{step: step, blocking: step.timedOut || health.probes > 0}
		health.probes++
		if probe.blocking {
			health.blockingProbes++
		}
	})
	return probe
}

// endProbe records a probe's result. If the device went down, the caller must recover it and then call endRecovery.
func (p *pool) endProbe(probe *activeProbe, passed bool) (wentDown, inUseByOthers bool) {
	p.update(func() {
		d := probe.step.device
		d.health.probes--
		if probe.blocking {
			d.health.blockingProbes--
		}
		probe.step.probePassed = passed
		inUseByOthers = len(d.leases) > 1
		wentDown = !passed && p.ctx.Err() == nil && !d.health.isDownOrLost()
		if wentDown {
			d.health.state = DeviceDown
			d.health.recovering = true
			p.active++
		}
	})
	return wentDown, inUseByOthers
}

// awaitIdle waits until no step is using a device that is down, and returns the steps that failed on it.
// It returns early if the run is stopped.
func (p *pool) awaitIdle(d *device) []*failedStep {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(d.leases) > 0 && p.ctx.Err() == nil {
		p.changed.Wait()
	}
	return d.health.failedSteps
}

// setRecoveryResult gives a device its new state, and each step that failed on it its cause.
func (p *pool) setRecoveryResult(d *device, state DeviceState, steps []*failedStep, first *failedStep) {
	p.update(func() {
		if state == DeviceLost {
			d.lose(first.testName)
		} else if d.health.state != DeviceLost {
			d.health.state = state
		}
		d.health.recovering = false
		d.health.failedSteps = nil
		for _, step := range steps {
			step.cause = step.decideCause(step == first, state == DeviceRecovered)
			close(step.decided)
		}
	})
}

// block keeps new steps off a device. The caller must call endBlock, unless the run is stopped, and then endRecovery.
func (p *pool) block(d *device) (wasUsable bool) {
	p.update(func() {
		wasUsable = !d.health.isDownOrLost() && d.health.blocks == 0
		d.health.blocks++
		p.active++
	})
	return wasUsable
}

// endBlock applies the outcome of a block, and reports whether that makes the device usable or newly lost.
func (p *pool) endBlock(d *device, outcome DeviceChanged) (changed bool) {
	p.update(func() {
		d.health.blocks--
		if outcome.State == DeviceLost {
			changed = d.health.state != DeviceLost
			d.lose(outcome.Suspect)
		} else {
			changed = !d.health.isDownOrLost() && d.health.blocks == 0
		}
	})
	return changed
}

// awaitUnblocked waits for the blocks of an idle device to end, or for the run to stop.
func (p *pool) awaitUnblocked(d *device) (wasBlocked, lost bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasBlocked = d.health.blocks > 0
	for d.health.blocks > 0 && p.ctx.Err() == nil {
		p.changed.Wait()
	}
	return wasBlocked, d.health.state == DeviceLost
}

// endRecovery lets the run end, which it does not while a recovery is in progress.
func (p *pool) endRecovery() { p.update(func() { p.active-- }) }
