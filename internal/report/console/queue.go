package console

import (
	"io"
	"sync"
	"time"
)

const (
	// queueLimit is how many bytes may wait for a reader before printing blocks.
	queueLimit = 1 << 20
	// stopTimeout is how long printing may block, in all, once the run is stopping.
	stopTimeout = time.Second
)

// A queue writes stdout and stderr from one goroutine, which keeps them in
// order and combines many results into one write. Only stop and isStopping may be
// called concurrently with its other methods.
type queue struct {
	stdout, stderr io.Writer
	onClosed       func()

	mu      sync.Mutex
	chunks  []chunk
	backlog int // bytes queued or being written

	work     chan struct{} // there are chunks
	progress chan struct{} // the backlog has shrunk
	stopping chan struct{}
	stop     func()
	waitLeft time.Duration // what remains of stopTimeout
	closed   bool
}

type chunk struct {
	toStderr bool
	text     []byte
}

func newQueue(stdout, stderr io.Writer, onClosed func()) *queue {
	q := &queue{
		stdout: stdout, stderr: stderr, onClosed: onClosed, waitLeft: stopTimeout,
		work: make(chan struct{}, 1), progress: make(chan struct{}, 1), stopping: make(chan struct{}),
	}
	q.stop = sync.OnceFunc(func() { close(q.stopping) })
	go q.writeAll()
	return q
}

func (q *queue) print(text string)      { q.add(false, text) }
func (q *queue) printError(text string) { q.add(true, text) }

func (q *queue) add(toStderr bool, text string) {
	if q.closed || text == "" || !q.waitForBacklog(queueLimit) {
		return
	}
	q.mu.Lock()
	if len(q.chunks) == 0 || q.chunks[len(q.chunks)-1].toStderr != toStderr {
		q.chunks = append(q.chunks, chunk{toStderr: toStderr})
	}
	last := &q.chunks[len(q.chunks)-1]
	last.text = append(last.text, text...)
	q.backlog += len(text)
	q.mu.Unlock()
	notify(q.work)
}

func (q *queue) close() {
	if !q.closed {
		q.waitForBacklog(0)
		q.closed = true
		close(q.work)
	}
}

func (q *queue) isStopping() bool {
	select {
	case <-q.stopping:
		return true
	default:
		return false
	}
}

// waitForBacklog reports whether the backlog fell to limit before the stop timeout was used up.
func (q *queue) waitForBacklog(limit int) bool {
	for {
		q.mu.Lock()
		backlog := q.backlog
		q.mu.Unlock()
		if backlog <= limit {
			return true
		}
		if q.waitLeft <= 0 {
			return false
		}
		q.waitForProgress()
	}
}

func (q *queue) waitForProgress() {
	select {
	case <-q.progress:
		return
	case <-q.stopping:
	}
	start := time.Now()
	select {
	case <-q.progress:
	case <-time.After(q.waitLeft):
	}
	q.waitLeft -= time.Since(start)
}

func (q *queue) writeAll() {
	for range q.work {
		q.mu.Lock()
		chunks := q.chunks
		q.chunks = nil
		q.mu.Unlock()
		for _, c := range chunks {
			q.write(c)
			q.mu.Lock()
			q.backlog -= len(c.text)
			q.mu.Unlock()
			notify(q.progress)
		}
	}
}

func (q *queue) write(c chunk) {
	if c.toStderr {
		_, _ = q.stderr.Write(c.text) // an error on stderr cannot be reported
		return
	}
	if _, err := q.stdout.Write(c.text); err != nil {
		q.stdout = io.Discard
		if q.onClosed != nil {
			q.onClosed()
		}
	}
}

func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
