package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/inputs"
	"github.com/e2elit/e2elit/internal/cache/refusal"
	"github.com/e2elit/e2elit/internal/proc"
)

// listLinkInputs has the linker write its inputs to the file that is its standard input.
// Unlike a temporary name this is the same every time, which matters because
// icpx copies its command line into debug information.
const listLinkInputs = "-Wl,--dependency-file=/proc/self/fd/0"

// listSkippedHeaders adds to the header list those that their guard or #pragma once made the compiler skip.
// Nothing else tells by which path an #include MACRO reached such a header.
const listSkippedHeaders = "-fshow-skipped-includes"

var errOldLinker = refusal.New("the linker cannot list its inputs", "it does not know --dependency-file")

// A build is the result of compiling in order to make an entry.
type build struct {
	run    *compilerRun // nil if the command is still to be run, unchanged
	entry  *entry       // nil if the result cannot be cached
	reason error        // why entry is nil
}

func (r *request) compileAndStore(ctx context.Context) response {
	if r.unstorable != nil {
		return r.runUncached(ctx, r.unstorable)
	}
	b := r.build(ctx)
	if b.entry != nil {
		b.reason = r.put(b.entry)
	}
	if b.reason != nil {
		return r.finishWith(ctx, b, uncached, b.reason)
	}
	return r.finishWith(ctx, b, miss, nil)
}

// finishWith ends the request with a build's status and diagnostics.
func (r *request) finishWith(ctx context.Context, b build, kind kind, reason error) response {
	if b.run == nil {
		return r.runUncached(ctx, b.reason)
	}
	r.replay(b.run.diagnostics)
	result := response{kind: kind, reason: reason, status: b.run.status, err: b.run.err}
	if b.entry != nil {
		result.inputs = b.entry.Facts
	}
	return result
}

// build runs the compiler so that it lists what it reads. All costly work waits until it has succeeded.
func (r *request) build(ctx context.Context) build {
	if _, isOld := r.cache.oldLinkers.Load(r.linkerChoice()); isOld && r.line.Links {
		return build{reason: errOldLinker}
	}
	compile, recorder, err := r.prepareCompile(ctx)
	if err != nil {
		return build{reason: err}
	}
	scratch := compile.Scratch
	before := r.stampOutputs()
	run := r.capture(ctx, r.withInputListing(scratch), r.merged)
	defer removeScratch(scratch, run)

	b := build{run: run}
	switch {
	case errors.Is(run.err, errNoCapture):
		return build{reason: run.err}
	case run.err == nil && r.line.Links && run.diagnostics.contain("--dependency-file"),
		run.err == nil && run.diagnostics.contain(listSkippedHeaders):
		return r.discardRun(run)
	case run.failed():
		b.reason = errors.New("the command failed")
	case !run.complete:
		b.reason = fmt.Errorf("prints over %s or leaves a stream open", formatSize(maxStream))
	default:
		b.entry, b.reason = r.makeEntry(ctx, run, compile, recorder, before)
	}
	if b.entry == nil && run.err == nil && run.complete && r.mayNeedWithheldVariables(ctx, compile, b.reason) {
		return build{reason: b.reason}
	}
	return b
}

// mayNeedWithheldVariables reports whether a command that is not stored must run again, with its whole environment.
// A script or a device's compiler may read any variable.
func (r *request) mayNeedWithheldVariables(ctx context.Context, compile *inputs.Compile, reason error) bool {
	if !slices.ContainsFunc(r.cmd.Env, isWithheld) {
		return false
	}
	if errors.Is(reason, cmdline.ErrAheadOfTime) {
		return true
	}
	if compile.JobListing == "" {
		compile.JobListing, _ = r.listJobs(ctx, compile.Scratch) // without a listing no program is known
	}
	return !compile.RunsOnlyKnownPrograms()
}

// prepareCompile begins to record a compile, and gives it a temporary folder, which the caller must remove.
func (r *request) prepareCompile(ctx context.Context) (*inputs.Compile, *facts.Recorder, error) {
	compile := &inputs.Compile{Path: facts.Join(r.dir, r.cmd.Path), Dir: r.dir, Env: r.cmd.Env, Line: r.line}
	recorder := r.view().NewRecorder(ctx)
	compile.WrappedDriver = wrappedDriver(compile.Path)
	if err := compile.Prepare(recorder); err != nil {
		return nil, nil, err
	}
	// With a folder to itself, the compiler's temporary files can be told from its inputs.
	tempDir, _ := environ.Lookup(r.cmd.Env, "TMPDIR")
	scratch, err := os.MkdirTemp(facts.Join(r.dir, cmp.Or(tempDir, os.TempDir())), "cc")
	if err != nil {
		return nil, nil, refusal.New("cannot make a temporary folder", err.Error())
	}
	compile.Scratch = scratch
	return compile, recorder, nil
}

// removeScratch keeps the folder if a failed run left files in it, such as the reproducer of a crash.
// It ignores errors, because the run's whole temporary folder is removed later.
func removeScratch(scratch string, run *compilerRun) {
	if run.failed() {
		_ = os.Remove(headerList(scratch))
		_ = os.Remove(scratch)
	} else {
		_ = os.RemoveAll(scratch)
	}
}

// discardRun drops a run whose diagnostics mention an option that the cache added.
func (r *request) discardRun(run *compilerRun) build {
	if run.diagnostics.contain("unrecognized option '--dependency-file") {
		r.cache.oldLinkers.Store(r.linkerChoice(), true)
		return build{reason: errOldLinker}
	}
	option := listLinkInputs
	if run.diagnostics.contain(listSkippedHeaders) {
		option = listSkippedHeaders
	}
	return build{reason: refusal.New("the diagnostics mention an option that the cache adds", option)}
}

// linkerChoice returns what decides which linker the command runs.
func (r *request) linkerChoice() string {
	choice, _ := environ.Lookup(r.cmd.Env, "PATH")
	for _, arg := range r.line.Args {
		if strings.HasPrefix(arg, "-fuse-ld=") {
			choice += " " + arg
		}
	}
	return r.cmd.Path + " " + choice
}

func headerList(scratch string) string { return scratch + "/headers" }

// withScratchDir returns the command with another temporary folder, and without the withheld variables.
func (r *request) withScratchDir(scratch string) proc.Command {
	cmd := r.cmd
	cmd.Args = slices.Clone(cmd.Args)
	cmd.Env = environ.With(r.compilerEnv(), "TMPDIR="+scratch, "TMP="+scratch, "TEMP="+scratch, "TEMPDIR="+scratch)
	return cmd
}

// withInputListing is withScratchDir, and also makes the compiler and the linker list the files that they read.
func (r *request) withInputListing(scratch string) proc.Command {
	cmd := r.withScratchDir(scratch)
	cmd.Env = append(cmd.Env, "CC_PRINT_HEADERS=1", "CC_PRINT_HEADERS_FILE="+headerList(scratch))
	if len(r.line.Sources) > 0 {
		cmd.Args = append(cmd.Args, "-Xclang", listSkippedHeaders)
	}
	if r.line.Links {
		cmd.Args = append(cmd.Args, listLinkInputs)
	}
	return cmd
}

// makeEntry makes an entry of a successful run. The stamps are those of the outputs before the run.
func (r *request) makeEntry(
	ctx context.Context, run *compilerRun, compile *inputs.Compile, recorder *facts.Recorder, before []host.Stamp,
) (*entry, error) {
	ended := time.Now()
	written := r.stampOutputs()
	tempDir := r.cache.options.TempDir
	outputs, err := r.readOutputs(before)
	if err != nil {
		return nil, err
	}
	result := &entry{Outputs: outputs, Diagnostics: run.diagnostics.replace(tempDir, tempDirPlaceholder)}
	if err := r.collectInputLists(ctx, run, compile); err != nil {
		return nil, err
	}
	compile.Record(recorder)
	result.Facts, err = recorder.Facts()
	if err != nil {
		return nil, err
	}
	if err := r.checkBuildTime(result, recorder.Start(), ended); err != nil {
		return nil, err
	}
	for _, fact := range result.Facts {
		if tempDir != "" && strings.HasPrefix(fact.Path+"/", tempDir+"/") {
			return nil, refusal.New("reads from the run's temporary folder", fact.Path)
		}
	}
	if !slices.Equal(written, r.stampOutputs()) {
		return nil, refusal.New("something else wrote to the output", strings.Join(r.outputs, " or "))
	}
	return result, nil
}

// collectInputLists reads the lists of headers and link inputs, and asks the driver which jobs it ran.
func (r *request) collectInputLists(ctx context.Context, run *compilerRun, compile *inputs.Compile) error {
	if host.IsNearlyFull(compile.Scratch) {
		// The header list may be cut short.
		return refusal.New("the temporary folder is nearly full", facts.Parent(compile.Scratch))
	}
	headers, err := os.ReadFile(headerList(compile.Scratch))
	if err != nil && len(r.line.Sources) > 0 {
		return refusal.New("the compiler did not list its headers for CC_PRINT_HEADERS", r.cmd.Path)
	}
	compile.Headers = string(headers)
	compile.LinkInputs = string(run.linkInputs)
	compile.JobListing, err = r.listJobs(ctx, compile.Scratch)
	return err
}

func (r *request) listJobs(ctx context.Context, scratch string) (string, error) {
	cmd := r.withScratchDir(scratch)
	cmd.Args = append(cmd.Args, "-v", "-###")
	cmd.Stdout, cmd.Stderr = nil, nil
	jobs := r.capture(ctx, cmd, true)
	if jobs.failed() || !jobs.complete {
		return "", refusal.New("the compiler did not list its jobs for -###", r.cmd.Path)
	}
	return string(jobs.diagnostics.Stdout), nil
}
