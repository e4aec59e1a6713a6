package report

import (
	"errors"
	"fmt"

	"github.com/e2elit/e2elit/runner"
)

// Signal numbers, which are the same on every system that has them.
const (
	sigint  = 2
	sigpipe = 13
)

// A StopKind says what cut a run short. It is empty for a run that reached its end.
type StopKind string

// The ways to stop.
const (
	Signal         StopKind = "signal"
	MaxTime        StopKind = "max-time"
	MaxFailures    StopKind = "max-failures"
	OutputClosed   StopKind = "output-closed"
	Infrastructure StopKind = "infrastructure"
	Restart        StopKind = "restart"   // --watch has seen a save
	Truncated      StopKind = "truncated" // a journal has no end
)

// A Stop says why a run ended early.
type Stop struct {
	Kind    StopKind `json:"kind"`
	Signal  int      `json:"signal,omitempty"`
	Message string   `json:"message,omitempty"` // the cause of an Infrastructure stop
}

// A SignalError is the cause of a context that a signal cancelled.
type SignalError int

func (s SignalError) Error() string { return fmt.Sprintf("signal %d", int(s)) }

// Other causes for cancelling the context of a run.
var (
	ErrMaxTime      = errors.New("--max-time is up")
	ErrRestart      = errors.New("a file has changed")
	ErrOutputClosed = errors.New("standard output was closed")
)

// StopFor returns the Stop for the cause of a cancelled run. It is the zero Stop if cause is nil.
func StopFor(cause error) Stop {
	signal, signalled := errors.AsType[SignalError](cause)
	switch {
	case cause == nil:
		return Stop{}
	case signalled:
		return Stop{Kind: Signal, Signal: int(signal)}
	case errors.Is(cause, ErrMaxTime):
		return Stop{Kind: MaxTime}
	case errors.Is(cause, ErrRestart):
		return Stop{Kind: Restart}
	case errors.Is(cause, ErrOutputClosed):
		return Stop{Kind: OutputClosed}
	case errors.Is(cause, runner.ErrMaxFailures):
		return Stop{Kind: MaxFailures}
	}
	return Stop{Kind: Infrastructure, Message: cause.Error()}
}

func (s Stop) exitStatus() int {
	switch s.Kind {
	case "":
		return 0
	case Signal:
		return 128 + s.Signal
	case OutputClosed:
		return 128 + sigpipe
	case Infrastructure:
		return 2
	default:
		return 1
	}
}

// String gives the cause of the stop, in lit's words where lit has them.
func (s Stop) String() string {
	switch s.Kind {
	case Signal:
		if s.Signal == sigint {
			return "interrupted by user"
		}
		return fmt.Sprintf("stopped by signal %d", s.Signal)
	case MaxTime:
		return "reached timeout"
	case MaxFailures:
		return "reached maximum number of test failures"
	case OutputClosed:
		return "standard output was closed"
	case Restart:
		return ErrRestart.Error()
	case Truncated:
		return "the event file ends before the run did"
	default:
		return s.Message
	}
}
