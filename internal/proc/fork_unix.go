//go:build unix && !linux

package proc

import "syscall"

// Leaks names nothing, because the members of a process group cannot be listed portably.
func (f Fork) Leaks() []string { return nil }

// KillPrograms kills nothing, for the same reason.
func (f Fork) KillPrograms() bool { return false }

// Terminate sends the worker SIGTERM.
func (f Fork) Terminate() { _ = syscall.Kill(f.Worker, syscall.SIGTERM) }

// Kill ends the worker's process group.
func (f Fork) Kill() (unkillable []string) {
	_ = syscall.Kill(-f.Worker, syscall.SIGKILL)
	return nil
}
