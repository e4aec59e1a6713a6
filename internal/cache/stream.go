package cache

import (
	"errors"
	"os"
	"sync/atomic"
	"time"
)

const (
	// maxStream bounds the memory that one of the compiler's streams takes.
	maxStream = 8 << 20

	// leakWait is how long a pipe may stay silent, yet open, once the compiler has ended.
	leakWait = time.Second
)

// A stream buffers what the compiler writes to a pipe. Past maxStream it writes the earlier part to its destination.
type stream struct {
	reader, writer *os.File
	destination    *os.File // nil is the null device
	ended          atomic.Bool
	done           chan error

	buffered   []byte
	overflowed bool
}

func openStream(destination *os.File) (*stream, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{reader: reader, writer: writer, destination: destination, done: make(chan error, 1)}
	go func() { s.done <- s.drain() }()
	return s, nil
}

func (s *stream) drain() error {
	chunk := make([]byte, 64<<10)
	for {
		if s.ended.Load() {
			s.setReadDeadline() // again for each read, because the destination may have been slow
		}
		n, err := s.reader.Read(chunk)
		if len(s.buffered)+n > maxStream {
			_, _ = s.destination.Write(s.buffered) // its reader may leave early
			s.buffered = s.buffered[:0]
			s.overflowed = true
		}
		s.buffered = append(s.buffered, chunk[:n]...)
		if err != nil {
			return err
		}
	}
}

func (s *stream) setReadDeadline() { _ = s.reader.SetReadDeadline(time.Now().Add(leakWait)) }

// finish reads what is left after the compiler has ended. It reports whether all of the stream is buffered.
func (s *stream) finish() (complete bool) {
	_ = s.writer.Close()
	s.setReadDeadline()
	s.ended.Store(true)
	err := <-s.done
	_ = s.reader.Close()
	return !s.overflowed && !errors.Is(err, os.ErrDeadlineExceeded)
}
