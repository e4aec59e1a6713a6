package report

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// stallLimit is how long a reader may take nothing once the run has to end.
const stallLimit = time.Second

// openStream opens path to be written from its start. Our own output is continued instead: /dev/stdout may be
// the file that holds the console's text. For anything but a regular file, it waits for the reader only until
// ctx has ended and stallLimit has passed.
func openStream(ctx context.Context, path string) (io.WriteCloser, error) {
	open := func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666) }
	if !isStream(path) {
		return open()
	}
	s := &stream{ctx: ctx, path: path}
	if info, err := os.Stat(path); err == nil && ownStream(info) != nil {
		s.file = ownStream(info)
		s.borrowed = true
		return s, nil
	}
	err := s.unlessStalled(func() (err error) { // opening a named pipe waits for its reader
		s.file, err = open()
		return err
	})
	return s, err
}

// A stream is a pipe or a device, whose reader can stall.
type stream struct {
	ctx      context.Context
	path     string
	file     *os.File
	borrowed bool  // it is our stdout or stderr, and stays open
	stalled  error // set once a call has been given up, which may still be blocked
}

func (s *stream) Write(data []byte) (written int, err error) {
	const pieceSize = 32 << 10 // small enough that a slow reader shows progress
	for piece := range slices.Chunk(data, pieceSize) {
		own := slices.Clone(piece) // a call that is given up must not keep the caller's buffer
		err := s.unlessStalled(func() error {
			_, err := s.file.Write(own)
			return err
		})
		if err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

func (s *stream) Close() error {
	if s.borrowed || s.stalled != nil {
		return nil
	}
	return s.file.Close()
}

// unlessStalled runs a call that may block. There is no portable way to interrupt it, so it is left behind.
func (s *stream) unlessStalled(call func() error) error {
	if s.stalled != nil {
		return s.stalled
	}
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-s.ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(stallLimit):
		s.stalled = fmt.Errorf("nothing reads %s", s.path)
		return s.stalled
	}
}
