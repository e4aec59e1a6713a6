package proc

import (
	"os"
	"syscall"
)

// FatalSignals returns the signals that can be caught and that end a process by default.
func FatalSignals() []os.Signal { return []os.Signal{syscall.SIGINT, syscall.SIGTERM} }

// DiedOfOutsideSignal reports whether an exit status is death by a signal. On Windows none is.
func DiedOfOutsideSignal(int) bool { return false }

// ForwardSuspension does nothing, because Windows has no Ctrl-Z.
func ForwardSuspension() {}

// IsLimitSignal reports whether a signal is the kernel's notice of a limit. On Windows none is.
func IsLimitSignal(os.Signal) bool { return false }
