package pyconfig

import (
	"bufio"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/proc"
)

//go:embed python/*.py
var sources embed.FS

// PythonVariable names the interpreter to use in place of the python3 on PATH.
const PythonVariable = "E2ELIT_PYTHON"

// exitTimeout bounds the wait for Python's threads and atexit handlers, which may wait for a process that never ends.
const exitTimeout = 10 * time.Second

// A child is a Python process that evaluates configuration files.
// Whatever those start is killed when Python ends, as a test's processes are.
type child struct {
	requests *os.File
	replies  *bufio.Reader
	kill     context.CancelFunc
	ended    chan struct{} // closed when all the processes are gone
	err      error         // why Python ended, if not with status 0
}

func findPython() (string, error) {
	if chosen := os.Getenv(PythonVariable); chosen != "" {
		return exec.LookPath(chosen)
	}
	if runtime.GOOS == "windows" { // there, python3 is often a stub that opens the Store
		if path, err := exec.LookPath("python"); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath("python3")
	if err != nil {
		return "", fmt.Errorf("there is no python3 on PATH; install Python 3.8 or later, or set %s", PythonVariable)
	}
	return path, nil
}

func source(module string) string {
	text, err := sources.ReadFile("python/" + module + ".py")
	if err != nil {
		panic(err)
	}
	return string(text)
}

func startChild(ctx context.Context) (*child, error) {
	python, err := findPython()
	if err != nil {
		return nil, err
	}
	c, err := spawn(ctx, python)
	if err != nil {
		return nil, err
	}
	program := map[string]string{}
	files, _ := sources.ReadDir("python") // it is embedded
	for _, file := range files {
		module := strings.TrimSuffix(file.Name(), ".py")
		program[module] = source(module)
	}
	if _, err := c.exchange(program); err != nil {
		return nil, fmt.Errorf("%s did not start: %w", python, err)
	}
	return c, nil
}

// spawn runs Python in a process tree of its own.
func spawn(ctx context.Context, python string) (*child, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), requests.Close())
	}
	command := proc.Command{
		Path: python,
		Args: []string{python, "-B", "-c", source("e2elit_boot")}, // -B keeps __pycache__ out of source trees
		Env:  os.Environ(), Stdin: stdin, Stdout: stdout, Stderr: os.Stderr,
	}
	ctx, kill := context.WithCancel(ctx)
	c := &child{requests: requests, replies: bufio.NewReader(replies), kill: kill, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		c.err = runToEnd(ctx, command)
		// Closing our own ends too ends an exchange even if a process that could not be killed holds the pipes.
		for _, end := range []*os.File{stdin, stdout, requests, replies} {
			_ = end.Close()
		}
	}()
	return c, nil
}

// runToEnd runs a command, and then kills what it has left running.
func runToEnd(ctx context.Context, command proc.Command) error {
	tree := proc.NewTree()
	defer tree.Close()
	status, err := tree.Run(ctx, command)
	switch {
	case status < 0:
		return fmt.Errorf("signal: %v", syscall.Signal(-status))
	case status > 0:
		return fmt.Errorf("exit status %d", status)
	}
	return err
}

// exchange sends one line of JSON and returns the line that answers it.
func (c *child) exchange(request any) ([]byte, error) {
	err := json.NewEncoder(c.requests).Encode(request)
	var reply []byte
	if err == nil {
		reply, err = c.replies.ReadBytes('\n')
	}
	if err != nil {
		return nil, errors.Join(errors.New("the Python process ended early"), c.stop())
	}
	return reply, nil
}

// killAfter kills Python unless stop is called in time.
func (c *child) killAfter(timeout time.Duration) (hasExpired func() bool, stop func()) {
	var expired atomic.Bool
	return expired.Load, activetime.AfterFunc(timeout, func() {
		expired.Store(true)
		c.kill()
	})
}

// abort kills Python in the middle of a request.
func (c *child) abort() {
	c.kill()
	<-c.ended
}

func (c *child) stop() error {
	defer c.kill()
	_ = c.requests.Close() // the end of input is the request to stop
	defer activetime.AfterFunc(exitTimeout, c.kill)()
	<-c.ended
	return c.err
}
