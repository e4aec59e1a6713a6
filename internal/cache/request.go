package cache

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/base/fastbuild"
	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
)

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
	// unstorable says why the result of a command that is understood cannot be stored. It may still be built fast.
	unstorable error
}

func (r *request) serve(ctx context.Context) response {
	if err := r.analyze(); err != nil {
		return r.runUncached(ctx, err)
	}
	permit := fastbuild.PermitOf(ctx)
	mayBeFast := permit != nil && r.cache.fast != nil
	if r.unstorable != nil && !mayBeFast {
		return r.runUncached(ctx, r.unstorable)
	}
	// Two commands that write one file would store each other's result, so they take turns.
	unlock, lockErr := r.cache.store.Lock(ctx, r.lockNames()...)
	if lockErr == nil {
		defer unlock()
	}
	stored, found := r.serveStored(ctx)
	switch {
	case found:
		return stored
	case lockErr != nil:
		return r.runUncached(ctx, refusal.New("cannot write to the cache", lockErr.Error()))
	case mayBeFast:
		permit.MarkTried()
		var result response
		if result, stored.notFast = r.serveFast(ctx); stored.notFast == nil {
			permit.MarkUsed()
			return result
		}
	}
	result := r.compileAndStore(ctx)
	result.missed = stored.missed
	result.notFast = stored.notFast
	return result
}

// serveStored answers from an entry, if there is one. Otherwise its response only says why there is none.
func (r *request) serveStored(ctx context.Context) (_ response, found bool) {
	if r.unstorable != nil {
		return response{}, false
	}
	stored := r.lookUp(ctx)
	if stored.entry != nil {
		r.cache.usedKeys.Store(r.key, true)
	}
	switch {
	case ctx.Err() != nil:
		return response{err: ctx.Err()}, true
	case stored.entry == nil:
		return response{missed: r.explainMiss(ctx, stored)}, false
	case r.cache.options.Verify && !r.command.Fast:
		return r.verify(ctx, stored.entry, stored.path), true
	}
	if err := r.restore(stored.entry.Outputs); err != nil {
		return response{missed: missReason{{"the output could not be restored", "(" + err.Error() + ")"}}}, false
	}
	store.Touch(stored.path)
	r.replay(stored.entry.Diagnostics)
	return response{kind: hit, inputs: stored.entry.Facts}, true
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
	switch {
	case errors.Is(err, cmdline.ErrAheadOfTime):
		r.unstorable = err
	case err != nil:
		return err
	case r.cache.options.NoStore:
		r.unstorable = errors.New("--no-cache")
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
