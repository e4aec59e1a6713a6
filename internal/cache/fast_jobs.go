package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/cache/cmdline"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/forkserver"
	"github.com/e2elit/e2elit/internal/cache/inputs"
	"github.com/e2elit/e2elit/internal/proc"
)

// A jobBuild runs the jobs of one command in the driver's place.
type jobBuild struct {
	request  *request
	compile  *inputs.Compile
	recorder *facts.Recorder
	cmd      proc.Command // the driver's, with the options that list its inputs
	jobs     [][]string
	passes   map[int]*forkserver.Pass // by index into jobs
	canFork  bool

	frontEnds frontEndEntry // what the passes have given
	reused    int           // passes that came from the cache
	forked    int
	unforked  error // why the last pass that ran by itself did
	output    *compilerRun
}

// A jobMode says how the front ends are run.
type jobMode int

const (
	withShortcuts    jobMode = iota // from the cache or a server, where possible
	withoutShortcuts                // each by itself
	onlyForked                      // from a server, or not at all
)

var errJobFailed = errors.New("a job failed, or printed something")

// newJobBuild asks the driver for its jobs. An error says why the driver must run them itself.
func (r *request) newJobBuild(ctx context.Context) (_ *jobBuild, err error) {
	b := &jobBuild{request: r, output: &compilerRun{complete: true}, passes: map[int]*forkserver.Pass{}}
	if b.compile, b.recorder, err = r.prepareCompile(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	b.cmd = r.withInputListing(b.compile.Scratch)
	// Forked compilers share their file's name and its unique prefix, which no two sources of one process may.
	b.canFork = len(r.line.Sources) == 1 && r.line.Links && !slices.Contains(r.line.Args, "-shared")
	if b.jobs, err = b.listJobs(ctx); err != nil {
		return nil, err
	}
	b.pinUniquePrefixes()
	return b, b.parsePasses()
}

func (b *jobBuild) close() { _ = os.RemoveAll(b.compile.Scratch) } // the run's temporary folder is removed later

// jobHeading comes before each job under CC_PRINT_OPTIONS.
const jobHeading = "[Logging clang options]\n"

// listJobs has the driver log its jobs without running them. With -### some targets get libraries that do not exist,
// and -v would be passed on to the jobs.
func (b *jobBuild) listJobs(ctx context.Context) (jobs [][]string, err error) {
	cmd := b.cmd
	cmd.Args = append(slices.Clone(cmd.Args), "-fdriver-only")
	cmd.Env = environ.With(cmd.Env, "CC_PRINT_OPTIONS=1")
	cmd.Stdout, cmd.Stderr = nil, nil
	listing := b.request.capture(ctx, cmd, true)
	entries := strings.Split(string(listing.diagnostics.Stdout), jobHeading)
	if listing.failed() || !listing.complete || entries[0] != "" {
		return nil, cmp.Or(ctx.Err(), errors.New("the driver has diagnostics"))
	}
	for _, line := range entries[1:] {
		job, isWhole := cmdline.SplitJob(line)
		if !isWhole {
			return nil, errors.New("the driver's list of jobs is not understood")
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

const uniquePrefixOption = "-fsycl-unique-prefix="

// sharedUniquePrefix is that of every program with one source. It has the form of the driver's.
const sharedUniquePrefix = "uid00e2e1170fa57000"

// pinUniquePrefixes replaces the random name that the driver gives each source with one that repeats.
func (b *jobBuild) pinUniquePrefixes() {
	r := b.request
	var seen []string
	for _, job := range b.jobs {
		at := slices.IndexFunc(job, func(arg string) bool { return strings.HasPrefix(arg, uniquePrefixOption) })
		if at < 0 {
			continue
		}
		if !slices.Contains(seen, job[at]) {
			seen = append(seen, job[at])
		}
		digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", r.dir, r.line.Args, slices.Index(seen, job[at])))
		job[at] = fmt.Sprintf("%suid%x", uniquePrefixOption, digest[:8])
		if b.canFork {
			job[at] = uniquePrefixOption + sharedUniquePrefix
		}
	}
}

// recordsCommandLine are the options that put the driver's command line, with what we added, into the program.
var recordsCommandLine = []string{"-dwarf-debug-flags", "-record-command-line"}

func (b *jobBuild) parsePasses() error {
	for i, job := range b.jobs {
		if slices.ContainsFunc(job, func(arg string) bool { return slices.Contains(recordsCommandLine, arg) }) {
			return errors.New("the program records the driver's command line")
		}
		if !forkserver.IsPass(job, b.request.line.Sources) {
			continue
		}
		pass, err := forkserver.ParsePass(job)
		if err != nil {
			return err
		}
		isTemporary := func(flag string) bool { return strings.Contains(flag, b.compile.Scratch) }
		if at := slices.IndexFunc(pass.Flags, isTemporary); at >= 0 {
			return fmt.Errorf("a front end names a temporary file in %s", pass.Flags[at])
		}
		for _, path := range []*string{&pass.Output, &pass.Header, &pass.Footer, &pass.Embedded} {
			if *path != "" {
				*path = facts.Join(b.request.dir, *path)
			}
		}
		b.passes[i] = pass
	}
	if len(b.passes) == 0 {
		return errNothingToGain
	}
	return nil
}

// run executes the jobs in order. After an error the driver must run, and will replace whatever they wrote.
func (b *jobBuild) run(ctx context.Context, mode jobMode) error {
	if err := b.createTemporaryFiles(); err != nil {
		return err
	}
	var stored *frontEndEntry
	if mode == withShortcuts {
		stored = b.lookUpFrontEnds(ctx)
	}
	for i, job := range b.jobs {
		var err error
		if pass := b.passes[i]; pass != nil {
			err = b.runPass(ctx, job, pass, mode, stored)
		} else {
			err = b.runJob(ctx, job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var driverFolder = regexp.MustCompile(`^[^/",]+/`)

// createTemporaryFiles makes what the driver would have made before its jobs: its own folder, and the integration
// header and footer, which stay empty if a source has no kernel.
func (b *jobBuild) createTemporaryFiles() error {
	var err error
	for _, job := range b.jobs {
		for _, arg := range job {
			if _, inside, found := strings.Cut(arg, b.compile.Scratch+"/"); found && err == nil {
				err = os.MkdirAll(filepath.Join(b.compile.Scratch, driverFolder.FindString(inside)), 0o700)
			}
		}
	}
	for _, pass := range b.passes {
		if pass.Header != "" {
			err = cmp.Or(err, os.WriteFile(pass.Header, nil, 0o600), os.WriteFile(pass.Footer, nil, 0o600))
		}
	}
	return err
}

// aheadOfTimeTools print their progress, and read the runtime's variables. The linker wrapper may start them.
var aheadOfTimeTools = []string{"ocloc", "opencl-aot", "clang-linker-wrapper"}

var complaint = regexp.MustCompile(`(?i)warning|error`)

// runJob runs one job as the driver would.
func (b *jobBuild) runJob(ctx context.Context, job []string) error {
	cmd := b.cmd
	cmd.Args = job
	cmd.Path = facts.Join(b.request.dir, job[0])
	if !strings.Contains(job[0], "/") { // the driver did not find it, and will say so
		return errJobFailed
	}
	// With these, a job that is itself a driver would list headers too.
	cmd.Env = environ.Without(environ.Without(cmd.Env, "CC_PRINT_HEADERS"), "CC_PRINT_HEADERS_FILE")
	isAheadOfTime := errors.Is(b.request.unstorable, cmdline.ErrAheadOfTime) &&
		slices.ContainsFunc(job, func(arg string) bool { return slices.Contains(aheadOfTimeTools, filepath.Base(arg)) })
	if isAheadOfTime {
		cmd.Env = environ.With(b.request.cmd.Env, "TMPDIR="+b.compile.Scratch)
	}
	cmd.Stdout, cmd.Stderr = nil, nil // so that nothing reaches the test before all jobs have succeeded
	run := b.request.capture(ctx, cmd, b.request.merged)
	printed := slices.Concat(run.diagnostics.Stdout, run.diagnostics.Stderr)
	isProgress := isAheadOfTime && !complaint.Match(printed)
	if run.failed() || !run.complete || len(printed) > 0 && !isProgress {
		return cmp.Or(run.err, errJobFailed)
	}
	all := &b.output.diagnostics
	all.Stdout = append(all.Stdout, run.diagnostics.Stdout...)
	all.Stderr = append(all.Stderr, run.diagnostics.Stderr...)
	if len(run.linkInputs) > 0 {
		b.output.linkInputs = run.linkInputs
	}
	return nil
}

// summary says for the test's log how the front ends were run.
func (b *jobBuild) summary() string {
	text := fmt.Sprintf("of %d front ends, %d came from the cache and %d from a fork server",
		len(b.passes), b.reused, b.forked)
	if b.unforked != nil {
		text += "; no server, because " + b.unforked.Error()
	}
	return text
}
