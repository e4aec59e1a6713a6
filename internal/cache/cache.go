// Package cache reuses the results of compiler commands whose inputs have not changed.
//
// A command's key is its arguments, directory and environment. Stored under the key are the
// results of earlier runs, each with the facts about the file system that it depended on.
// A result is used only if all its facts still hold. Whatever is not fully understood runs uncached.
package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
)

// DefaultMaxBytes is the size limit when Options gives none.
const DefaultMaxBytes = 5 << 30

// Options configures a [Cache].
type Options struct {
	Dir       string
	MaxBytes  int64
	Compilers []string // other compiler drivers in the same folders are cached too
	TempDir   string   // the run's private temporary folder, whose name is left out of keys
	Verify    bool     // recompile every hit and compare
	NoStore   bool     // no result is stored, so only fast builds gain anything
}

// A Cache serves one run. It is safe for concurrent use, and runs may share a folder.
type Cache struct {
	options Options
	store   store.Store
	files   *facts.Files
	fast    *fastCompiler // nil unless EnableFast was called

	bytesAdded atomic.Int64 // bytes stored by this run
	oldLinkers sync.Map     // has the linkerChoice of each linker that has refused to list its inputs
	usedKeys   sync.Map     // has each key under which this run has found or stored a result

	// isOfOtherVersion reports whether the last run before this one stored entries that this version cannot use.
	isOfOtherVersion func() bool

	mu      sync.Mutex
	counts  Counts
	reasons tally // of uncached commands
	causes  tally // of misses
}

// DefaultDir returns the cache's usual folder, under the user's cache directory.
func DefaultDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the compile cache: %w; pass --cache-dir or --no-cache", err)
	}
	return filepath.Join(dir, "e2elit", "compile"), nil
}

// Open prepares a cache. Nothing is read or written until a compiler runs.
func Open(options Options) (*Cache, error) {
	if options.Dir == "" {
		return nil, errors.New("the compile cache needs a folder; pass --cache-dir or --no-cache")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("the compile cache %s is not a folder; pass another --cache-dir, or --no-cache", dir)
	}
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	stored := store.At(dir)
	c := &Cache{options: options, store: stored, files: facts.NewFiles(stored), reasons: tally{}, causes: tally{}}
	c.isOfOtherVersion = sync.OnceValue(func() bool {
		stats, _ := readTotals(stored) // unreadable totals tell nothing
		return stats.Misses > 0 && stats.Version != facts.Version
	})
	return c, nil
}

// Intercept is a [proc.Interceptor]. Programs other than the compilers pass straight through.
func (c *Cache) Intercept(ctx context.Context, cmd proc.Command, next proc.Exec) (status int, note string, err error) {
	return c.intercept(ctx, cmd, next, c.count)
}

// Uncounted is [Cache.Intercept] for start-up probes, which stay out of the counts and statistics.
func (c *Cache) Uncounted() proc.Interceptor {
	return func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		return c.intercept(ctx, cmd, next, func(proc.Command, response) {})
	}
}

func (c *Cache) intercept(
	ctx context.Context, cmd proc.Command, next proc.Exec, count func(proc.Command, response),
) (status int, note string, err error) {
	if !c.isCompiler(cmd) {
		status, err := next(ctx, cmd)
		return status, "", err
	}
	r := &request{cache: c, cmd: cmd, next: next}
	result := r.serve(ctx)
	if result.err != nil {
		return result.status, "", result.err
	}
	count(cmd, result)
	notifyObserver(ctx, result.inputs)
	return result.status, "compile cache: " + result.String(), nil
}

func (c *Cache) count(cmd proc.Command, result response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch result.kind {
	case miss:
		c.counts.Misses++
		c.causes.note(result.missed[0].cause, result.missed[0].detail, cmd)
		return
	case uncached:
		c.counts.Uncached++
		reason, detail := refusal.Split(result.reason)
		c.reasons.note(reason, detail, cmd)
		return
	case verified:
		c.counts.Verified++
	case stale:
		c.counts.Stale = append(c.counts.Stale, commandLine(cmd))
	case notReproducible:
		c.counts.NotReproducible = append(c.counts.NotReproducible, commandLine(cmd))
	}
	c.counts.Hits++
}

func commandLine(cmd proc.Command) string { return strings.Join(cmd.Args, " ") }

// Counts returns the hits, misses and uncached commands so far.
func (c *Cache) Counts() Counts {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.counts
	counts.Stale = slices.Clone(counts.Stale)
	counts.NotReproducible = slices.Clone(counts.NotReproducible)
	return counts
}

// CommonCause returns the most frequent cause of this run's misses, if enough of them share it to deserve a mention.
func (c *Cache) CommonCause() (cause Reason, found bool) {
	const minShared = 5
	c.mu.Lock()
	defer c.mu.Unlock()
	causes := c.causes.addTo(nil)
	if len(causes) == 0 || causes[0].Count < minShared {
		return Reason{}, false
	}
	return causes[0], true
}

// Close saves the statistics and the digests of files, and evicts down to the size limit.
// Its error deserves a warning at most: no verdict depends on it.
func (c *Cache) Close() error {
	if c.fast != nil {
		c.fast.servers.Close()
	}
	counts := c.Counts()
	if counts.Hits+counts.Misses+counts.Uncached == 0 && c.bytesAdded.Load() == 0 && !c.files.Unsaved() {
		return nil
	}
	if err := c.save(counts); err != nil {
		return fmt.Errorf("cannot update the compile cache in %s: %w", c.options.Dir, err)
	}
	return nil
}

func (c *Cache) save(counts Counts) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	unlock, err := c.store.Lock(ctx, "records")
	if err != nil {
		return err
	}
	defer unlock()
	stats, err := readTotals(c.store)
	if err != nil {
		return err
	}
	c.mu.Lock()
	stats.add(counts, c.reasons, c.causes)
	c.mu.Unlock()
	// Eviction lists every entry. With the size on record, a run that stored nothing can skip that.
	var evictErr error
	if c.bytesAdded.Load() > 0 || stats.Bytes == 0 || stats.Bytes > c.options.MaxBytes {
		stats.Bytes, evictErr = c.store.Evict(c.options.MaxBytes)
	}
	_, err = store.Write(c.store.Record("stats"), stats)
	return cmp.Or(evictErr, err, c.files.Save()) // on a full disk, all have one cause
}
