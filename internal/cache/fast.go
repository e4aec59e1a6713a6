package cache

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/forkserver"
	"github.com/e2elit/e2elit/internal/cache/inputs"
)

// FastOptions turn on --fast-compile: the cache runs the driver's jobs itself, so that it can fork the front ends
// from a server that has parsed the headers, and cache their results apart from the rest.
type FastOptions struct {
	MaxServerBytes int64
	// Warn is told once for each compiler why fast builds are off for it.
	Warn func(reason string)
}

// A fastCompiler holds what the fast builds of one run share.
type fastCompiler struct {
	options FastOptions
	servers *forkserver.Pool

	proving chan struct{} // held while a compiler is being proved
	proofs  sync.Map      // by the compiler's path, the text of why fast builds are off; "" if they are on

	proofWasCutShort bool // guarded by proving
}

// EnableFast must be called before the first test. Only a context with a [fastbuild.Permit] gets fast builds.
func (c *Cache) EnableFast(options FastOptions) error {
	dir, err := os.MkdirTemp(c.options.TempDir, "fast")
	if err != nil {
		return err
	}
	c.fast = &fastCompiler{
		options: options,
		servers: forkserver.NewPool(dir, options.MaxServerBytes, c.watchServer),
		proving: make(chan struct{}, 1),
	}
	return nil
}

// ExpectSources names the files of the run's tests, from which fast builds foresee the servers that are worth starting.
func (c *Cache) ExpectSources(paths []string) { c.fast.servers.Expect(paths) }

// IsFast reports whether EnableFast has succeeded.
func (c *Cache) IsFast() bool { return c.fast != nil }

// watchServer is a [forkserver.Watcher] that follows a server's headers as strictly as those of an entry.
func (c *Cache) watchServer(ctx context.Context, pass *forkserver.Pass, env []string) forkserver.RecordFunc {
	view := func() *facts.View { return c.files.View(c.options.TempDir, env) }
	recorder := view().NewRecorder(ctx)
	return func(prefixPath string, headers []string) (func(context.Context) bool, error) {
		compile := &inputs.Compile{
			Dir: facts.Parent(prefixPath), Env: env, Line: cmdline.Line{Sources: []string{prefixPath}},
			Scratch: prefixPath + ".none", Headers: formatHeaderList(headers),
		}
		compile.RecordFrontEnds(recorder, frontEndArgs(pass))
		recorded, err := recorder.Facts()
		return func(ctx context.Context) bool { return view().AllTrue(ctx, recorded) }, err
	}
}

// serveFast answers a request with a fast build. If it cannot, it returns the reason, and the driver has to run.
func (r *request) serveFast(ctx context.Context) (response, error) {
	if !slices.Contains(r.line.Args, "-fsycl") || len(r.line.Sources) == 0 {
		return response{}, errNothingToGain
	}
	fast := *r
	fast.command.Fast = true
	fast.key = fast.command.key()
	result, found := fast.serveStored(ctx)
	result.fast = "from the cache"
	err := result.err
	if !found {
		result, err = fast.buildFast(ctx, result.missed)
	}
	if err == nil && r.cache.options.Verify {
		return fast.verifyFast(ctx, result)
	}
	return result, err
}

var errNothingToGain = errors.New("it parses no SYCL source")

func (r *request) buildFast(ctx context.Context, missed missReason) (response, error) {
	if err := r.proveOnce(ctx); err != nil {
		return response{}, err
	}
	b, err := r.newJobBuild(ctx)
	if err != nil {
		return response{}, err
	}
	defer b.close()
	before := r.stampOutputs()
	if err := b.run(ctx, withShortcuts); err != nil {
		return response{}, err
	}
	b.storeFrontEnds()
	result := response{kind: uncached, reason: r.unstorable, missed: missed, fast: b.summary()}
	if r.unstorable == nil {
		var made *entry
		made, result.reason = r.makeEntry(ctx, b.output, b.compile, b.recorder, before)
		if made == nil && r.mayNeedWithheldVariables(ctx, b.compile, result.reason) {
			return response{}, result.reason
		} else if made != nil {
			result.inputs = made.Facts
			result.reason = r.put(made)
		}
	}
	if result.reason == nil {
		result.kind = miss
	}
	r.replay(b.output.diagnostics)
	return result, nil
}

var headerEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// formatHeaderList writes paths as the compiler does for CC_PRINT_HEADERS.
func formatHeaderList(paths []string) string {
	var list strings.Builder
	for _, path := range paths {
		list.WriteString(headerEscaper.Replace(path) + "\n")
	}
	return list.String()
}
