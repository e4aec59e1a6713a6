package runner

import (
	"slices"
	"time"
)

const (
	// compileMemory is about the peak memory of a SYCL compile.
	compileMemory = 768 << 20
	// rampUp is how long a compile takes to reach its peak. Until then, the free memory does not reflect it.
	rampUp = 2 * time.Second
)

// A memoryGate holds compiles back while memory is short. One compile may always run. The pool's mutex guards it.
type memoryGate struct {
	freeBytes func() uint64
	retry     func() // makes the pool call admit again
	running   []runningCompile
	timer     *time.Timer
}

type runningCompile struct {
	lease   *lease
	started time.Time
}

// admit reports whether another compile may start, and if so counts it as running.
func (g *memoryGate) admit(l *lease) bool {
	needed := uint64(compileMemory)
	for _, other := range g.running {
		if time.Since(other.started) < rampUp {
			needed += compileMemory
		}
	}
	if len(g.running) > 0 && g.freeBytes() < needed {
		if g.timer != nil {
			g.timer.Stop()
		}
		g.timer = time.AfterFunc(rampUp/4, g.retry)
		return false
	}
	g.running = append(g.running, runningCompile{l, time.Now()})
	return true
}

// leave ends the compile of a lease, if it has one.
func (g *memoryGate) leave(l *lease) {
	g.running = slices.DeleteFunc(g.running, func(compile runningCompile) bool { return compile.lease == l })
}
