package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/report"
)

// patience is how long stopping may take before a further signal ends the program at once.
const patience = 3 * time.Second

var isTerminalLent atomic.Bool

// ignoreInterrupts leaves the terminal's signals to a program that shares it with us, until restore is called.
func ignoreInterrupts() (restore func()) {
	isTerminalLent.Store(true)
	return func() { isTerminalLent.Store(false) }
}

// withSignals returns a context that ends at any signal that would otherwise end the program.
func withSignals() context.Context {
	ctx, stop := context.WithCancelCause(context.Background())
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed stdout becomes an error of Write
	proc.ForwardSuspension()
	received := make(chan os.Signal, 1)
	for _, fatal := range proc.FatalSignals() {
		// A script's "&" ignores SIGINT without being asked to, unlike nohup with SIGHUP.
		if fatal == syscall.SIGINT || !signal.Ignored(fatal) {
			signal.Notify(received, fatal)
		}
	}
	go func() {
		number := (<-received).(syscall.Signal)
		for isTerminalLent.Load() && (number == syscall.SIGINT || number == syscall.SIGQUIT) {
			number = (<-received).(syscall.Signal)
		}
		stop(report.SignalError(number))
		close(signalReceived)
		first := time.Now()
		for further := range received {
			// The kernel repeats its signal for as long as a limit is exceeded.
			if time.Since(first) >= patience && !proc.IsLimitSignal(further) {
				os.Exit(int(statusSignal) + int(number))
			}
		}
	}()
	return ctx
}
