package pyconfig

import (
	"context"
	"sync"
)

// A Pool hands a Python process on from one Evaluator to the next, because starting one takes longer than
// evaluating a large suite's files. It is safe for concurrent use. A nil Pool keeps no process.
type Pool struct {
	mu   sync.Mutex
	idle []*child
}

func (p *Pool) take(ctx context.Context) (*child, error) {
	if p != nil {
		p.mu.Lock()
		if last := len(p.idle) - 1; last >= 0 {
			defer p.mu.Unlock()
			c := p.idle[last]
			p.idle = p.idle[:last]
			return c, nil
		}
		p.mu.Unlock()
	}
	return startChild(ctx)
}

func (p *Pool) give(c *child) {
	if p == nil {
		_ = c.stop() // every answer is in, so its exit status no longer matters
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
