package proc

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A keeper is this program started again, to be the parent of one command at a time. It is a child
// subreaper, so whatever the command starts stays its descendant, however it detaches. That makes
// ownership exact without marking the processes, and "nothing is left" is one call of wait4.
const (
	keeperName = "e2elit-keeper"
	// The keeper's descriptors: a socket for requests, and a pipe for replies.
	keeperSocket  = 3
	keeperReplies = 4
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		runKeeper()
	}
}

// runKeeper serves requests until its owner is gone. It runs on the main thread,
// which is what the signal mask and the children's death signal belong to.
func runKeeper() {
	null, err := setUpKeeper()
	if err != nil {
		syscall.Exit(1)
	}
	go killWhenOwnerDies()
	buffer := make([]byte, 64<<10)
	for {
		awaitBriefly(keeperSocket)
		req, err := receiveRequest(keeperSocket, buffer)
		if err != nil {
			syscall.Exit(0)
		}
		r := execute(req, null)
		r.send(keeperReplies)
		if r.leftRunning {
			reapAll(0)
			reply{}.send(keeperReplies)
		}
	}
}

// setUpKeeper makes this process a subreaper. It returns a descriptor of the null device.
func setUpKeeper() (null int, err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	name := []byte(keeperName + "\x00")
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)

	// Catching these lets the keeper survive a signal sent to a whole job. It also
	// gives children the default action where e2elit inherited "ignore", as under nohup.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT,
		unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil); err != nil {
		return 0, err
	}

	// Descriptors that e2elit itself inherited must not reach the tests.
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return 0, err
	}
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
	return syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
}

// execute runs the command of a request to its end.
func execute(req request, null int) reply {
	files := make([]uintptr, len(req.files))
	for i, fd := range req.files {
		files[i] = uintptr(fd)
		if fd == noFile {
			files[i] = uintptr(null)
		}
	}
	pid, err := syscall.ForkExec(req.path, req.args, &syscall.ProcAttr{
		Dir:   req.dir,
		Env:   req.env,
		Files: files,
		// With a group of its own, a test's "kill 0" does not reach the keeper.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	})
	for _, fd := range req.files {
		if fd != noFile {
			_ = syscall.Close(fd)
		}
	}
	if err != nil {
		return reply{errno: errnoOf(err)}
	}
	if handle, err := unix.PidfdOpen(pid, 0); err == nil {
		awaitBriefly(handle)
		_ = syscall.Close(handle)
	}
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if ended == pid {
			return reply{status: exitStatus(status), leftRunning: reapAll(syscall.WNOHANG)}
		}
		if err != nil && err != syscall.EINTR {
			return reply{errno: errnoOf(err)}
		}
	}
}

// awaitBriefly waits a few milliseconds for a descriptor without telling Go's scheduler. A system call that the
// scheduler sees block wakes its monitor thread, which costs about a tenth of a short command's time.
func awaitBriefly(fd int) {
	poll := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	timeout := unix.NsecToTimespec(int64(5 * time.Millisecond))
	_, _, _ = syscall.RawSyscall6(unix.SYS_PPOLL,
		uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
}

// reapAll collects children that have ended, and reports whether any are still running.
func reapAll(options int) (leftRunning bool) {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WALL|options, nil)
		if pid <= 0 && err != syscall.EINTR {
			return err == nil
		}
	}
}

// killWhenOwnerDies ends the keeper's descendants when its owner dies. The main thread
// exits once it has reaped them all and finds the socket closed.
func killWhenOwnerDies() {
	socket := []unix.PollFd{{Fd: keeperSocket, Events: unix.POLLRDHUP}}
	for socket[0].Revents == 0 {
		_, _ = unix.Poll(socket, -1)
	}
	self := []*group{{pid: os.Getpid()}}
	for pause := time.Millisecond; pause < 10*time.Second; pause *= 2 {
		for _, p := range membersOf(self) {
			p.kill()
		}
		time.Sleep(pause)
	}
	syscall.Exit(1)
}
