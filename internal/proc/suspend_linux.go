package proc

import (
	"runtime"
	"syscall"
	"unsafe"
)

// A signalAction holds the kernel's struct sigaction, which starts with the handler. Zero is the default action.
type signalAction [8]uintptr

const handlerIgnore = 1

// swapSuspendAction returns the action for SIGTSTP, and replaces it unless next is nil.
// Package os/signal can neither see that this signal was ignored at start, nor restore its default action.
func swapSuspendAction(next *signalAction) (previous signalAction) {
	const maskSize = 8
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGTSTP),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&previous)), maskSize, 0, 0)
	return previous
}

func suspensionIgnored() bool { return swapSuspendAction(nil)[0] == handlerIgnore }

// suspendSelf returns when this process is continued. Unlike SIGSTOP, the
// default action of SIGTSTP does nothing if there is no shell that could continue it.
func suspendSelf() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	caught := swapSuspendAction(&signalAction{})
	_ = syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGTSTP)
	swapSuspendAction(&caught)
}
