package cache

import (
	"context"

	"github.com/e2elit/e2elit/internal/cache/facts"
)

// An Observer is told what a compiler command depended on, or nil if the cache could not follow that.
// It may be called from several goroutines.
type Observer func([]facts.Fact)

type observerKey struct{}

// WithObserver returns a context whose compiler commands are reported to observe.
func WithObserver(ctx context.Context, observe Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

func notifyObserver(ctx context.Context, inputs []facts.Fact) {
	if observe, found := ctx.Value(observerKey{}).(Observer); found {
		observe(inputs)
	}
}
