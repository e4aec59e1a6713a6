// Package slurm runs the shards of a run as a Slurm job array, and reports them as one.
// Results come through a folder that the nodes share. Slurm is asked only whether a task is over, and whether it was stopped.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/runner"
)

// Options describe a run on a cluster.
type Options struct {
	Shards  int
	Sbatch  []string // the user's options for sbatch
	WorkDir string   // holds the run's folder; empty for the working directory

	Program   string   // e2elit's absolute path
	Arguments []string // of each shard's run, apart from its number: --NAME=VALUE options, and paths

	// These are for the merged result.
	Console    console.Options
	Reports    report.Files
	EventsFile string

	Log            *diag.Log
	Stdout, Stderr io.Writer
}

// A run is the submitting side's state.
type run struct {
	Options
	client   client
	dir      string
	script   []string // the batch script and its arguments
	shards   []*shard
	attempts map[attemptID]*attempt
	progress *progress
}

// Run returns the exit status of the whole run. When ctx ends, it cancels its jobs and reports what has finished.
func Run(ctx context.Context, options Options) (status int, err error) {
	if err := options.check(); err != nil {
		return 0, err
	}
	return runWith(ctx, options, client{callSlurm})
}

// mostShards is far above Slurm's default MaxArraySize, and keeps a slip of the finger from filling the memory.
const mostShards = 100_000

// check finds what is wrong before any time is spent in the queue.
func (o *Options) check() error {
	if o.Shards > mostShards {
		return fmt.Errorf("--shards can be at most %d", mostShards)
	}
	if err := errors.Join(checkSbatchOptions(o.Sbatch), o.Reports.Check()); err != nil {
		return err
	}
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

func runWith(ctx context.Context, options Options, c client) (status int, err error) {
	r := &run{Options: options, client: c, attempts: map[attemptID]*attempt{}}
	if err := r.prepare(); err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := console.New(r.Stdout, r.Stderr, r.Console, func() { stop(report.ErrOutputClosed) })
	defer out.Close()
	r.Log.Redirect(out.Message)
	r.progress = &progress{console: out, log: r.Log, verdicts: map[runner.Test]runner.Verdict{}, speakers: map[string]int{}}

	if err := r.submit(r.shards); err != nil {
		r.removeFolder()
		return 0, err
	}
	defer context.AfterFunc(ctx, out.Stopping)()
	stopped := r.watch(ctx)
	if stopped != nil {
		r.cancel()
	}
	status, err = r.conclude(stopped)
	if err != nil || r.problems() != "" {
		r.Log.Notef("the shards' files are kept in %s", r.dir)
	} else {
		r.removeFolder()
	}
	return status, err
}

func (r *run) prepare() error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, script, err := makeFolder(r.WorkDir)
	r.dir, r.script = dir, []string{script, cwd, dir, r.Program, fmt.Sprint("--num-shards=", r.Shards)}
	for _, argument := range r.Arguments {
		if argument == ":" { // sbatch drops it, as the separator of a heterogeneous job
			argument = "./:"
		}
		r.script = append(r.script, argument)
	}
	for number := 1; number <= r.Shards; number++ {
		r.shards = append(r.shards, &shard{number: number})
	}
	return err
}

func (r *run) submit(shards []*shard) error {
	j, remarks, err := r.client.submit(numbers(shards), r.Sbatch, r.script)
	if err != nil {
		return err
	}
	if remarks != "" {
		r.progress.console.Message(remarks)
	}
	for _, s := range shards {
		*s = shard{number: s.number, job: j, submissions: s.submissions + 1, attempts: s.attempts}
	}
	r.Log.Notef("submitted %s as job %s", named(numbers(shards)), j.id)
	return nil
}

func (r *run) removeFolder() {
	if err := os.RemoveAll(r.dir); err != nil {
		r.Log.Warnf("a folder is left behind: %v", err)
	}
}

func numbers(shards []*shard) (list []int) {
	for _, s := range shards {
		list = append(list, s.number)
	}
	return list
}

func named(shards []int) string {
	if len(shards) == 1 {
		return "shard " + ranges(shards)
	}
	return "shards " + ranges(shards)
}
