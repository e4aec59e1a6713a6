//go:build unix

package proc

// A Fork is a part of a [Tree] that can be killed by itself. A program of the tree has forked a supervisor,
// which adopts orphans, and that has forked a worker, which leads a process group.
// The supervisor must not be reaped while the Fork is in use, so that its process ID stays its own.
type Fork struct{ Supervisor, Worker int }
