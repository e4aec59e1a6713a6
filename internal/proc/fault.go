package proc

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"syscall"
)

// A hostFault is a failure of the means by which programs are started, such as a keeper.
type hostFault struct{ error }

func (f hostFault) Unwrap() error { return f.error }

// HostFault marks an error so that [IsHostFault] holds for it.
func HostFault(err error) error { return hostFault{err} }

// A limitError is a failure to start under limits that the command itself asked for.
type limitError struct{ error }

func (e limitError) Unwrap() error { return e.error }

var (
	unixShortages = []syscall.Errno{
		syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.EAGAIN, syscall.ENOBUFS,
	}
	windowsShortages = []syscall.Errno{
		4,    // ERROR_TOO_MANY_OPEN_FILES
		8,    // ERROR_NOT_ENOUGH_MEMORY
		14,   // ERROR_OUTOFMEMORY
		89,   // ERROR_NO_PROC_SLOTS
		164,  // ERROR_MAX_THRDS_REACHED
		1450, // ERROR_NO_SYSTEM_RESOURCES
		1455, // ERROR_COMMITMENT_LIMIT
		1816, // ERROR_NOT_ENOUGH_QUOTA
	}
)

// IsHostFault reports whether an error is this process's own trouble: it is short of descriptors, memory or
// processes, or cannot start programs at all. Such an error says nothing about a test or a device.
func IsHostFault(err error) bool {
	if _, marked := errors.AsType[hostFault](err); marked {
		return true
	}
	if _, askedFor := errors.AsType[limitError](err); askedFor {
		return false
	}
	shortages := unixShortages
	if runtime.GOOS == "windows" {
		shortages = windowsShortages
	}
	return slices.ContainsFunc(shortages, func(errno syscall.Errno) bool { return errors.Is(err, errno) })
}

type faultHandlerKey struct{}

// StopAtHostFault calls work with a context that ends as soon as a [Capture] under it meets a host fault, and then
// returns that fault. So work may pass over programs that fail without taking our own trouble for their answer.
func StopAtHostFault(parent context.Context, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	err := work(context.WithValue(ctx, faultHandlerKey{}, stop))
	if cause := context.Cause(ctx); parent.Err() == nil && cause != nil {
		return cause
	}
	return err
}

// reportIfHostFault tells the nearest StopAtHostFault, if there is one.
func reportIfHostFault(ctx context.Context, err error) {
	if stop, ok := ctx.Value(faultHandlerKey{}).(context.CancelCauseFunc); ok && IsHostFault(err) {
		stop(err)
	}
}
