package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// A group is e2elit's connection to a keeper (see keeper_linux.go). Idle keepers are kept for later commands.
type group struct {
	pid     int
	socket  int
	replies *os.File
	buffer  []byte
	launch  launch // of the current command
	lost    bool   // the keeper has been killed
}

const maxIdleKeepers = 256

var idle struct {
	mu      sync.Mutex
	keepers []*group
}

var errKeeperKilled = HostFault(errors.New("its " + keeperName + " process was killed or could not start"))

// ownProgramPath works even if this program's file has been replaced.
const ownProgramPath = "/proc/self/exe"

func ownProgram() (string, error) { return ownProgramPath, nil }

func startGroup(cmd Command) (*group, error) {
	if !filepath.IsAbs(cmd.Dir) { // a keeper has a working directory of its own
		here, err := os.Getwd()
		if err != nil {
			return nil, HostFault(err)
		}
		cmd.Dir = here + "/" + cmd.Dir
	}
	l, err := prepareLaunch(cmd)
	if err != nil {
		return nil, HostFault(err)
	}
	req := request{path: l.path, dir: cmd.Dir, args: l.args, env: cmd.Env}
	for _, file := range l.files {
		req.files = append(req.files, int(file.Fd())) // noFile for nil
	}
	g, err := submit(req)
	runtime.KeepAlive(l.files)
	if err != nil {
		_ = l.finish() // the launcher never ran
		return nil, HostFault(err)
	}
	g.launch = l
	return g, nil
}

// submit hands a request to an idle keeper, skipping any that was killed, or else to a new one.
func submit(req request) (*group, error) {
	for g := takeIdle(); g != nil; g = takeIdle() {
		if err := g.send(req); err == nil {
			return g, nil
		}
		g.stop()
	}
	g, err := newKeeper()
	if err != nil {
		return nil, fmt.Errorf("starting %s from %s: %w", keeperName, ownProgramPath, err)
	}
	if err := g.send(req); err != nil {
		g.stop()
		return nil, err
	}
	return g, nil
}

func takeIdle() *group {
	idle.mu.Lock()
	defer idle.mu.Unlock()
	last := len(idle.keepers) - 1
	if last < 0 {
		return nil
	}
	g := idle.keepers[last]
	idle.keepers = idle.keepers[:last]
	return g
}

func newKeeper() (*group, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = null.Close() }()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = syscall.Close(ends[1]) }()
	replies, replyEnd, err := os.Pipe()
	if err != nil {
		_ = syscall.Close(ends[0])
		return nil, err
	}
	defer func() { _ = replyEnd.Close() }()
	pid, err := syscall.ForkExec(ownProgramPath, []string{keeperName}, &syscall.ProcAttr{
		Dir: "/",
		Env: []string{"GOMAXPROCS=1", "GOGC=25"}, // there is a keeper for each running command, so keep it small
		Files: []uintptr{
			null.Fd(), null.Fd(), null.Fd(),
			keeperSocket:  uintptr(ends[1]),
			keeperReplies: replyEnd.Fd(),
		},
		Sys: &syscall.SysProcAttr{Setpgid: true}, // so that the terminal's Ctrl-C does not reach it
	})
	if err != nil {
		_ = syscall.Close(ends[0])
		_ = replies.Close()
		return nil, err
	}
	return &group{pid: pid, socket: ends[0], replies: replies}, nil
}

func (g *group) send(req request) error {
	data, rights := req.encode(g.buffer)
	g.buffer = data
	for len(data) > 0 {
		sent, err := syscall.SendmsgN(g.socket, data, rights, nil, syscall.MSG_NOSIGNAL)
		if err == nil {
			data = data[sent:]
			rights = nil // the descriptors go with the first part
		} else if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
	return nil
}

// wait returns when the command has ended.
func (g *group) wait() (status int, leftRunning bool, err error) {
	r, err := receiveReply(g.replies)
	launchErr := g.launch.finish()
	switch {
	case err != nil:
		g.lost = true
		return 0, false, errKeeperKilled
	case r.errno != 0:
		return 0, false, r.errno
	}
	return r.status, r.leftRunning, launchErr
}

// waitEmpty returns when the processes that the command left running have ended.
func (g *group) waitEmpty() {
	_, err := receiveReply(g.replies)
	g.lost = err != nil
}

// release makes the keeper available to another command.
func (g *group) release() {
	g.launch = launch{}
	idle.mu.Lock()
	reusable := !g.lost && len(idle.keepers) < maxIdleKeepers
	if reusable {
		idle.keepers = append(idle.keepers, g)
	}
	idle.mu.Unlock()
	if !reusable {
		g.stop()
	}
}

// stop ends a keeper that has no descendants.
func (g *group) stop() {
	_ = syscall.Close(g.socket)
	_ = g.replies.Close()
	_ = syscall.Kill(g.pid, syscall.SIGKILL)
	for {
		if _, err := syscall.Wait4(g.pid, nil, 0, nil); err != syscall.EINTR {
			return
		}
	}
}

// Shutdown ends the helper processes that are idle. Later commands start new ones.
func Shutdown() {
	var stopping sync.WaitGroup
	for g := takeIdle(); g != nil; g = takeIdle() {
		stopping.Go(g.stop)
	}
	stopping.Wait()
}
