package activetime

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestLongGapsDoNotCount(t *testing.T) {
	now := time.Now()
	c := clock{lastReading: now}
	var got time.Duration
	for _, gap := range []time.Duration{interval, longestGap, time.Hour, time.Millisecond} {
		now = now.Add(gap)
		got = c.read(func() time.Time { return now })
	}
	if want := 2*interval + longestGap + time.Millisecond; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTimeoutDiffersFromCancellation(t *testing.T) {
	expired, cancel := WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	<-expired.Done()
	if !errors.Is(expired.Err(), context.DeadlineExceeded) {
		t.Errorf("after the timeout: %v", expired.Err())
	}
	cancelled, cancel := WithTimeout(t.Context(), time.Hour)
	cancel()
	if !errors.Is(cancelled.Err(), context.Canceled) {
		t.Errorf("after cancel: %v", cancelled.Err())
	}
}
