package proc

import (
	"slices"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
)

func (f Fork) members() []process { return membersOf([]*group{{pid: f.Supervisor}}) }

// programs returns the members apart from the worker.
func (f Fork) programs() []process {
	return slices.DeleteFunc(f.members(), func(p process) bool { return p.pid == f.Worker })
}

// Leaks names the programs that the worker has left running, as [Tree.Close] does.
func (f Fork) Leaks() []string {
	left := repeatUntilNone(exitGrace, f.programs, func(process) {})
	left = slices.DeleteFunc(left, process.isKnownHelper)
	return describe(left[:min(len(left), maxNamedLeaks)])
}

// KillPrograms spares the worker. It reports whether there was anything to kill.
func (f Fork) KillPrograms() bool {
	programs := f.programs()
	for _, p := range programs {
		p.kill()
	}
	return len(programs) > 0
}

// Terminate sends the worker SIGTERM.
func (f Fork) Terminate() {
	for _, p := range f.members() {
		if p.pid == f.Worker {
			p.signal(syscall.SIGTERM)
		}
	}
}

// Kill ends the worker and its programs, and names those that could not be killed. The supervisor then exits.
func (f Fork) Kill() (unkillable []string) {
	return describe(repeatUntilNone(closeTimeout, f.members, process.kill))
}

func repeatUntilNone(timeout time.Duration, list func() []process, each func(process)) (left []process) {
	deadline := activetime.Now() + timeout
	for pause := time.Millisecond; ; pause *= 2 {
		if left = list(); len(left) == 0 || activetime.Now() > deadline {
			return left
		}
		for _, p := range left {
			each(p)
		}
		time.Sleep(pause)
	}
}
