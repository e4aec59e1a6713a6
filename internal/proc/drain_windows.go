package proc

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A pipeReader controls the goroutine that reads. Only that goroutine uses the pipe, because on
// an anonymous pipe even PeekNamedPipe waits for a read in progress.
type pipeReader struct {
	requests chan chan bool // each is answered with whether the pipe has ended; nil asks it to stop
	ended    chan struct{}
}

var peekNamedPipe = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")

func (d *Drain) start() {
	d.reader = pipeReader{requests: make(chan chan bool, 1), ended: make(chan struct{})}
	go func() {
		defer close(d.reader.ended)
		defer d.end()
		buffer := drainBuffers.Get().(*[64 << 10]byte)
		defer drainBuffers.Put(buffer)
		for {
			select {
			case answer := <-d.reader.requests:
				if answer == nil {
					return
				}
				answer <- d.readAvailable(buffer[:])
			default:
			}
			if _, err := d.readOnce(buffer[:]); err != nil {
				return
			}
		}
	}()
}

// readOnce waits for output and delivers it. It returns early if flush interrupts it.
func (d *Drain) readOnce(buffer []byte) (int, error) {
	var size uint32
	err := d.withHandle(func(pipe windows.Handle) error { return windows.ReadFile(pipe, buffer, &size, nil) })
	if errors.Is(err, windows.ERROR_OPERATION_ABORTED) {
		return 0, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_, _ = d.writer.Write(buffer[:size])
	return int(size), err
}

// readAvailable delivers at least what the pipe held when it was called, and never waits.
func (d *Drain) readAvailable(buffer []byte) (ended bool) {
	for left, _ := d.available(); left > 0; {
		size, err := d.readOnce(buffer)
		if err != nil {
			return true
		}
		left -= size
	}
	_, err := d.available()
	return err != nil
}

// available fails once the pipe is empty and has no writer.
func (d *Drain) available() (int, error) {
	var size uint32
	err := d.withHandle(func(pipe windows.Handle) error {
		ok, _, err := peekNamedPipe.Call(uintptr(pipe), 0, 0, 0, uintptr(unsafe.Pointer(&size)), 0)
		if ok == 0 {
			return err
		}
		return nil
	})
	return int(size), err
}

func (d *Drain) withHandle(use func(windows.Handle) error) (err error) {
	conn, _ := d.pipe.SyscallConn() // fails only for a nil file
	closed := conn.Control(func(fd uintptr) { err = use(windows.Handle(fd)) })
	return errors.Join(closed, err)
}

func (d *Drain) flush() (ended bool) { return d.ask(make(chan bool, 1)) }

// closePipe first ends the goroutine, whose read would keep the handle open.
func (d *Drain) closePipe() {
	d.ask(nil)
	_ = d.pipe.Close()
}

// readerTimeout bounds the wait for a read that is queued behind another process's, and cannot be cancelled.
const readerTimeout = 10 * time.Second

// ask sends a request to the goroutine. It cancels the read in progress
// repeatedly, because a cancellation just before a read has no effect.
func (d *Drain) ask(answer chan bool) (ended bool) {
	requests := d.reader.requests
	for start := time.Now(); time.Since(start) < readerTimeout; {
		select {
		case requests <- answer:
			requests = nil
		case ended := <-answer:
			return ended
		case <-d.reader.ended:
			return true
		case <-time.After(time.Millisecond):
			_ = d.withHandle(func(pipe windows.Handle) error { return windows.CancelIoEx(pipe, nil) })
		}
	}
	return false
}
