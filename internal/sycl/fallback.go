package sycl

import (
	"context"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/panics"
)

// fallbackDelay is how long sycl-ls may take before narrower calls start beside it. It usually needs under a second.
const fallbackDelay = 3 * time.Second

// withFallback calls usual. If that fails or takes longer than fallbackDelay, it calls fallback too, so that a hang
// does not cost the whole time limit. The first success wins; if there is none, the error is fallback's.
// Both functions have returned when it does.
func withFallback[T any](ctx context.Context, usual, fallback func(context.Context) (T, error)) (T, error) {
	usualCtx, cancelUsual := context.WithCancel(ctx)
	defer cancelUsual()
	fallbackCtx, cancelFallback := context.WithCancel(ctx)
	defer cancelFallback()

	var usualResult T
	var usualErr error
	usualDone := make(chan struct{})
	var usualPanic *panics.Error
	defer func() { // passes a panic on to the caller's goroutine, where it can be recovered
		cancelUsual()
		<-usualDone
		if usualPanic != nil {
			panic(usualPanic)
		}
	}()
	go func() {
		defer close(usualDone)
		usualPanic = panics.Catch(func() { usualResult, usualErr = usual(usualCtx) })
		if usualErr == nil {
			cancelFallback()
		}
	}()
	delay, cancelDelay := activetime.WithTimeout(ctx, fallbackDelay)
	defer cancelDelay()
	select {
	case <-usualDone:
		if usualErr == nil || ctx.Err() != nil {
			return usualResult, usualErr
		}
	case <-delay.Done():
	}
	result, err := fallback(fallbackCtx)
	if err == nil {
		cancelUsual()
	}
	<-usualDone
	if usualErr == nil {
		return usualResult, nil
	}
	return result, err
}
