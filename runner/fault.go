package runner

import (
	"context"
	"fmt"

	"github.com/e2elit/e2elit/internal/base/panics"
	"github.com/e2elit/e2elit/internal/proc"
)

// A fault is the runner's own trouble: a panic, or a lack of descriptors, memory or processes.
// It stops the run, and is never the verdict of a test or the loss of a device.

// stopForFault stops the run because the host could not do something for a test or a device.
func (s *scheduler) stopForFault(subject string, err error) {
	s.faulted.Store(true)
	s.stop(fmt.Errorf("a problem of this machine, not of %s: %w", subject, err))
}

// stopOnPanic calls f, and stops the run if it panics.
func (s *scheduler) stopOnPanic(f func()) {
	if caught := panics.Catch(f); caught != nil {
		s.faulted.Store(true)
		s.firstPanic.CompareAndSwap(nil, caught)
		s.stop(caught)
	}
}

// stopCause returns why the run was stopped, or nil. A panic wins over an earlier cause, so that it is not lost.
func (s *scheduler) stopCause(ctx context.Context) error {
	if caught := s.firstPanic.Load(); caught != nil {
		return caught.WithStack()
	}
	return context.Cause(ctx)
}

// callForDevice calls Options.Probe or Options.Reset, and stops the run if that could not be carried out.
func (s *scheduler) callForDevice(ctx context.Context, call func(context.Context, Device) error, d Device) error {
	err := proc.StopAtHostFault(ctx, func(ctx context.Context) error { return call(ctx, d) })
	if proc.IsHostFault(err) {
		s.stopForFault(d.Name, err)
	}
	return err
}

// freeMemory calls Options.FreeMemory, which the pool does on any goroutine and under its mutex.
func (s *scheduler) freeMemory() (bytes uint64) {
	s.stopOnPanic(func() { bytes = s.options.FreeMemory() })
	return bytes
}
