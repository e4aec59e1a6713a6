package proc

import (
	"fmt"
	"slices"
)

// signalNames has Linux's numbers, because a log may be read on another system than wrote it.
// macOS differs only in SIGBUS and SIGSYS.
var signalNames = map[int]string{
	1: "SIGHUP (hangup)", 2: "SIGINT (interrupt)", 3: "SIGQUIT (quit)", 4: "SIGILL (illegal instruction)",
	5: "SIGTRAP (trap)", 6: "SIGABRT (abort)", 7: "SIGBUS (bus error)", 8: "SIGFPE (arithmetic exception)",
	9: "SIGKILL (killed)", 11: "SIGSEGV (segmentation fault)", 13: "SIGPIPE (broken pipe)", 14: "SIGALRM (alarm)",
	15: "SIGTERM (terminated)", 24: "SIGXCPU (CPU time limit)", 25: "SIGXFSZ (file size limit)",
	31: "SIGSYS (bad system call)",
}

// exceptionNames has the NTSTATUS values with which Windows ends a program.
var exceptionNames = map[uint32]string{
	0x80000003: "STATUS_BREAKPOINT",
	0xC0000005: "STATUS_ACCESS_VIOLATION",
	0xC0000017: "STATUS_NO_MEMORY",
	0xC000001D: "STATUS_ILLEGAL_INSTRUCTION",
	0xC0000094: "STATUS_INTEGER_DIVIDE_BY_ZERO",
	0xC00000FD: "STATUS_STACK_OVERFLOW",
	0xC0000135: "STATUS_DLL_NOT_FOUND",
	0xC0000139: "STATUS_ENTRYPOINT_NOT_FOUND",
	0xC0000142: "STATUS_DLL_INIT_FAILED",
	0xC0000374: "STATUS_HEAP_CORRUPTION",
	0xC0000409: "STATUS_STACK_BUFFER_OVERRUN (also raised by abort)",
}

// DescribeCrash names the signal, or Windows' exception, that an exit status stands for. It returns "" for a
// program that exited by itself.
func DescribeCrash(status int64) string {
	const mostSignals = 64
	switch code := uint32(status); {
	case status < 0 && signalNames[int(-status)] != "":
		return "signal " + signalNames[int(-status)]
	case status < 0 && status >= -mostSignals:
		return fmt.Sprintf("signal %d", -status)
	case exceptionNames[code] != "":
		return fmt.Sprintf("exception %#x, %s", code, exceptionNames[code])
	case code&0xBFFF0000 == 0x80000000: // a warning or an error of the system
		return fmt.Sprintf("exception %#x", code)
	}
	return ""
}

// DescribeShellCrash is [DescribeCrash] for the status of a shell or a launcher, which reports signal N as 128 + N.
// It takes only the signals of crashes for that, because a program may exit with any number.
func DescribeShellCrash(status int64) string {
	if slices.Contains([]int64{4, 6, 7, 8, 9, 11}, status-128) {
		return DescribeCrash(128 - status)
	}
	return ""
}
