package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
)

// A kind says how a command was handled, in the words of the log.
type kind string

const (
	hit             kind = "hit"
	miss            kind = "miss"
	uncached        kind = "not cached"
	verified        kind = "hit, verified"
	stale           kind = "STALE entry, removed"
	notReproducible kind = "hit, but the build is not reproducible"
)

// A response is the result of a request.
type response struct {
	kind   kind
	reason error // why it is uncached or stale
	status int
	err    error // from starting or cancelling the compiler
}

func (r response) String() string {
	if r.reason == nil {
		return string(r.kind)
	}
	return fmt.Sprintf("%s: %v", r.kind, r.reason)
}

// A request is one compiler command on its way through the cache.
type request struct {
	cache *Cache
	cmd   proc.Command
	next  proc.Exec

	// Set by analyze.
	dir     string // absolute
	line    cmdline.Line
	outputs []string // absolute
	merged  bool     // stdout and stderr are one file
	key     store.Key
}

func (r *request) serve(ctx context.Context) response {
	if err := r.analyze(); err != nil {
		return r.runUncached(ctx, err)
	}
	// Two commands that write one file would store each other's result, so they take turns.
	unlock, lockErr := r.cache.store.Lock(ctx, r.lockNames()...)
	if lockErr == nil {
		defer unlock()
	}
	found, path := r.lookUp(ctx)
	switch {
	case ctx.Err() != nil:
		return response{err: ctx.Err()}
	case found != nil && r.cache.options.Verify:
		return r.verify(ctx, found, path)
	case found != nil:
		if err := r.restore(found.Outputs); err == nil {
			store.Touch(path)
			r.replay(found.Diagnostics)
			return response{kind: hit}
		}
	}
	if lockErr != nil {
		return r.runUncached(ctx, refusal.New("cannot write to the cache", lockErr.Error()))
	}
	return r.compileAndStore(ctx)
}

func (r *request) runUncached(ctx context.Context, reason error) response {
	status, err := r.next(ctx, r.cmd)
	return response{kind: uncached, reason: reason, status: status, err: err}
}

// analyze fills in the request, or says why the command cannot be cached.
func (r *request) analyze() (err error) {
	if !host.Supported {
		return errors.New("the cache works only on Linux")
	}
	r.dir = r.cmd.Dir
	if !filepath.IsAbs(r.dir) {
		r.dir, err = filepath.Abs(r.dir)
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(checkCompiler(facts.Join(r.dir, r.cmd.Path)), checkEnvironment(r.cmd)); err != nil {
		return err
	}
	r.line, err = cmdline.Parse(r.dir, r.cmd.Args[1:])
	if err != nil {
		return err
	}
	for _, output := range r.line.Outputs {
		path := facts.Join(r.dir, output)
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return refusal.New("the output is not a plain file", output)
		}
		r.outputs = append(r.outputs, path)
	}
	r.merged = sameStream(r.cmd.Stdout, r.cmd.Stderr)
	r.key = r.computeKey()
	return nil
}

func sameStream(a, b *os.File) bool {
	first, errA := a.Stat() // a nil file gives an error
	second, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (r *request) lockNames() []string {
	var names []string
	for _, output := range r.outputs {
		dir, name := filepath.Split(output)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		names = append(names, filepath.Join(dir, name))
	}
	return names
}

func (r *request) computeKey() store.Key {
	args := slices.Clone(r.line.Args)
	for i, arg := range args {
		if i > 0 && args[i-1] == "-o" && r.isTemporary(arg) {
			args[i] = tempDirPlaceholder + filepath.Base(arg)
		}
	}
	// Debug information names the directory with its links resolved.
	physical, _ := filepath.EvalSymlinks(r.dir)
	return sha256.Sum256(fmt.Appendf(nil, "%d %s %q %q %q %q %q %q %t",
		facts.Version, runtime.GOARCH, r.cmd.Path, r.cmd.Args[0], args, r.dir, physical, r.keyedEnv(), r.merged))
}

// isTemporary reports whether value is one path, in the run's private folder.
func (r *request) isTemporary(value string) bool {
	tempDir := r.cache.options.TempDir
	rest, ok := strings.CutPrefix(value, tempDir)
	if !ok || tempDir == "" {
		return false
	}
	return (rest == "" || rest[0] == '/') && !strings.Contains(rest, ":") && !strings.Contains(rest, "..")
}

func (r *request) view() *facts.View { return r.cache.files.View(r.dir, r.cmd.Env) }

// lookUp returns the entry whose facts are all still true, if there is one, and its path.
func (r *request) lookUp(ctx context.Context) (*entry, string) {
	for _, path := range r.cache.store.Entries(r.key) {
		var found entry
		err := store.Read(path, &found)
		if errors.Is(err, store.ErrDamaged) {
			_ = os.Remove(path) // if it stays, it is skipped again
		}
		if err == nil && r.view().AllTrue(ctx, found.Facts) {
			return &found, path
		}
	}
	return nil, ""
}
