//go:build unix

package proc

import (
	"syscall"
)

// maxPipeSize is the most that an unprivileged process can make a pipe hold.
const maxPipeSize = 1 << 20

// pipeReader is the state of the goroutine that reads. Unix needs none.
type pipeReader struct{} //nolint:unused // Drain has a field of this type on every system

func (d *Drain) start() {
	conn, _ := d.pipe.SyscallConn() // fails only for a nil file
	// The pipe is blocking if a program has been reading it.
	_ = conn.Control(func(fd uintptr) { _ = syscall.SetNonblock(int(fd), true) })
	go func() {
		defer d.end()
		state := pipeEmpty
		read := func(fd uintptr) (done bool) {
			state = d.readAvailable(fd)
			return state != pipeEmpty // otherwise conn.Read waits for data and calls read again
		}
		for state != pipeEnded {
			if err := conn.Read(read); err != nil {
				return
			}
		}
	}()
}

// flush delivers what the pipe holds, and reports whether the pipe has ended.
func (d *Drain) flush() (ended bool) {
	conn, _ := d.pipe.SyscallConn()
	_ = conn.Control(func(fd uintptr) { ended = d.readAvailable(fd) == pipeEnded })
	return ended
}

func (d *Drain) closePipe() { _ = d.pipe.Close() }

type pipeState int

const (
	pipeEmpty pipeState = iota
	pipeBusy            // more may be waiting
	pipeEnded
)

// readAvailable delivers at least what the pipe held when it was called, and never waits.
func (d *Drain) readAvailable(fd uintptr) pipeState {
	d.mu.Lock()
	defer d.mu.Unlock()
	buffer := drainBuffers.Get().(*[64 << 10]byte)
	defer drainBuffers.Put(buffer)
	for total := 0; total <= maxPipeSize; {
		n, err := syscall.Read(int(fd), buffer[:])
		switch {
		case n > 0:
			_, _ = d.writer.Write(buffer[:n])
			total += n
		case err == syscall.EAGAIN:
			return pipeEmpty
		case err != syscall.EINTR:
			return pipeEnded
		}
	}
	return pipeBusy
}
