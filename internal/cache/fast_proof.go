package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/panics"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/forkserver"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
)

//go:embed proof
var proofSources embed.FS

// A proof records whether fast builds gave the driver's result on one toolchain.
type proof struct {
	Facts   []facts.Fact // what the sample's front ends depended on
	Failure string       // "" if they did
}

// proveOnce returns an error if fast builds are off for the request's compiler. Other requests wait for the proof.
func (r *request) proveOnce(ctx context.Context) error {
	fast := r.cache.fast
	failure, known := fast.proofs.Load(r.cmd.Path)
	if !known {
		select {
		case fast.proving <- struct{}{}:
			defer func() { <-fast.proving }()
		case <-ctx.Done():
			return ctx.Err()
		}
		failure, known = fast.proofs.Load(r.cmd.Path)
	}
	if !known {
		failure = "a test's time limit ran out during the proof"
		if !fast.proofWasCutShort {
			failure = r.rememberedProof(ctx)
		}
		if ctx.Err() != nil {
			fast.proofWasCutShort = true // the next request reports it, unless the whole run has stopped
			return ctx.Err()
		}
		fast.proofs.Store(r.cmd.Path, failure)
		if failure != "" {
			fast.options.Warn(fmt.Sprintf("--fast-compile is off for %s: %s", r.cmd.Path, failure))
		}
	}
	if failure != "" {
		return errors.New("fast builds are off for this compiler")
	}
	return nil
}

// systemOptions say where the C++ library is, so the sample needs them too.
var systemOptions = []string{"--gcc-toolchain=", "--gcc-install-dir=", "--sysroot=", "-stdlib="}

// rememberedProof returns why fast builds are off, or "". It builds the sample only on a toolchain that is new.
func (r *request) rememberedProof(ctx context.Context) string {
	options := slices.DeleteFunc(slices.Clone(r.line.Args), func(arg string) bool {
		return !slices.ContainsFunc(systemOptions, func(option string) bool { return strings.HasPrefix(arg, option) })
	})
	c := r.cache
	key := sha256.Sum256(fmt.Appendf(nil, "proof %d %q %q %q",
		facts.Version, r.cmd.Path, options, forkserver.LibrarySource))
	for _, path := range c.store.Entries(key) {
		var found proof
		if store.Read(path, &found) == nil && r.view().AllTrue(ctx, found.Facts) {
			store.Touch(path)
			return found.Failure
		}
	}
	var result proof
	var err error
	if result.Facts, err = r.prove(ctx, options); err != nil {
		result.Failure = err.Error()
	}
	if result.Facts != nil && ctx.Err() == nil { // without facts, the trouble may be this run's alone
		_ = c.write(key, &result)
	}
	return result.Failure
}

// prove builds the sample by the driver and from fork servers. It returns facts if the two could be compared.
func (r *request) prove(ctx context.Context, options []string) ([]facts.Fact, error) {
	dir, err := os.MkdirTemp(r.cache.options.TempDir, "proof")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	sources, _ := fs.Sub(proofSources, "proof") // the name is valid
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	// These are the options of a plain %{build}, so the servers can stay for the tests.
	args := slices.Concat([]string{r.cmd.Args[0], "-Werror"}, options,
		[]string{"-fsycl", "-fsycl-targets=spir64", filepath.Join(dir, "sample.cpp"), "-o"})
	env := withoutRelativeIncludeFolders(r.cmd.Env)
	newRequest := func(args ...string) *request {
		cmd := proc.Command{Path: facts.Join(r.dir, r.cmd.Path), Args: args, Dir: dir, Env: env}
		return &request{cache: r.cache, cmd: cmd, next: r.next}
	}
	fast := newRequest(slices.Concat(args, []string{"fast"})...)
	normal := newRequest(slices.Concat(args, []string{"normal", "-Xclang", uniquePrefixOption + sharedUniquePrefix})...)
	if err := fast.analyze(); err != nil {
		return nil, err
	}
	normal.line = fast.line

	var b *jobBuild
	var driverErr error // it explains the other half's error too
	var group errgroup.Group
	group.Go(panics.AsError(func() error {
		if run := normal.capture(ctx, normal.withInputListing(dir), true); run.failed() {
			printed := errors.New(strings.TrimSpace(string(run.diagnostics.Stdout)))
			driverErr = fmt.Errorf("the driver cannot build the sample: %.500s", cmp.Or(run.err, printed).Error())
		}
		return nil
	}))
	group.Go(panics.AsError(func() (err error) {
		if b, err = fast.newJobBuild(ctx); err == nil {
			err = b.run(ctx, onlyForked)
		}
		if err != nil {
			return fmt.Errorf("the sample has no fast build: %w", err)
		}
		return nil
	}))
	err = group.Wait()
	err = cmp.Or(driverErr, err)
	if b != nil {
		defer b.close()
	}
	if err != nil {
		return nil, err
	}
	b.recorder.Read(facts.Content, fast.cmd.Path)
	recorded, err := b.recordFrontEnds()
	if err != nil {
		return nil, fmt.Errorf("the sample's inputs cannot be followed: %w", err)
	}
	isOfSample := func(fact facts.Fact) bool { return strings.Contains(fact.Path+fact.Detail, dir) }
	return slices.DeleteFunc(recorded, isOfSample), compareSamples(dir, b.compile.Headers)
}

// withoutRelativeIncludeFolders keeps the test that happens to come first from making the sample unfit for a server.
func withoutRelativeIncludeFolders(env []string) []string {
	for _, name := range []string{"CPATH", "CPLUS_INCLUDE_PATH"} {
		if value, found := environ.Lookup(env, name); found {
			isRelative := func(dir string) bool { return !filepath.IsAbs(dir) }
			folders := slices.DeleteFunc(filepath.SplitList(value), isRelative)
			env = environ.With(env, name+"="+strings.Join(folders, ":"))
		}
	}
	return env
}

// compareSamples checks the program from the servers, and their list of headers, against the driver's.
func compareSamples(dir, fastHeaders string) error {
	fast, fastErr := os.ReadFile(filepath.Join(dir, "fast"))
	normal, normalErr := os.ReadFile(filepath.Join(dir, "normal"))
	normalHeaders, listErr := os.ReadFile(headerList(dir))
	if err := cmp.Or(fastErr, normalErr, listErr); err != nil {
		return err
	}
	if !sameWithoutSymbols([]output{{Data: fast}}, []output{{Data: normal}}) {
		return errors.New("the sample from a fork server differs from the driver's")
	}
	for line := range strings.Lines(string(normalHeaders)) {
		isIntegration := strings.HasPrefix(line, dir) && !strings.HasSuffix(line, "sample.hpp\n")
		if !isIntegration && !strings.Contains(fastHeaders, line) {
			return fmt.Errorf("a fork server does not report the header %s", strings.TrimSpace(line))
		}
	}
	return nil
}
