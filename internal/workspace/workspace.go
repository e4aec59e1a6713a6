// Package workspace loads suites for the live machine, and owns what that takes:
// the run's private temporary folder and the compile cache.
package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/base/hostinfo"
	"github.com/e2elit/e2elit/internal/cache"
	"github.com/e2elit/e2elit/internal/config/pyconfig"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
)

// Options say how suites are loaded and the machine is asked.
type Options struct {
	suite.Options
	NoCache      bool
	Cache        cache.Options // Dir may be empty
	ProbeTimeout time.Duration
	KeepMasks    bool // also without a batch system
	DevicesOnly  bool
}

// A Workspace must be closed.
type Workspace struct {
	Options
	// TempVariables point programs at the private folder. LIT_PRESERVES_TMP leaves them out.
	TempVariables []string

	// Manifest, if set, replaces the one in the execution root.
	Manifest *manifest.Manifest
	// Manifests holds, by execution root, those of the suites that are loaded in run-only.
	Manifests map[string]*manifest.Manifest

	tempDir string
	caches  map[string]*cache.Cache // by compiler
}

// Open makes the private folder.
func Open(options Options) (*Workspace, error) {
	dir, err := os.MkdirTemp("", "e2elit-tmp-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	w := &Workspace{Options: options, tempDir: files.RealPath(dir), caches: map[string]*cache.Cache{}}
	w.Manifests = map[string]*manifest.Manifest{}
	if _, preserve := os.LookupEnv("LIT_PRESERVES_TMP"); !preserve {
		for _, name := range []string{"TEMP", "TEMPDIR", "TMP", "TMPDIR"} {
			w.TempVariables = append(w.TempVariables, name+"="+w.tempDir)
		}
	}
	w.Python = &pyconfig.Pool{} // a configuration's temporary files and atexit handlers last until Close
	if w.Machine == nil {
		w.Machine = w.Probe
	}
	return w, nil
}

// TempDir returns the private folder.
func (w *Workspace) TempDir() string { return w.tempDir }

// Discover finds the tests that the paths name.
func (w *Workspace) Discover(ctx context.Context, paths []string) (*suite.Found, error) {
	return suite.Discover(ctx, paths, w.Options.Options)
}

// Probe describes the live machine for one suite.
func (w *Workspace) Probe(ctx context.Context, in sycl.Inputs) (*sycl.Machine, error) {
	options := sycl.ProbeOptions{
		SourceDir: w.tempDir, TempDir: w.tempDir, TempVariables: w.TempVariables,
		Timeout: w.ProbeTimeout, KeepMasks: w.KeepMasks || hostinfo.InBatchJob(), DevicesOnly: w.DevicesOnly,
	}
	if !w.NoCache && !w.DevicesOnly {
		if sources, err := w.prepareCache(); err != nil {
			w.Log.Warnf("compiling without a cache: %v; give --cache-dir or --no-cache", err)
		} else {
			options.SourceDir, options.Cache = sources, w.openCache
		}
	}
	if in.Mode() == sycl.RunOnly && !w.DevicesOnly {
		if w.Manifest == nil {
			var err error
			if w.Manifests[in.Base.ExecRoot], err = manifest.Read(in.Base.ExecRoot); err != nil {
				return nil, err
			}
		} else {
			w.Manifests[in.Base.ExecRoot] = w.Manifest
		}
		if m := w.Manifests[in.Base.ExecRoot]; m != nil {
			in.Build = m.Builds[m.Latest]
		}
	}
	return sycl.Probe(ctx, in, options)
}

// prepareCache returns the folder for the probes' sources, which travels with the cache.
func (w *Workspace) prepareCache() (sources string, err error) {
	if w.Cache.Dir == "" {
		if w.Cache.Dir, err = cache.DefaultDir(); err != nil {
			return "", err
		}
	}
	w.Cache.Dir = files.RealPath(w.Cache.Dir)
	sources = filepath.Join(w.Cache.Dir, "probes")
	if err := os.MkdirAll(sources, 0o777); err != nil {
		return "", err
	}
	trial, err := os.MkdirTemp(sources, "writable-")
	if err != nil {
		return "", err
	}
	return sources, os.Remove(trial)
}

func (w *Workspace) openCache(compiler string) proc.Interceptor {
	if w.caches[compiler] == nil {
		options := w.Cache
		options.Compilers, options.TempDir = []string{compiler}, w.tempDir
		opened, err := cache.Open(options)
		if err != nil {
			w.Log.Warnf("compiling without a cache: %v", err)
			return nil
		}
		w.caches[compiler] = opened
	}
	return w.caches[compiler].Uncounted()
}

// Interceptor returns what answers for the compiler in tests. It is nil without a cache.
func (w *Workspace) Interceptor() proc.Interceptor {
	if len(w.caches) > 1 {
		w.Log.Warnf("the suites of this run have different compilers, so their tests compile without a cache")
		return nil
	}
	for _, only := range w.caches {
		return only.Intercept
	}
	return nil
}

// CacheCounts returns what became of the tests' compiles, if a cache saw any.
func (w *Workspace) CacheCounts() (counts cache.Counts, used bool) {
	for _, c := range w.caches {
		counts = c.Counts()
	}
	return counts, counts.Hits+counts.Misses+counts.Uncached > 0
}

// Close saves the cache's records and removes the private folder.
func (w *Workspace) Close() {
	for _, c := range w.caches {
		if err := c.Close(); err != nil {
			w.Log.Warnf("the compile cache: %v", err)
		}
	}
	w.Python.Close()
	proc.Shutdown()
	if err := os.RemoveAll(w.tempDir); err != nil {
		w.Log.Warnf("a temporary folder is left behind: %v", err)
	}
}
