package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/proc"
)

// A process that is stuck in a driver survives SIGKILL, and still has its device. Such a device is blocked:
// it gets no work until the process is gone, and is lost if that takes too long.

var (
	// stuckTimeout is how long a stuck process gets to end. After a reset it gets a third of that again.
	stuckTimeout = 30 * time.Second
	// closeTree is replaced in tests, which cannot make a process unkillable.
	closeTree = (*proc.Tree).Close
)

// noteLeftovers records the commands of a step that still have processes, under the devices that the step used.
func (a *attempt) noteLeftovers(held *lease, commands []proc.Gone) {
	if held == nil || len(commands) == 0 {
		return
	}
	if a.leftovers == nil {
		a.leftovers = map[*device][]proc.Gone{}
	}
	for _, d := range held.devices {
		a.leftovers[d] = append(a.leftovers[d], commands...)
	}
}

// blockDevices keeps work off each device on which a command has processes that could not be killed.
func (a *attempt) blockDevices(ctx context.Context, unkillable []string) {
	s := a.execution.scheduler
	alive := a.shellOptions.Tree.Alive()
	problem := fmt.Errorf("it is held by a process that could not be killed: %s", strings.Join(unkillable, ", "))
	for d, commands := range a.leftovers {
		stuck := stuckProcesses{
			device:   d,
			testName: a.execution.test.Name(),
			commands: slices.DeleteFunc(commands, func(c proc.Gone) bool { return !slices.Contains(alive, c) }),
			problem:  problem,
		}
		if len(stuck.commands) > 0 {
			wasUsable := s.pool.block(d)
			s.goRecover(func() { s.unblockWhenGone(ctx, stuck, wasUsable) })
		}
	}
}

// stuckProcesses are what one attempt has left on one device.
type stuckProcesses struct {
	device   *device
	testName string
	commands []proc.Gone
	problem  error // names the processes
}

// unblockWhenGone waits for stuck processes to end, and reports what becomes of their device.
func (s *scheduler) unblockWhenGone(ctx context.Context, stuck stuckProcesses, wasUsable bool) {
	change := DeviceChanged{Device: stuck.device.spec.Name, Suspect: stuck.testName}
	if wasUsable {
		change.State = DeviceDown
		change.Cause = stuck.problem.Error()
		s.events <- queuedEvent{event: change}
	}
	problem := stuck.await(ctx, stuckTimeout)
	if problem != nil && s.options.Reset != nil {
		problem = s.resetBlocked(ctx, stuck)
	}
	if ctx.Err() != nil {
		return
	}
	change.State = DeviceRecovered
	change.Cause = ""
	if problem != nil {
		change.State = DeviceLost
		change.Cause = problem.Error()
	}
	if s.pool.endBlock(stuck.device, change) {
		s.events <- queuedEvent{event: change}
	}
}

// await returns nil if the processes end in time.
func (p stuckProcesses) await(ctx context.Context, timeout time.Duration) error {
	limit, cancel := activetime.WithTimeout(ctx, timeout)
	defer cancel()
	for _, gone := range p.commands {
		select {
		case <-gone:
		case <-limit.Done():
			return p.problem
		}
	}
	return nil
}

// resetBlocked returns nil if a reset ends the stuck processes, and the device answers afterwards.
func (s *scheduler) resetBlocked(ctx context.Context, stuck stuckProcesses) error {
	s.pool.awaitIdle(stuck.device)
	s.recovering.Lock()
	defer s.recovering.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := s.callForDevice(ctx, s.options.Reset, stuck.device.spec); err != nil {
		return fmt.Errorf("%w; the reset failed: %w", stuck.problem, err)
	}
	if err := stuck.await(ctx, stuckTimeout/3); err != nil || s.options.Probe == nil {
		return err
	}
	return s.probeWithRetries(ctx, stuck.device.spec)
}
