package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/sycl"
)

// LiveOptions say how the machine that we run on is probed, and how compiles are cached.
type LiveOptions struct {
	NoCache      bool
	Cache        cache.Options // Dir may be empty
	ProbeTimeout time.Duration
	// KeepMasks passes on the variables that hide GPUs, also outside a batch job.
	KeepMasks bool
	// DevicesOnly leaves out the compiler's features.
	DevicesOnly bool
}

// A liveHost owns what it takes to run programs here: a private temporary folder, and the compile caches.
type liveHost struct {
	options LiveOptions
	log     *diag.Log

	tempDir       string
	tempVariables []string                // they point programs at tempDir, unless LIT_PRESERVES_TMP is set
	cacheDir      string                  // empty until a SYCL suite needs it
	wantsFast     bool                    // a suite has --fast-compile
	caches        map[string]*cache.Cache // by compiler
}

func openLiveHost(options LiveOptions, log *diag.Log) (*liveHost, error) {
	dir, err := os.MkdirTemp("", "e2elit-tmp-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	h := &liveHost{options: options, log: log, tempDir: files.RealPath(dir), caches: map[string]*cache.Cache{}}
	if _, preserve := os.LookupEnv("LIT_PRESERVES_TMP"); !preserve {
		for _, name := range []string{"TEMP", "TEMPDIR", "TMP", "TMPDIR"} {
			h.tempVariables = append(h.tempVariables, name+"="+h.tempDir)
		}
	}
	return h, nil
}

func (h *liveHost) probe(ctx context.Context, in sycl.Inputs, fast bool) (*sycl.Machine, error) {
	options := sycl.ProbeOptions{
		SourceDir:     h.tempDir,
		TempDir:       h.tempDir,
		TempVariables: h.tempVariables,
		Timeout:       h.options.ProbeTimeout,
		KeepMasks:     h.options.KeepMasks || hostinfo.InBatchJob(),
		DevicesOnly:   h.options.DevicesOnly,
	}
	h.wantsFast = h.wantsFast || fast
	if (fast || !h.options.NoCache) && !h.options.DevicesOnly {
		sources, err := h.prepareCacheDir()
		if err == nil {
			options.SourceDir = sources
			options.Cache = h.openCache
		} else {
			h.warnOfCache("compiling without a cache: %v; give --cache-dir or --no-cache", err)
		}
	}
	return sycl.Probe(ctx, in, options)
}

// prepareCacheDir checks that the cache can be written, and returns the folder for the probes' sources.
// They are kept inside the cache, so that their compiles still hit after CI has restored it.
func (h *liveHost) prepareCacheDir() (sources string, err error) {
	dir := h.options.Cache.Dir
	if h.options.NoCache { // fast builds still go through a cache, which stores nothing
		dir = filepath.Join(h.tempDir, "cache")
	}
	if dir == "" {
		if dir, err = cache.DefaultDir(); err != nil {
			return "", err
		}
	}
	h.cacheDir = files.RealPath(dir)
	sources = filepath.Join(h.cacheDir, "probes")
	if err := os.MkdirAll(sources, 0o777); err != nil {
		return "", err
	}
	return sources, host.CheckWritable(sources)
}

// warnOfCache reports only the first trouble with the cache's folder, which every suite and compiler shares.
func (h *liveHost) warnOfCache(format string, err error) {
	if h.log.First("the compile cache's folder") {
		h.log.Warnf(format, err)
	}
}

// openCache returns the cache as the probes use it, or nil.
func (h *liveHost) openCache(compiler string) proc.Interceptor {
	if h.caches[compiler] == nil {
		options := h.options.Cache
		options.Dir = h.cacheDir
		options.Compilers = []string{compiler}
		options.TempDir = h.tempDir
		options.NoStore = h.options.NoCache
		opened, err := cache.Open(options)
		if err != nil {
			h.warnOfCache("compiling without a cache: %v", err)
			return nil
		}
		h.caches[compiler] = opened
	}
	return h.caches[compiler].Uncounted()
}

func (h *liveHost) close() {
	for _, c := range h.caches {
		if err := c.Close(); err != nil {
			h.warnOfCache("%v", err)
		}
	}
	proc.Shutdown()
	if err := os.RemoveAll(h.tempDir); err != nil {
		h.log.Warnf("a temporary folder is left behind: %v", err)
	}
}

// Cache returns the cache for the compiles of tests, or nil if they have none.
func (w *Workspace) Cache() *cache.Cache {
	if len(w.live.caches) > 1 {
		w.live.log.Warnf("the suites of this run have different compilers, so their tests compile without a cache")
		return nil
	}
	for _, only := range w.live.caches {
		if w.live.wantsFast {
			w.live.enableFast(only)
		}
		return only
	}
	return nil
}

// maxServerBytes bounds the memory of all fork servers. They also get at most a quarter of what is free.
const maxServerBytes = 8 << 30

func (h *liveHost) enableFast(c *cache.Cache) {
	warn := func(reason string) { h.log.Warnf("%s", reason) }
	limit := min(maxServerBytes, hostinfo.FreeMemory()/4)
	if err := c.EnableFast(cache.FastOptions{MaxServerBytes: int64(limit), Warn: warn}); err != nil {
		h.log.Warnf("--fast-compile is off: %v", err)
	}
}

// OwnFolders returns the folders that the workspace writes into while tests run.
func (w *Workspace) OwnFolders() []string {
	return []string{w.live.tempDir, cmp.Or(w.live.cacheDir, w.live.options.Cache.Dir)}
}
