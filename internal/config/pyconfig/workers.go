package pyconfig

import (
	"context"
	"sync"
)

// Workers execute the tests of formats that are written in Python. Each is a fork of the process that has evaluated
// the configuration, and serves one test after another. It is safe for concurrent use.
type Workers struct {
	mu   sync.Mutex
	host *Evaluator
	idle []*worker
}

// TakeWorkers ends the evaluator's use. It returns nil, and leaves it alone, if no format has been prepared.
func (e *Evaluator) TakeWorkers() *Workers {
	if !e.hasFormats {
		return nil
	}
	host := *e
	e.child = nil
	return &Workers{host: &host}
}

// Execute runs one test. If ctx ends, the worker is killed, and what it has told so far comes with ctx's error.
func (w *Workers) Execute(ctx context.Context, request TestRequest) (Execution, error) {
	worker, err := w.take()
	if err != nil {
		return Execution{}, err
	}
	execution, isReusable, err := worker.execute(ctx, request)
	if isReusable {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.idle = append(w.idle, worker)
	}
	return execution, err
}

func (w *Workers) take() (*worker, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.idle) > 0 {
		last := w.idle[len(w.idle)-1]
		w.idle = w.idle[:len(w.idle)-1]
		if last.isWaiting() {
			return last, nil
		}
		last.close()
	}
	return startWorker(w.host)
}

// Close ends the workers, and then the evaluator. It accepts nil.
func (w *Workers) Close() {
	if w == nil {
		return
	}
	for _, worker := range w.idle {
		worker.close()
	}
	w.host.Close()
}
