//go:build unix

package proc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Go cannot run our code between fork and exec. A command with a umask or limits therefore
// starts as this program under launcherName, which sets them and then executes the command.
// Its arguments are the umask, the limits, the program's path and the program's arguments.
const (
	launcherName   = "e2elit-launcher"
	launcherErrors = 3 // the descriptor on which it says that it is ready, and why it failed
	launcherReady  = "ready "
)

var resources = map[Resource]int{
	AddressSpace: syscall.RLIMIT_AS,
	StackSize:    syscall.RLIMIT_STACK,
	OpenFiles:    syscall.RLIMIT_NOFILE,
	FileSize:     syscall.RLIMIT_FSIZE,
	CoreSize:     syscall.RLIMIT_CORE,
}

// A launch is what has to be executed for a command.
type launch struct {
	path   string
	args   []string
	files  []*os.File
	errors *Drain           // from the launcher; nil if the command needs none
	report *strings.Builder // what errors received
	// restricted says that the command's own limits may leave it too little to start.
	restricted bool
}

func prepareLaunch(cmd Command) (launch, error) {
	l := launch{path: cmd.Path, args: cmd.Args, files: []*os.File{cmd.Stdin, cmd.Stdout, cmd.Stderr}}
	if cmd.Umask == nil && len(cmd.Limits) == 0 {
		return l, nil
	}
	umask := ""
	if cmd.Umask != nil {
		umask = strconv.Itoa(*cmd.Umask)
	}
	var limits strings.Builder
	for _, limit := range cmd.Limits {
		fmt.Fprintf(&limits, "%d=%d ", resources[limit.Resource], min(limit.Value, unlimited))
		l.restricted = l.restricted || limit.Resource != CoreSize
	}
	self, err := ownProgram()
	if err != nil {
		return l, err
	}
	l.path = self
	l.args = append([]string{launcherName, umask, limits.String(), cmd.Path}, cmd.Args...)
	l.report = &strings.Builder{}
	l.errors, err = Collect(l.report)
	if err != nil {
		return l, err
	}
	l.files = append(l.files, l.errors.File)
	return l, nil
}

// finish is called when the process has ended, and returns the launcher's error, if any.
func (l launch) finish() error {
	if l.errors == nil {
		return nil
	}
	l.errors.Close()
	report, ready := strings.CutPrefix(l.report.String(), launcherReady)
	if !ready { // Go's runtime exits like any failing program if it cannot get threads or memory
		return HostFault(errors.New(launcherName + " could not start"))
	}
	number, step, failed := strings.Cut(report, " ")
	if !failed {
		return nil
	}
	errno, _ := strconv.Atoi(number)
	err := os.NewSyscallError(step, syscall.Errno(errno))
	if l.restricted {
		return limitError{err}
	}
	return err
}

func init() {
	if len(os.Args) >= 4 && os.Args[0] == launcherName {
		syscall.CloseOnExec(launcherErrors)
		_, _ = syscall.Write(launcherErrors, []byte(launcherReady))
		step, err := limitAndExec(os.Args[1], os.Args[2], os.Args[3], os.Args[4:])
		_, _ = syscall.Write(launcherErrors, fmt.Appendf(nil, "%d %s", errnoOf(err), step))
		syscall.Exit(127)
	}
}

// limitAndExec sets the umask and limits, and replaces this process. It returns only on failure.
func limitAndExec(umask, limits, path string, args []string) (step string, err error) {
	if mask, err := strconv.Atoi(umask); err == nil {
		syscall.Umask(mask)
	}
	values := map[int]*syscall.Rlimit{}
	for _, field := range strings.Fields(limits) {
		var resource int
		var limit syscall.Rlimit
		if _, err := fmt.Sscanf(field, "%d=%d", &resource, &limit.Cur); err != nil {
			return "ulimit", err
		}
		limit.Max = limit.Cur
		values[resource] = &limit
	}
	exec := prepareExec(path, args, os.Environ())
	for resource, limit := range values {
		if err := syscall.Setrlimit(resource, limit); err != nil {
			return "ulimit", err
		}
	}
	return "exec", exec()
}

func errnoOf(err error) syscall.Errno {
	errno := syscall.EINVAL
	errors.As(err, &errno)
	return errno
}

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return -int(status.Signal())
	}
	return status.ExitStatus()
}

// isKnownHelper reports whether a process outlives its command by design. Only Windows has such processes.
func (process) isKnownHelper() bool { return false }
