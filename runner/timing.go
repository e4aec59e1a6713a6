package runner

import (
	"sync"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
)

const (
	// shortestWait is the shortest wait that is recorded as a span.
	shortestWait = time.Millisecond
	// maxSpans limits the spans of one test.
	maxSpans = 2000
)

// beginWait pauses the test's clock. The function that it returns resumes the
// clock and records the wait, with the name of the device waited for, if any.
func (x *execution) beginWait() (end func(device string)) {
	wasRunning := x.clock.pause()
	start := time.Now()
	return func(device string) {
		if waited := time.Since(start); waited >= shortestWait {
			x.addSpan(Span{Phase: PhaseWait, Device: device, Worker: -1, Start: start, Elapsed: waited})
		}
		if wasRunning {
			x.clock.resume()
		}
	}
}

// addSpan extends the last span if it has the same phase, device and worker, so 1,000 RUN lines make one span.
func (x *execution) addSpan(span Span) {
	spans := x.result.Spans
	if len(spans) > 0 {
		last := &spans[len(spans)-1]
		if last.Phase == span.Phase && last.Device == span.Device && last.Worker == span.Worker {
			last.Elapsed = span.Start.Sub(last.Start) + span.Elapsed
			return
		}
	}
	if len(spans) < maxSpans {
		x.result.Spans = append(spans, span)
	}
}

func (x *execution) addTimeOn(device string, elapsed time.Duration) {
	if device == "" {
		return
	}
	if x.timeOn == nil {
		x.timeOn = map[string]time.Duration{}
	}
	x.timeOn[device] += elapsed
}

// A stopwatch counts the time that a test runs, without waits and suspensions.
// The goroutine that delivers events reads it too.
type stopwatch struct {
	mu      sync.Mutex
	running bool
	since   time.Duration // the active time at which it was resumed
	spent   time.Duration
}

func (s *stopwatch) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = true
	s.since = activetime.Now()
}

func (s *stopwatch) pause() (wasRunning bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.running {
		return false
	}
	s.spent += activetime.Now() - s.since
	s.running = false
	return true
}

func (s *stopwatch) elapsed() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.running {
		return s.spent
	}
	return s.spent + activetime.Now() - s.since
}
