package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	missed missReason
	status int
	err    error // from starting or cancelling the compiler
}

func (r response) String() string {
	switch {
	case r.kind == miss:
		return fmt.Sprintf("%s: %v", r.kind, r.missed)
	case r.reason != nil:
		return fmt.Sprintf("%s: %v", r.kind, r.reason)
	}
	return string(r.kind)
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
	command command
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
	found := r.lookUp(ctx)
	var missed missReason
	switch {
	case ctx.Err() != nil:
		return response{err: ctx.Err()}
	case found.entry == nil:
		missed = r.explainMiss(ctx, found)
	case r.cache.options.Verify:
		return r.verify(ctx, found.entry, found.path)
	default:
		err := r.restore(found.entry.Outputs)
		if err == nil {
			store.Touch(found.path)
			r.replay(found.entry.Diagnostics)
			return response{kind: hit}
		}
		missed = missReason{{"the output could not be restored", "(" + err.Error() + ")"}}
	}
	if lockErr != nil {
		return r.runUncached(ctx, refusal.New("cannot write to the cache", lockErr.Error()))
	}
	result := r.compileAndStore(ctx)
	result.missed = missed
	return result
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
	r.command = r.describeCommand()
	r.key = r.command.key()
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

// A lookUpResult is what the store has under a key.
type lookUpResult struct {
	entry     *entry // the one whose facts are all still true, or nil
	path      string
	outdated  [][]facts.Fact // of the other entries, most recently used first
	sawDamage bool
}

func (r *request) lookUp(ctx context.Context) (result lookUpResult) {
	for _, path := range r.cache.store.Entries(r.key) {
		var found entry
		switch err := store.Read(path, &found); {
		case errors.Is(err, fs.ErrNotExist): // another run has just evicted it
		case err != nil:
			result.sawDamage = true
			if errors.Is(err, store.ErrDamaged) {
				_ = os.Remove(path) // if it stays, it is skipped again
			}
		case r.view().AllTrue(ctx, found.Facts):
			return lookUpResult{entry: &found, path: path}
		default:
			result.outdated = append(result.outdated, found.Facts)
		}
	}
	return result
}
