//go:build unix

package pyconfig

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
)

const (
	maxPrinted = 1 << 20
	// lastWordsTimeout is how long a worker whose time is up may take to give its log, or to say where it hangs.
	lastWordsTimeout = 500 * time.Millisecond
)

// A worker is our end of a process that e2elit_worker.py has forked.
type worker struct {
	fork     proc.Fork
	requests *os.File
	replies  *os.File
	messages chan workerMessage // closed when the pipe ends
	printed  *proc.Drain
}

type workerMessage struct {
	Worker      int         `json:"worker"` // the first message
	Result      *TestResult `json:"result"`
	HasChildren bool        `json:"has_children"`
	Ended       *int        `json:"ended"` // from the supervisor
}

// startWorker returns a host fault if it fails, because no test of any format can run then.
func startWorker(host *Evaluator) (_ *worker, err error) {
	defer func() {
		if err != nil {
			err = proc.HostFault(fmt.Errorf("cannot start a Python process for tests: %w", err))
		}
	}()
	if host.child == nil {
		return nil, errors.New("the one that has the configuration has ended")
	}
	dir, err := os.MkdirTemp("", "e2elit-worker-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// With these flags, neither side's open waits for the other.
	requests, requestsErr := openNamedPipe(filepath.Join(dir, "requests"), os.O_RDWR)
	replies, repliesErr := openNamedPipe(filepath.Join(dir, "replies"), os.O_RDONLY)
	printed, printedErr := openNamedPipe(filepath.Join(dir, "printed"), os.O_RDONLY)
	var r reply
	if err = cmp.Or(requestsErr, repliesErr, printedErr); err == nil {
		r, err = host.exchange("a worker", map[string]any{"op": "start_worker", "folder": dir})
	}
	if err == nil && r.Failure != nil {
		err = r.Failure
	}
	if err != nil {
		_ = errors.Join(requests.Close(), replies.Close(), printed.Close()) // they may be nil
		return nil, err
	}
	output := &proc.ClippedBuffer{Head: 1 << 10, Tail: 1 << 10}
	w := &worker{
		requests: requests, replies: replies, printed: proc.DrainPipe(printed, output),
		messages: make(chan workerMessage, 2), // room for a late result, and the worker's end
	}
	go w.readMessages()
	w.fork = proc.Fork{Supervisor: r.Supervisor, Worker: (<-w.messages).Worker}
	if w.fork.Worker == 0 {
		w.close()
		return nil, fmt.Errorf("it ended at once: %s", output.String())
	}
	return w, nil
}

func openNamedPipe(path string, mode int) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, mode|syscall.O_NONBLOCK, 0)
}

func (w *worker) readMessages() {
	defer close(w.messages)
	lines := bufio.NewReader(w.replies)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var message workerMessage
		if json.Unmarshal(line, &message) == nil { // a worker that is killed may leave half a line
			w.messages <- message
		}
	}
}

// isWaiting reports whether an idle worker is still there.
func (w *worker) isWaiting() bool {
	select {
	case <-w.messages:
		return false
	default:
		return true
	}
}

// execute kills and closes the worker unless it can be used again.
func (w *worker) execute(ctx context.Context, request TestRequest) (e Execution, isReusable bool, err error) {
	printed := &proc.ClippedBuffer{Head: maxPrinted / 2, Tail: maxPrinted / 2}
	w.printed.Detach(printed)
	var message workerMessage
	if err = json.NewEncoder(w.requests).Encode(request); err == nil {
		select {
		case message = <-w.messages:
		case <-ctx.Done():
			err = ctx.Err()
			message = w.interrupt()
		}
	}
	e.Result = message.Result
	e.Status = -int(syscall.SIGKILL) // which the worker gets if its supervisor is killed
	if message.Ended != nil {
		e.Status = *message.Ended
	}
	if message.HasChildren && err == nil {
		e.Leaks = w.fork.Leaks()
	}
	w.printed.Detach(io.Discard)
	e.Printed = printed.String()
	if err == nil && e.Result != nil && !message.HasChildren {
		return e, true, nil
	}
	e.Leaks = append(e.Leaks, w.fork.Kill()...)
	w.close()
	return e, false, err
}

// interrupt gets the most out of a worker whose time is up. Once the program that it waits for is killed, it has
// the test's log. If it hangs in Python, SIGTERM makes it print where.
func (w *worker) interrupt() workerMessage {
	if w.fork.KillPrograms() {
		if message, inTime := w.lastWords(); inTime {
			return message
		}
	}
	w.fork.Terminate()
	message, _ := w.lastWords()
	return message
}

func (w *worker) lastWords() (_ workerMessage, inTime bool) {
	select {
	case message := <-w.messages:
		return message, true
	case <-time.After(lastWordsTimeout):
		return workerMessage{}, false
	}
}

// close lets a worker that is still there exit, at the end of its input.
func (w *worker) close() {
	_ = errors.Join(w.requests.Close(), w.replies.Close())
	w.printed.Close()
}
