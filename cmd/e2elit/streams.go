package main

import (
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

// stallTimeout is how long a write may block once a signal has come.
const stallTimeout = time.Second

// signalReceived is closed at the first signal that stops the program.
var signalReceived = make(chan struct{})

// Commands print to these, so that a reader that has stalled cannot keep a signalled program alive.
var (
	standardOutput = &stream{file: os.Stdout}
	standardError  = &stream{file: os.Stderr}
)

var errStalled = errors.New("the reader of the output has stalled")

// A stream is a file whose writes are given up if they block after a signal.
type stream struct {
	file    *os.File
	stalled atomic.Bool
}

func (s *stream) Write(data []byte) (int, error) {
	if s.stalled.Load() {
		return 0, errStalled
	}
	data = slices.Clone(data) // the write may outlive this call
	var written int
	done := make(chan error, 1)
	go func() {
		var err error
		written, err = s.file.Write(data)
		done <- err
	}()
	select {
	case err := <-done:
		return written, err
	case <-signalReceived:
	}
	select {
	case err := <-done:
		return written, err
	case <-time.After(stallTimeout):
		s.stalled.Store(true)
		return 0, errStalled
	}
}

// Fd lets the console find out whether the stream is a terminal.
func (s *stream) Fd() uintptr { return s.file.Fd() }
