package pyconfig

import (
	"context"
	"sync"
)

// A Pool lets Evaluators reuse a Python process, because starting one takes longer than
// evaluating a large suite's files. It is safe for concurrent use. A nil Pool keeps no process.
type Pool struct {
	mu   sync.Mutex
	idle []*child
}

// get returns an idle process, or starts one.
func (p *Pool) get(ctx context.Context) (*child, error) {
	if c := p.popIdle(); c != nil {
		return c, nil
	}
	return startChild(ctx)
}

func (p *Pool) popIdle() *child {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

// put keeps a process for reuse.
func (p *Pool) put(c *child) {
	if p == nil {
		_ = c.stop() // every reply has been read, so its exit status no longer matters
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

// Close ends the processes. Every Evaluator must be closed by then.
func (p *Pool) Close() {
	for _, c := range p.idle {
		_ = c.stop()
	}
	p.idle = nil
}
