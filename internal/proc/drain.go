package proc

import (
	"io"
	"os"
	"sync"
)

// A Drain empties a pipe into a writer until it is closed. The end of a command and
// the end of its output are separate events, because its children inherit the pipe.
type Drain struct {
	// File is the end that commands write to. It is nil if the pipe is the caller's.
	File *os.File

	pipe   *os.File
	onEnd  func()     // may be nil
	reader pipeReader //nolint:unused // only Windows uses it

	mu     sync.Mutex
	writer io.Writer
}

// drainBuffers saves about 10% of the CPU time of a suite of short commands.
var drainBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Collect makes a pipe and drains it into w.
func Collect(w io.Writer) (*Drain, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	d := DrainPipe(reader, w)
	d.File = writer
	return d, nil
}

// Relay makes a pipe whose contents go on into next, and also into kept. At their end, it closes next.
func Relay(next *os.File, kept io.Writer) (*Drain, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	d := &Drain{File: writer, pipe: reader, writer: io.MultiWriter(kept, next), onEnd: func() { _ = next.Close() }}
	d.start()
	return d, nil
}

func (d *Drain) end() {
	if d.onEnd != nil {
		d.onEnd()
	}
}

// DrainPipe takes over the reading end of an os.Pipe and drains it into w.
func DrainPipe(pipe *os.File, w io.Writer) *Drain {
	d := &Drain{pipe: pipe, writer: w}
	d.start()
	return d
}

// Detach closes File and delivers what has been written so far, without waiting for the
// end of the output. Anything later goes to rest. It reports whether the pipe has ended.
func (d *Drain) Detach(rest io.Writer) (ended bool) {
	if d.File != nil {
		_ = d.File.Close()
	}
	ended = d.flush()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writer = rest
	return ended
}

// Close delivers what has been written so far and closes the pipe.
func (d *Drain) Close() {
	d.Detach(io.Discard)
	d.closePipe()
}
