package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/forkserver"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/store"
)

// A frontEndEntry holds what the front ends of one command gave. It depends on the sources, the headers and clang,
// but on none of the tools and libraries that come after them.
type frontEndEntry struct {
	Facts   []facts.Fact
	Passes  []passResult
	Headers string // as the compiler lists them
}

type passResult struct {
	InputDigest [sha256.Size]byte // of the files that earlier jobs wrote for it
	Outputs     []output
}

var errSharesAProcess = errors.New("only a program with one source can use one")

func (b *jobBuild) orderedPasses() (passes []*forkserver.Pass) {
	for _, index := range slices.Sorted(maps.Keys(b.passes)) {
		passes = append(passes, b.passes[index])
	}
	return passes
}

// frontEndArgs returns the command lines of passes, without their sources and outputs.
func frontEndArgs(passes ...*forkserver.Pass) (jobs [][]string) {
	for _, pass := range passes {
		jobs = append(jobs, append([]string{pass.Program}, pass.Flags...))
	}
	return jobs
}

// perTestVariables differ from test to test, and no front end reads them.
var perTestVariables = []string{"TMPDIR", "TMP", "TEMP", "TEMPDIR", "PWD", "LLVM_PROFILE_FILE"}

func (r *request) frontEndEnv() []string {
	return slices.DeleteFunc(r.compilerEnv(), func(variable string) bool {
		return slices.Contains(perTestVariables, variableName(variable))
	})
}

func (b *jobBuild) frontEndKey() store.Key {
	r := b.request
	passes := b.orderedPasses()
	var files []string
	for _, pass := range passes {
		files = append(files, fmt.Sprint(pass.Source, len(pass.Inputs()), len(pass.Outputs())))
	}
	return sha256.Sum256(fmt.Appendf(nil, "front ends %d %s %q %q %q %q",
		facts.Version, runtime.GOARCH, frontEndArgs(passes...), files, r.dir, r.keyedEnv()))
}

func (b *jobBuild) lookUpFrontEnds(ctx context.Context) *frontEndEntry {
	c := b.request.cache
	for _, path := range c.store.Entries(b.frontEndKey()) {
		var found frontEndEntry
		if store.Read(path, &found) == nil && b.request.view().AllTrue(ctx, found.Facts) {
			store.Touch(path)
			return &found
		}
	}
	return nil
}

// runPass gets a front end's outputs by the quickest way that the mode allows. The stored entry may be nil.
func (b *jobBuild) runPass(
	ctx context.Context, job []string, pass *forkserver.Pass, mode jobMode, stored *frontEndEntry,
) (err error) {
	var result passResult
	if result.InputDigest, err = digestOf(pass.Inputs()); err != nil {
		return err
	}
	if at := len(b.frontEnds.Passes); stored != nil && stored.Passes[at].InputDigest == result.InputDigest {
		return b.restorePass(pass, stored, at)
	}
	if err := b.executePass(ctx, job, pass, mode); err != nil {
		return err
	}
	for _, path := range pass.Outputs() {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		result.Outputs = append(result.Outputs, output{Data: data})
	}
	b.frontEnds.Passes = append(b.frontEnds.Passes, result)
	return nil
}

func (b *jobBuild) restorePass(pass *forkserver.Pass, stored *frontEndEntry, at int) error {
	for i, path := range pass.Outputs() {
		if err := os.WriteFile(path, stored.Passes[at].Outputs[i].Data, 0o666); err != nil {
			return err
		}
	}
	b.frontEnds.Passes = append(b.frontEnds.Passes, stored.Passes[at])
	b.reused++
	if b.reused > 1 {
		return nil
	}
	return b.addToHeaderList(stored.Headers)
}

func (b *jobBuild) executePass(ctx context.Context, job []string, pass *forkserver.Pass, mode jobMode) error {
	if mode == withoutShortcuts {
		return b.runJob(ctx, job)
	}
	var headers []string
	err := errSharesAProcess
	if b.canFork {
		request := forkserver.Request{Pass: pass, Env: b.request.frontEndEnv(), Eager: mode == onlyForked}
		headers, err = b.request.cache.fast.servers.Compile(ctx, request)
	}
	switch {
	case err == nil:
		b.forked++
		return b.addToHeaderList(formatHeaderList(headers))
	case ctx.Err() != nil || errors.Is(err, forkserver.ErrDiagnostics) || mode == onlyForked:
		return err
	}
	b.unforked = err
	return b.runJob(ctx, job)
}

func (b *jobBuild) addToHeaderList(text string) error {
	list, err := os.OpenFile(headerList(b.compile.Scratch), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = list.WriteString(text)
	return errors.Join(err, list.Close())
}

func digestOf(paths []string) (digest [sha256.Size]byte, _ error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return digest, err
		}
		digest = sha256.Sum256(append(digest[:], data...))
	}
	return digest, nil
}

// recordFrontEnds returns the facts that the passes depended on. The recorder can then go on to the other jobs.
func (b *jobBuild) recordFrontEnds() ([]facts.Fact, error) {
	headers, err := os.ReadFile(headerList(b.compile.Scratch))
	if err != nil || host.IsNearlyFull(b.compile.Scratch) {
		return nil, errors.New("the compiler did not list its headers")
	}
	lines := slices.Collect(strings.Lines(string(headers)))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, b.compile.Scratch+"/") })
	b.compile.Headers = strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "")
	b.compile.RecordFrontEnds(b.recorder, frontEndArgs(b.orderedPasses()...))
	return b.recorder.Facts()
}

// storeFrontEnds ignores every failure, since that only costs a later compile.
func (b *jobBuild) storeFrontEnds() {
	if b.reused == len(b.passes) || b.request.cache.options.NoStore {
		return
	}
	var err error
	if b.frontEnds.Facts, err = b.recordFrontEnds(); err != nil {
		return
	}
	b.frontEnds.Headers = b.compile.Headers
	// Bitcode hides its text, so the date and the time are looked for in what was made of it.
	r := b.request
	outputs, err := r.currentOutputs()
	if err == nil && r.checkBuildTime(&entry{Outputs: outputs}, b.recorder.Start(), time.Now()) == nil {
		_ = r.cache.write(b.frontEndKey(), &b.frontEnds)
	}
}
