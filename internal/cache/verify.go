package cache

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
)

// verify compiles although there is an entry, and leaves the fresh result in place.
// When the two differ, a second compile shows whether the compiler's output is reproducible.
func (r *request) verify(ctx context.Context, stored *entry, path string) response {
	first := r.build(ctx)
	if first.run != nil && first.run.err == nil && first.run.status > 0 {
		return r.removeStale(ctx, first, stored, path, errors.New("the command now fails"))
	}
	if first.entry == nil {
		return r.finishWith(ctx, first, uncached, first.reason)
	}
	if first.entry.sameResult(stored) {
		store.Touch(path)
		return r.finishWith(ctx, first, verified, nil)
	}
	// The inputs can be checked even for a build that never gives the same bytes twice.
	if missed := facts.FirstNewInput(stored.Facts, first.entry.Facts); missed != "" {
		return r.removeStale(ctx, first, stored, path, fmt.Errorf("the command now reads %s", missed))
	}
	second := r.build(ctx)
	switch {
	case second.entry == nil:
		return r.finishWith(ctx, second, uncached, second.reason)
	case second.entry.sameResult(first.entry):
		reason := errors.New("two fresh builds agree with each other and not with it")
		return r.removeStale(ctx, second, stored, path, reason)
	}
	store.Touch(path)
	return r.finishWith(ctx, second, notReproducible, nil)
}

// removeStale removes a stale entry, unless an edit since the look-up explains the difference.
func (r *request) removeStale(ctx context.Context, fresh build, stored *entry, path string, reason error) response {
	if !r.view().AllTrue(ctx, stored.Facts) {
		return r.finishWith(ctx, fresh, uncached, facts.ErrChanged)
	}
	if err := os.Remove(path); err != nil {
		reason = fmt.Errorf("%w; but %w", reason, err)
	}
	return r.finishWith(ctx, fresh, stale, reason)
}
