// Package fastbuild lets the runner and the compile cache tell each other about --fast-compile during one attempt
// of a test. The shell stands between them and knows nothing of it, so the attempt's context carries the state.
package fastbuild

import (
	"context"
	"sync/atomic"
)

// A Permit allows the compiles of one attempt to bypass the driver, and records whether any did.
type Permit struct{ tried, used atomic.Bool }

type permitKey struct{}

// Allow returns a context under which compiles may be fast.
func Allow(ctx context.Context, permit *Permit) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

// PermitOf returns nil if compiles under the context must be the driver's own.
func PermitOf(ctx context.Context) *Permit {
	permit, _ := ctx.Value(permitKey{}).(*Permit)
	return permit
}

// MarkTried records that time went into a fast build, whether or not it gave a file.
func (p *Permit) MarkTried() { p.tried.Store(true) }

// Tried reports whether MarkTried was called.
func (p *Permit) Tried() bool { return p.tried.Load() }

// MarkUsed records that a file comes from a fast build.
func (p *Permit) MarkUsed() { p.used.Store(true) }

// Used reports whether MarkUsed was called.
func (p *Permit) Used() bool { return p.used.Load() }
