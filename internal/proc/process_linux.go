package proc

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is a living member of a group.
type process struct {
	pid      int
	group    *group
	detached bool // it does not descend from the group's command any more

	parent    int
	leader    bool   // of a process group
	zombie    bool   // ended, with all its threads
	stopped   bool   // by a signal
	startTime uint64 // tells it from a later process with the same pid
	name      string
}

// membersOf lists the descendants of keepers. Parents come before their
// children, so that a shell is killed before it can react to its child's death.
func membersOf(groups []*group) []process {
	children := childrenByParent()
	var members []process
	for _, g := range groups {
		queue := children[g.pid]
		// A keeper has no child when it starts a command, so all but the oldest are orphans that it adopted.
		slices.SortFunc(queue, func(a, b process) int {
			return cmp.Or(cmp.Compare(a.startTime, b.startTime), cmp.Compare(a.pid, b.pid))
		})
		for i := range queue {
			queue[i].detached = i > 0
		}
		for ; len(queue) > 0; queue = queue[1:] {
			p := queue[0]
			for _, child := range children[p.pid] {
				child.detached = p.detached
				queue = append(queue, child)
			}
			delete(children, p.pid) // the listing is not atomic, so it could hold a cycle
			p.group = g
			if !p.zombie {
				members = append(members, p)
			}
		}
	}
	return members
}

func childrenByParent() map[int][]process {
	children := map[int][]process{}
	dir, err := os.Open("/proc")
	if err != nil {
		return children
	}
	names, _ := dir.Readdirnames(0)
	_ = dir.Close()
	for _, name := range names {
		if name[0] > '9' { // not a process ID
			continue
		}
		if p, ok := readProcess(name); ok {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	return children
}

// Fields of /proc/PID/stat, counted from the one after the name. See proc_pid_stat(5).
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statThreads = 17
	statStart   = 19
)

func readProcess(pid string) (p process, ok bool) {
	fd, err := syscall.Open("/proc/"+pid+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return p, false
	}
	var buffer [1024]byte
	n, _ := syscall.Read(fd, buffer[:])
	_ = syscall.Close(fd)
	stat := buffer[:max(n, 0)]
	nameStart := bytes.IndexByte(stat, '(')
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if nameStart < 0 || nameEnd < nameStart || len(fields) <= statStart {
		return p, false
	}
	p.name = string(stat[nameStart+1 : nameEnd])
	p.pid, _ = strconv.Atoi(pid)
	p.parent, _ = strconv.Atoi(fields[statParent])
	p.startTime, _ = strconv.ParseUint(fields[statStart], 10, 64)
	p.leader = fields[statGroup] == pid
	p.zombie = fields[statState] == "Z" && fields[statThreads] == "1"
	p.stopped = fields[statState] == "T"
	return p, true
}

// reread reports false if the process is gone. The listing may be old enough for its pid to have been reused.
func (p process) reread() (now process, exists bool) {
	now, ok := readProcess(strconv.Itoa(p.pid))
	return now, ok && now.startTime == p.startTime
}

func (p process) signal(number syscall.Signal) {
	if _, exists := p.reread(); exists {
		_ = syscall.Kill(p.pid, number)
	}
}

func (p process) kill() {
	now, exists := p.reread()
	if !exists {
		return
	}
	if now.leader {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL) // reaches children forked since the listing
	}
	_ = syscall.Kill(p.pid, syscall.SIGKILL)
}

// commandLines returns the arguments of each process, or only its name if they cannot be read in time.
// Reading them takes a lock, which a process that is stuck in a driver may hold for ever.
func commandLines(processes []process) []string {
	lines := make([]string, len(processes))
	for i, p := range processes {
		lines[i] = p.name
	}
	read := make(chan string, len(processes))
	go func() {
		for _, p := range processes {
			data, _ := os.ReadFile("/proc/" + strconv.Itoa(p.pid) + "/cmdline")
			read <- strings.ReplaceAll(string(data), "\x00", " ")
		}
	}()
	for i := range lines {
		select {
		case line := <-read:
			lines[i] = cmp.Or(line, lines[i])
		case <-time.After(cancelTimeout):
			return lines
		}
	}
	return lines
}
