package pyconfig

import (
	"bufio"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/e2elit/e2elit/internal/proc"
)

//go:embed python/*.py
var sources embed.FS

// modules are listed so that each comes after those that it imports.
var modules = []string{
	"e2elit_util", "e2elit_formats", "e2elit_config", "e2elit_modules", "e2elit_transfer", "e2elit_saved",
	"e2elit_host",
}

// PythonVariable names the interpreter to use in place of the python3 on PATH.
const PythonVariable = "E2ELIT_PYTHON"

// A child is a Python process that evaluates configuration files.
type child struct {
	cmd          *exec.Cmd
	requests     io.WriteCloser
	replies      *bufio.Reader
	stopWatching func() bool // ends the closing of replies on cancellation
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
	// -B keeps __pycache__ out of source trees.
	c := &child{cmd: exec.CommandContext(ctx, python, "-B", "-c", source("e2elit_boot"))}
	c.cmd.Stderr = os.Stderr
	proc.InOwnGroup(c.cmd) // or Ctrl-C would make Python print a traceback
	c.requests, err = c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	c.replies = bufio.NewReader(replies)
	// Killing Python may not end a read, because a process that it forked can hold the pipe open.
	c.stopWatching = context.AfterFunc(ctx, func() { _ = replies.Close() })
	var program [][2]string
	for _, module := range modules {
		program = append(program, [2]string{module, source(module)})
	}
	if _, err := c.exchange(program); err != nil {
		return nil, fmt.Errorf("%s did not start: %w", python, err)
	}
	return c, nil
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

func (c *child) stop() error {
	c.stopWatching()
	_ = c.requests.Close() // the end of input is the request to stop
	return c.cmd.Wait()
}
