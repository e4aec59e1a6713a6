// Package slurm runs the shards of a run as a Slurm job array, and reports them as one.
// Results come through a folder that the nodes share. Slurm is asked only
// whether a task is over, and whether it was stopped.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
)

// Options describe a run on a cluster.
type Options struct {
	Shards  int
	Sbatch  []string // the user's options for sbatch
	WorkDir string   // holds the run's folder; empty for the working directory

	MaxRunning     int           // how many shards may run at once; 0 for any number
	BlockedTimeout time.Duration // how long a task may be queued for a reason that only a person can remove
	AllowEmptyRuns bool          // a shard may end without results, because the filters left no test

	Program   string   // e2elit's absolute path
	Arguments []string // of each shard's run, apart from its number: --NAME=VALUE options, and paths

	// These are for the merged result.
	Console    console.Options
	Reports    report.Files
	EventsFile string

	Log            *diag.Log
	Stdout, Stderr io.Writer

	unlimitedRequeues bool // Sbatch holds --requeue
}

// A coordinator submits the shards, follows them and merges their results.
type coordinator struct {
	options  Options
	client   client
	dir      string
	script   []string // the batch script and its arguments
	shards   []*shard
	attempts map[attemptID]*attempt
	progress *progress

	keepFolder bool // the run has an error, such as a report that could not be written
}

// Run returns the exit status of the whole run. When ctx ends, it cancels its jobs and reports what has finished.
func Run(ctx context.Context, options Options) (status int, err error) {
	if err := options.check(); err != nil {
		return 0, err
	}
	return runWith(ctx, options, client{callSlurm})
}

// maxShards is far above Slurm's default MaxArraySize, and keeps a mistyped number from filling the memory.
const maxShards = 100_000

// check finds what is wrong before any time is spent in the queue.
func (o *Options) check() error {
	if o.Shards > maxShards {
		return fmt.Errorf("--shards can be at most %d", maxShards)
	}
	sbatchOptions, err := checkSbatchOptions(o.Sbatch)
	if err := errors.Join(err, o.Reports.Check()); err != nil {
		return err
	}
	o.unlimitedRequeues = slices.Contains(sbatchOptions, "--requeue")
	if o.EventsFile != "" {
		if err := report.CheckWritable(o.EventsFile); err != nil {
			return err
		}
	}
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on PATH; run this on a machine that submits to Slurm", name)
		}
	}
	return nil
}

func runWith(ctx context.Context, options Options, slurm client) (status int, err error) {
	c := &coordinator{options: options, client: slurm, attempts: map[attemptID]*attempt{}}
	if err := c.prepare(); err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := console.New(options.Stdout, options.Stderr, options.Console, func() { stop(report.ErrOutputClosed) })
	unregister := context.AfterFunc(ctx, out.Stopping)
	defer unregister() // after Close, which also waits for the reader
	defer out.Close()
	options.Log.Redirect(out.Message)
	c.progress = newProgress(out, options.Log)

	if err := c.submit(ctx, c.shards); err != nil {
		c.removeFolder()
		return 0, err
	}
	stopped := c.watch(ctx)
	waitForScancel := func() {}
	if stopped != nil {
		waitForScancel = c.cancel()
	}
	status, err = c.finish(ctx, stopped)
	waitForScancel()
	if err != nil || c.keepFolder || c.problems() != "" {
		c.options.Log.Notef("the shards' files are kept in %s", c.dir)
	} else {
		c.removeFolder()
	}
	return status, err
}

func (c *coordinator) prepare() error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, script, err := makeFolder(c.options.WorkDir)
	if err != nil {
		return err
	}
	c.dir = dir
	c.script = []string{script, cwd, dir, c.options.Program, fmt.Sprint("--num-shards=", c.options.Shards)}
	for _, argument := range c.options.Arguments {
		if argument == ":" { // sbatch drops it, as the separator of a heterogeneous job
			argument = "./:"
		}
		c.script = append(c.script, argument)
	}
	for number := 1; number <= c.options.Shards; number++ {
		c.shards = append(c.shards, &shard{number: number})
	}
	return nil
}

func (c *coordinator) removeFolder() {
	if err := os.RemoveAll(c.dir); err != nil {
		c.options.Log.Warnf("a folder is left behind: %v", err)
	}
}
