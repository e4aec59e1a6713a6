package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
)

const (
	// exitGrace is how long Close waits, so that a process that is about to exit is not reported as a leak.
	exitGrace = 100 * time.Millisecond
	// How long to wait for killed processes to end, in Run and in Close.
	cancelTimeout = 500 * time.Millisecond
	closeTimeout  = time.Second
	// busyTimeout bounds the wait for a program that is still open for writing.
	busyTimeout = time.Second
)

// ErrClosed is returned for a command whose tree was closed before it started.
var ErrClosed = errors.New("the process tree is closed")

// A Tree owns the programs that it runs and all their descendants.
// While none of them is alive it holds no process, descriptor or goroutine.
type Tree struct {
	// mu is held from listing processes to killing them, so that a group
	// cannot pass to another tree in between.
	mu     sync.Mutex
	jobs   []*job
	leaked []string
	closed bool
}

// A job is one command and whatever it starts. Each system has its own types group and process.
type job struct {
	group  *group
	ended  bool          // the command itself is over
	killed bool          // its processes have been sent a kill
	empty  chan struct{} // closed when all its processes are gone
}

type commandResult struct {
	status int
	err    error
}

// NewTree returns an empty tree. The caller must Close it.
func NewTree() *Tree { return &Tree{} }

// Run is an [Exec], and safe for concurrent use. What the program leaves running lives until Close.
// When ctx ends the whole tree is killed, and Run returns even if something cannot be killed.
func (t *Tree) Run(ctx context.Context, cmd Command) (int, error) {
	for _, texts := range [][]string{{cmd.Path, cmd.Dir}, cmd.Args, cmd.Env} {
		if slices.ContainsFunc(texts, func(s string) bool { return strings.IndexByte(s, 0) >= 0 }) {
			return 0, startError(cmd, errors.New("an argument or variable contains a NUL byte"))
		}
	}
	// A program that was just written may fail with ETXTBSY, because a fork elsewhere
	// in this process briefly shares the descriptor through which it was written.
	for pause := time.Millisecond; ; pause *= 2 {
		status, err := t.runOnce(ctx, cmd)
		if !errors.Is(err, syscall.ETXTBSY) || pause > busyTimeout/2 {
			return status, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (t *Tree) runOnce(ctx context.Context, cmd Command) (int, error) {
	if ctx.Err() != nil {
		return t.cancel(ctx)
	}
	j, err := t.start(cmd)
	if err != nil {
		return 0, startError(cmd, err)
	}
	result := make(chan commandResult, 1)
	go t.monitor(j, result)
	select {
	case <-ctx.Done():
		return t.cancel(ctx)
	case r := <-result:
		if ctx.Err() != nil {
			return t.cancel(ctx)
		}
		if r.err != nil {
			return 0, startError(cmd, r.err)
		}
		return r.status, nil
	}
}

// cancel kills the tree because ctx has ended, and returns what Run returns then.
func (t *Tree) cancel(ctx context.Context) (int, error) {
	t.kill(cancelTimeout)
	return 0, ctx.Err()
}

func startError(cmd Command, err error) error {
	return &os.PathError{Op: "run", Path: cmd.Path, Err: err}
}

func (t *Tree) start(cmd Command) (*job, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, ErrClosed
	}
	g, err := startGroup(cmd)
	if err != nil {
		return nil, err
	}
	running.add(g)
	j := &job{group: g, empty: make(chan struct{})}
	t.jobs = append(t.jobs, j)
	return j, nil
}

// monitor reports the end of a job's command, and removes the job once all its processes are gone.
func (t *Tree) monitor(j *job, result chan<- commandResult) {
	status, leftRunning, err := j.group.wait()
	if leftRunning {
		t.mu.Lock()
		j.ended = true
		t.mu.Unlock()
		result <- commandResult{status, err}
		j.group.waitEmpty()
	}
	t.mu.Lock()
	t.jobs = slices.DeleteFunc(t.jobs, func(other *job) bool { return other == j })
	t.mu.Unlock()
	running.remove(j.group)
	j.group.release()
	close(j.empty)
	if !leftRunning {
		result <- commandResult{status, err}
	}
}

// Gone is closed when a command and all the processes that it started have ended.
type Gone <-chan struct{}

// Alive returns a channel for each command that still has a process. A command's channel is always the same.
func (t *Tree) Alive() (commands []Gone) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.jobs {
		commands = append(commands, j.empty)
	}
	return commands
}

// Close kills what is left. It names the processes that had outlived or left their command,
// now or when a context ended, and those that could not be killed, as in "pid 12 (sleep 60)".
func (t *Tree) Close() (leaked, unkillable []string) {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	gone := t.awaitEmpty(exitGrace)
	if !gone {
		gone = t.kill(closeTimeout)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if !gone {
		unkillable = describe(t.members())
	}
	survived := func(name string) bool { return slices.Contains(unkillable, name) }
	return slices.DeleteFunc(slices.Clone(t.leaked), survived), unkillable
}

// kill kills all processes and reports whether the tree became empty. It repeats because processes may fork meanwhile.
func (t *Tree) kill(timeout time.Duration) bool {
	t.killMembers()
	deadline := activetime.Now() + timeout
	for pause := 5 * time.Millisecond; !t.awaitEmpty(min(pause, deadline-activetime.Now())); pause *= 2 {
		t.killMembers()
		if activetime.Now() > deadline {
			return t.awaitEmpty(5 * time.Millisecond)
		}
	}
	return true
}

func (t *Tree) killMembers() {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := t.members()
	for _, j := range t.jobs {
		t.noteLeaks(j, members)
	}
	for _, p := range members {
		p.kill()
	}
}

// maxNamedLeaks keeps a test that forks without end from flooding its log.
const maxNamedLeaks = 100

// noteLeaks records, before a job is first killed, its processes that outlived or left its command.
func (t *Tree) noteLeaks(j *job, members []process) {
	if j.killed {
		return // any new orphans result from that kill
	}
	j.killed = true
	var leaks []process
	for _, p := range members {
		isLeak := p.group == j.group && (j.ended || p.detached) && !p.isKnownHelper()
		if isLeak && len(t.leaked)+len(leaks) < maxNamedLeaks {
			leaks = append(leaks, p)
		}
	}
	t.leaked = append(t.leaked, describe(leaks)...)
}

func (t *Tree) members() []process {
	if len(t.jobs) == 0 {
		return nil
	}
	groups := make([]*group, len(t.jobs))
	for i, j := range t.jobs {
		groups[i] = j.group
	}
	return membersOf(groups)
}

func (t *Tree) awaitEmpty(timeout time.Duration) bool {
	t.mu.Lock()
	jobs := slices.Clone(t.jobs)
	t.mu.Unlock()
	if len(jobs) == 0 {
		return true
	}
	limit, cancel := activetime.WithTimeout(context.Background(), timeout)
	defer cancel()
	for _, j := range jobs {
		select {
		case <-j.empty:
		case <-limit.Done():
			return false
		}
	}
	return true
}

func describe(processes []process) (names []string) {
	if len(processes) == 0 {
		return nil
	}
	for i, line := range commandLines(processes) {
		oneLine := strings.Join(strings.Fields(line), " ")
		names = append(names, fmt.Sprintf("pid %d (%.200s)", processes[i].pid, oneLine))
	}
	return names
}
