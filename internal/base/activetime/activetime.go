// Package activetime measures the time during which this process was running, for time limits that
// a suspension must not use up.
//
// SIGSTOP and a frozen cgroup cannot be caught. So the clock is read at short intervals,
// and a long gap between two readings is taken for a suspension.
package activetime

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	interval = 50 * time.Millisecond
	// longestGap is the most that a busy machine is expected to delay a reading.
	longestGap = 250 * time.Millisecond
)

// A clock adds up the gaps between its readings, without the long ones.
type clock struct {
	mu          sync.Mutex
	lastReading time.Time
	active      time.Duration
}

func (c *clock) read(now func() time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	reading := now()
	gap := reading.Sub(c.lastReading)
	if gap > longestGap {
		gap = interval
	}
	c.lastReading = reading
	c.active += gap
	return c.active
}

var (
	processClock clock
	startReading sync.Once
)

// Now returns the active time since some fixed moment. Only differences have a meaning.
func Now() time.Duration {
	startReading.Do(readAtIntervals)
	return processClock.read(time.Now)
}

func readAtIntervals() {
	processClock.read(time.Now)
	time.AfterFunc(interval, readAtIntervals)
}

// AfterFunc calls f on its own goroutine after d of active time, unless stop is called first.
func AfterFunc(d time.Duration, f func()) (stop func()) {
	start := Now()
	var mu sync.Mutex
	var timer *time.Timer // nil once stopped
	isDue := func() bool {
		mu.Lock()
		defer mu.Unlock()
		left := d - (Now() - start)
		if timer != nil && left > 0 {
			timer.Reset(left)
		}
		return timer != nil && left <= 0
	}
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(d, func() {
		if isDue() {
			f()
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			timer.Stop()
			timer = nil
		}
	}
}

// WithTimeout is [context.WithTimeout] in active time.
func WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, d, context.DeadlineExceeded)
}

// WithTimeoutCause is [context.WithTimeoutCause] in active time. Err returns [context.DeadlineExceeded]
// only if the cause is or wraps that error.
func WithTimeoutCause(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	if d <= 0 {
		cancel(cause)
	}
	stop := AfterFunc(d, func() { cancel(cause) })
	return limitedContext{ctx}, func() {
		stop()
		cancel(nil)
	}
}

type limitedContext struct{ context.Context }

func (c limitedContext) Err() error {
	err := c.Context.Err()
	if err != nil && errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}
