//go:build unix

package proc

import (
	"os"
	"runtime"
	"slices"
	"syscall"
)

// FatalSignals returns the signals that can be caught and that end a process by default, but for SIGPIPE.
func FatalSignals() (signals []os.Signal) {
	others := []syscall.Signal{
		syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGPIPE, syscall.SIGCHLD, syscall.SIGURG, syscall.SIGWINCH,
		syscall.SIGCONT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU,
	}
	last := syscall.Signal(64) // the last real-time signal
	if runtime.GOOS != "linux" {
		const sigInfo = 29
		last = 31
		others = append(others, syscall.SIGIO, sigInfo)
	}
	for number := syscall.Signal(1); number <= last; number++ {
		if !slices.Contains(others, number) {
			signals = append(signals, number)
		}
	}
	return signals
}

// DiedOfOutsideSignal reports whether an exit status is death by a signal that does not stand for a crash,
// and that may have been sent to this process too.
func DiedOfOutsideSignal(status int) bool {
	crashes := []syscall.Signal{
		syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV,
		syscall.SIGSYS,
	}
	number := syscall.Signal(-status)
	return status < 0 && !slices.Contains(crashes, number) && slices.Contains(FatalSignals(), os.Signal(number))
}

// IsLimitSignal reports whether a signal is the kernel's notice of a limit on CPU time or file size.
func IsLimitSignal(s os.Signal) bool { return s == syscall.SIGXCPU || s == syscall.SIGXFSZ }
