package sycl

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/config"
)

// chooseWorkDir returns the folder in which lit.cfg.py may write the sources of its probes. That is the execution
// root, as under lit, unless they would be found as tests there. Otherwise it is a folder beside our own probes.
func chooseWorkDir(suite *config.Dir, options ProbeOptions) string {
	digest := sha256.Sum256([]byte(suite.SourceRoot))
	candidates := []string{filepath.Join(options.SourceDir, fmt.Sprintf(".suite-%x", digest[:8]))}
	if inside, err := filepath.Rel(suite.SourceRoot, suite.ExecRoot); err != nil || !filepath.IsLocal(inside) {
		candidates = []string{suite.ExecRoot, candidates[0]}
	}
	for _, dir := range candidates {
		if os.MkdirAll(dir, 0o777) == nil && host.CheckWritable(dir) == nil && !host.IsNearlyFull(dir) {
			return dir
		}
	}
	return options.TempDir
}

// lockWorkDir keeps another run from rewriting a probe's source while it is compiled, which would lose a feature.
func lockWorkDir(ctx context.Context, dir string) (unlock func(), err error) {
	lock, err := files.OpenLock(filepath.Join(dir, ".e2elit-probes.lock"))
	if err != nil {
		return nil, err
	}
	for {
		taken, err := lock.TryLock()
		if taken || err != nil { // some network file systems have no locks
			return lock.Close, nil
		}
		select {
		case <-ctx.Done():
			lock.Close()
			return nil, context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
