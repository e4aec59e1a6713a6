package forkserver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/proc"
)

// A server is one compiler that has parsed a prefix, and forks for each request.
type server struct {
	home     string
	kill     context.CancelFunc
	ended    chan struct{} // closed when all its processes are gone
	requests *os.File

	// These are set once it is ready.
	bytes     int64
	headers   []string
	isCurrent func(context.Context) bool

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan<- int // takes the wait status of each forked compiler
}

var errServerEnded = errors.New("its fork server has ended")

// startServer returns once the compiler has parsed the prefix. The server lives until stop, or until ctx ends.
func startServer(
	ctx context.Context, home string, pass *Pass, prefix string, env []string, watch Watcher,
) (*server, error) {
	start := fmt.Sprintf("#include %q\n#include %q\n", prefixFile, here(gateFile))
	for name, text := range map[string]string{
		prefixFile: prefix, startFile: start, mainFile: strings.Repeat(" ", mainFileSize-1) + "\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o666); err != nil {
			return nil, err
		}
	}
	record := watch(ctx, pass, env)
	s := &server{home: home, ended: make(chan struct{}), waiting: map[int]chan<- int{}}
	stderr, err := s.spawn(ctx, pass, env)
	if err != nil {
		return nil, err
	}
	answers := bufio.NewReader(stderr)
	first, _ := answers.ReadString('\n')
	go func() {
		s.readAnswers(answers)
		_ = stderr.Close() // it was only read
	}()
	if _, scanErr := fmt.Sscanf(first, "ready %d\n", &s.bytes); scanErr != nil {
		err = fmt.Errorf("its fork server did not start: %.300s", cmp.Or(strings.TrimSpace(first), "it ended early"))
	}
	s.bytes <<= 10
	if err == nil {
		s.headers, err = headersRead(home, pass)
	}
	if err == nil {
		s.isCurrent, err = record(filepath.Join(home, prefixFile), s.headers)
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// spawn runs the compiler in a process tree of its own, and returns what it writes to standard error.
func (s *server) spawn(ctx context.Context, pass *Pass, env []string) (*os.File, error) {
	output, err := os.Create(filepath.Join(s.home, outputFile))
	if err != nil {
		return nil, err
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	answers, stderr, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, output.Close(), stdin.Close(), requests.Close())
	}
	command := proc.Command{
		Path: pass.Program, Args: pass.serverArgs(s.home), Dir: s.home,
		Env:   environ.With(env, "LD_PRELOAD=../"+libraryFile), // the variable cannot hold a path with a space
		Stdin: stdin, Stdout: output, Stderr: stderr,
	}
	ctx, s.kill = context.WithCancel(ctx)
	s.requests = requests
	go func() {
		defer close(s.ended)
		tree := proc.NewTree()
		_, _ = tree.Run(ctx, command) // however it ends, its passes are run without it
		tree.Close()
		for _, file := range []*os.File{output, stdin, stderr, requests} {
			_ = file.Close()
		}
	}()
	return answers, nil
}

func (s *server) readAnswers(answers *bufio.Reader) {
	for {
		line, err := answers.ReadString('\n')
		if err != nil {
			return
		}
		var id, status int
		if _, err := fmt.Sscanf(line, "%d %d\n", &id, &status); err != nil {
			s.kill() // it reports a failure of its own
			continue
		}
		s.mu.Lock()
		if waiter := s.waiting[id]; waiter != nil {
			waiter <- status
			delete(s.waiting, id)
		}
		s.mu.Unlock()
	}
}

func (s *server) stop() {
	s.kill()
	<-s.ended
	_ = os.RemoveAll(s.home) // the run's whole temporary folder is removed later
}

func (s *server) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// compile forks the server for one pass, and returns all the headers that the two have read.
func (s *server) compile(ctx context.Context, pass *Pass, text string) ([]string, error) {
	dir, err := os.MkdirTemp(filepath.Dir(s.home), "request")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := prepareRequest(dir, pass, text); err != nil {
		return nil, err
	}
	status, err := s.fork(ctx, dir)
	if err != nil {
		return nil, err
	}
	messages, err := os.ReadFile(filepath.Join(dir, messageFile))
	if status != 0 || len(messages) > 0 || err != nil {
		return nil, ErrDiagnostics
	}
	headers, err := headersRead(dir, pass)
	return slices.Concat(s.headers, headers), err
}

func prepareRequest(dir string, pass *Pass, text string) error {
	err := os.WriteFile(filepath.Join(dir, mainFile), []byte(text), 0o666)
	if !pass.IsHost {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, gateFile), nil, 0o666))
	}
	for name, target := range pass.links() {
		if target != "" {
			err = errors.Join(err, os.Symlink(target, filepath.Join(dir, name)))
		}
	}
	return err
}

// fork returns the wait status of a forked compiler. If ctx ends first, that compiler is killed.
func (s *server) fork(ctx context.Context, dir string) (int, error) {
	status := make(chan int, 1)
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.waiting[id] = status
	s.mu.Unlock()
	if _, err := fmt.Fprintf(s.requests, "run %d ../%s\n", id, filepath.Base(dir)); err != nil {
		return 0, errServerEnded
	}
	select {
	case ended := <-status:
		return ended, nil
	case <-s.ended:
		return 0, errServerEnded
	case <-ctx.Done():
		_, _ = fmt.Fprintf(s.requests, "kill %d\n", id) // a server that has ended has no children
		return 0, ctx.Err()
	}
}

// headersRead returns what a compiler has logged in its folder, without our own files and those that its flags name.
func headersRead(dir string, pass *Pass) ([]string, error) {
	log, err := os.ReadFile(filepath.Join(dir, readLog))
	paths := strings.FieldsFunc(string(log), func(c rune) bool { return c == 0 })
	return slices.DeleteFunc(paths, func(path string) bool {
		isOurs := filepath.Dir(path) == dir || strings.HasPrefix(path, here("e2elit-"))
		return isOurs || slices.Contains(pass.Flags, path)
	}), err
}
