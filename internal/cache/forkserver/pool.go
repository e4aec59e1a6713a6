// Package forkserver parses the headers that tests share only once. A compiler that has parsed them waits as a server,
// and each test's pass is a fork of it. Nothing is serialised: the child is the same compiler in the same state.
//
// It works on Linux only. It relies on clang mapping its main file and reading it late, on its opening files through
// the C library, and on its having one thread, so callers must prove on each toolchain that it gives the right result.
package forkserver

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/proc"
)

// LibrarySource is the C source of the library that is preloaded into each server.
//
//go:embed c/gate.c
var LibrarySource string

const libraryFile = "gate.so"

// ErrDiagnostics means that a forked pass has failed or printed something. Its messages would not be the real ones.
var ErrDiagnostics = errors.New("the compiler has diagnostics")

// A Watcher is called just before a server starts. The function that it returns is called once the server has read
// the headers, and gives a function that reports whether a compiler would still read the same.
type Watcher func(ctx context.Context, pass *Pass, env []string) RecordFunc

// A RecordFunc takes the file with a server's prefix, and the headers that it read.
type RecordFunc func(prefixPath string, headers []string) (isCurrent func(context.Context) bool, err error)

// startingBytes is what a server is assumed to take until it is ready. One with all of sycl.hpp takes about 250 MB.
const startingBytes = 300 << 20

// maxFailures is how often the servers of one group may fail before the group goes without.
const maxFailures = 3

// A Pool holds the servers of one run. It is safe for concurrent use.
type Pool struct {
	dir      string
	maxBytes int64
	watch    Watcher
	ctx      context.Context // servers outlive the test that starts them
	cancel   context.CancelFunc
	starting sync.WaitGroup

	sharingSources func() map[string]bool // see Expect

	libraryOnce sync.Once
	libraryErr  error

	mu     sync.Mutex
	groups map[string]*group
	clock  int
}

// A group is all passes with the same flags and prefix.
type group struct {
	firstSource string // a server is worth starting once another source needs it
	failures    int
	lastErr     error
	slot        *slot // nil if it has no server
}

// A slot is a server that is starting or running.
type slot struct {
	ready    chan struct{} // closed once server or err is set
	server   *server
	err      error
	bytes    int64
	users    int
	lastUsed int
}

// NewPool returns a pool whose servers take at most maxBytes of memory together. It keeps their files in dir.
func NewPool(dir string, maxBytes int64, watch Watcher) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pool{dir: dir, maxBytes: maxBytes, watch: watch, ctx: ctx, cancel: cancel, groups: map[string]*group{}}
	p.Expect(nil)
	return p
}

// A Request asks for one pass.
type Request struct {
	Pass *Pass
	Env  []string // without the variables that differ from test to test
	// Eager starts a server even if no other source has needed it.
	Eager bool
}

// Compile runs a pass in a forked compiler, and returns the headers that it read. After any error but
// [ErrDiagnostics] and that of ctx, the pass can be run in the normal way.
func (p *Pool) Compile(ctx context.Context, request Request) (headers []string, err error) {
	pass := request.Pass
	if err := pass.check(); err != nil {
		return nil, err
	}
	text, err := readSource(pass)
	if err != nil {
		return nil, err
	}
	if pass.IsHost {
		header, err := os.ReadFile(pass.Header)
		if err != nil {
			return nil, err
		}
		if text.prefix, err = hostPrefix(string(header), text.prefix); err != nil {
			return nil, err
		}
	}
	key := fmt.Sprintf("%q %q %q", pass.serverArgs(""), request.Env, text.prefix)
	request.Eager = request.Eager || p.sharingSources()[pass.Source]
	g, s, err := p.acquire(key, request, text.prefix)
	if err != nil {
		return nil, err
	}
	defer p.release(s)
	select {
	case <-s.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case s.err != nil:
		err = s.err
	case s.server.hasEnded():
		err = errServerEnded
	case !s.server.isCurrent(ctx):
		err = cmp.Or(ctx.Err(), errors.New("a header has changed since its fork server read it"))
	default:
		headers, err = s.server.compile(ctx, pass, text.rest)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrDiagnostics) {
		p.discard(g, s, err)
	}
	return headers, err
}

// acquire returns the slot of a group, and starts its server if that is worthwhile and there is room.
func (p *Pool) acquire(key string, request Request, prefix string) (*group, *slot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.groups[key] == nil {
		p.groups[key] = &group{}
	}
	g := p.groups[key]
	g.firstSource = cmp.Or(g.firstSource, request.Pass.Source)
	switch {
	case g.slot != nil:
	case g.failures >= maxFailures:
		return nil, nil, g.lastErr
	case g.firstSource == request.Pass.Source && !request.Eager:
		return nil, nil, errors.New("no other test has had the same options and first headers yet")
	case !p.makeRoom():
		return nil, nil, errors.New("the fork servers are at their limit of memory")
	default:
		g.slot = &slot{ready: make(chan struct{}), bytes: startingBytes}
		s := g.slot
		s.users++ // until it has started
		p.starting.Go(func() { p.start(s, request, prefix) })
	}
	p.clock++
	g.slot.lastUsed = p.clock
	g.slot.users++
	return g, g.slot, nil
}

// makeRoom stops the idle servers that were used least recently, until one more fits.
func (p *Pool) makeRoom() bool {
	for {
		var total int64
		var oldest *group
		for _, g := range p.groups {
			if g.slot == nil {
				continue
			}
			total += g.slot.bytes
			if g.slot.users == 0 && (oldest == nil || g.slot.lastUsed < oldest.slot.lastUsed) {
				oldest = g
			}
		}
		if total+startingBytes <= p.maxBytes || oldest == nil {
			return total+startingBytes <= p.maxBytes
		}
		oldest.slot.stop()
		oldest.slot = nil
		oldest.firstSource = ""
	}
}

func (s *slot) stop() {
	if s.server != nil {
		s.server.stop()
	}
}

func (p *Pool) start(s *slot, request Request, prefix string) {
	defer p.release(s)
	defer close(s.ready)
	p.libraryOnce.Do(func() { p.libraryErr = buildLibrary(p.ctx, p.dir, request) })
	home, err := os.MkdirTemp(p.dir, "server")
	if s.err = cmp.Or(p.libraryErr, err); s.err != nil {
		return
	}
	s.server, s.err = startServer(p.ctx, home, request.Pass, prefix, request.Env, p.watch)
	if s.err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		s.bytes = s.server.bytes
	}
}

func (p *Pool) release(s *slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.users--
}

// discard stops a server that is of no more use. Its other users run their passes in the normal way.
func (p *Pool) discard(g *group, s *slot, reason error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g.slot == s {
		g.slot = nil
		g.failures++
		g.lastErr = reason
		s.stop()
	}
}

// Close ends every server. No call of Compile may be running.
func (p *Pool) Close() {
	p.cancel()
	p.starting.Wait()
	for _, g := range p.groups {
		if g.slot != nil {
			g.slot.stop()
		}
	}
}

// buildLibrary has the pass's own clang build the preloaded library, so that e2elit needs no C compiler.
func buildLibrary(ctx context.Context, dir string, request Request) error {
	if err := os.WriteFile(filepath.Join(dir, "gate.c"), []byte(LibrarySource), 0o666); err != nil {
		return err
	}
	clang := request.Pass.Program
	args := []string{clang, "-x", "c", "-O1", "-U_FORTIFY_SOURCE", "-shared", "-fPIC", "gate.c", "-o", libraryFile}
	env := environ.With(request.Env, "TMPDIR="+dir)
	output, err := proc.Capture(ctx, proc.Command{Path: clang, Args: args, Dir: dir, Env: env}, "")
	if err == nil && output.Status != 0 {
		err = fmt.Errorf("%.500s", strings.TrimSpace(output.Stderr))
	}
	if err != nil {
		return fmt.Errorf("%s cannot build the library for fork servers: %w", clang, err)
	}
	return nil
}
