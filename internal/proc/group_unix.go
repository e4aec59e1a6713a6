//go:build unix && !linux

package proc

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const unlimited = unix.RLIM_INFINITY

// A group is a process group. A process that moves to another one escapes.
type group struct {
	leader  *os.Process
	pid     int
	command string
	launch  launch
}

// A process stands for all the members of a group, which cannot be listed portably.
type process struct {
	pid      int
	group    *group
	detached bool
	stopped  bool // never known here
}

func ownProgram() (string, error) { return os.Executable() }

func prepareExec(path string, args, env []string) func() error {
	return func() error { return syscall.Exec(path, args, env) }
}

func startGroup(cmd Command) (*group, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, HostFault(err)
	}
	defer func() { _ = null.Close() }()
	l, err := prepareLaunch(cmd)
	if err != nil {
		return nil, HostFault(err)
	}
	for i, file := range l.files {
		if file == nil {
			l.files[i] = null
		}
	}
	leader, err := os.StartProcess(l.path, l.args, &os.ProcAttr{
		Dir:   cmd.Dir,
		Env:   append([]string{}, cmd.Env...), // nil would mean our own environment
		Files: l.files,
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		_ = l.finish() // the launcher never ran
		return nil, errnoOf(err)
	}
	return &group{leader: leader, pid: leader.Pid, command: strings.Join(cmd.Args, " "), launch: l}, nil
}

func (g *group) wait() (status int, leftRunning bool, err error) {
	state, err := g.leader.Wait()
	err = errors.Join(err, g.launch.finish())
	if err != nil {
		return 0, g.alive(), err
	}
	return exitStatus(state.Sys().(syscall.WaitStatus)), g.alive(), nil
}

func (g *group) alive() bool { return syscall.Kill(-g.pid, 0) != syscall.ESRCH }

func (g *group) waitEmpty() {
	for g.alive() {
		time.Sleep(20 * time.Millisecond)
	}
}

func (g *group) release() {}

func membersOf(groups []*group) []process {
	var members []process
	for _, g := range groups {
		if g.alive() {
			members = append(members, process{pid: g.pid, group: g})
		}
	}
	return members
}

func (p process) kill() { p.signal(syscall.SIGKILL) }

func (p process) signal(number syscall.Signal) { _ = syscall.Kill(-p.pid, number) }

func suspensionIgnored() bool { return false }

// suspendSelf returns when this process is continued.
func suspendSelf() { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) }

func commandLines(processes []process) (lines []string) {
	for _, p := range processes {
		lines = append(lines, "process group of "+p.group.command)
	}
	return lines
}

// Shutdown ends the helper processes that are idle. This system needs none.
func Shutdown() {}
