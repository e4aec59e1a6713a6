package slurm

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
)

// GitHub Actions gives a cancelled step 7.5 seconds. The reports are written after sbatchGrace and stopDelay at most.
const (
	// stopDelay is how long shards get to end their tests and journals.
	stopDelay = 3 * time.Second
	// lastCancelTimeout is how long the last scancel may take.
	lastCancelTimeout = 5 * time.Second
)

// cancel ends the jobs. Plain scancel signals the tests too, which would count as their failures,
// so the shards are first asked to stop by themselves. The last scancel ends whatever is left.
// It runs while the caller writes the reports, and the returned function waits for it.
func (c *coordinator) cancel() (wait func()) {
	jobs := c.openJobs()
	c.stopShards(jobs)
	ctx, release := context.WithTimeout(context.Background(), lastCancelTimeout)
	var calls sync.WaitGroup
	failures := make([]error, len(jobs))
	for i, j := range jobs {
		calls.Go(func() { failures[i] = c.client.cancel(ctx, j, j.id) })
	}
	return func() {
		calls.Wait()
		release()
		for i, j := range jobs {
			if failures[i] != nil {
				c.options.Log.Report(diag.Error, "", "cancel job "+j.id+" yourself, because "+failures[i].Error())
			} else {
				c.options.Log.Notef("cancelled job %s", j.id)
			}
		}
	}
}

// stopShards returns when every shard that started has ended, or after stopDelay.
func (c *coordinator) stopShards(jobs []jobArray) {
	ctx, release := context.WithTimeout(context.Background(), stopDelay)
	defer release()
	var calls sync.WaitGroup
	for _, j := range jobs {
		calls.Go(func() { // the last scancel makes up for a failure
			if c.client.cancel(ctx, j, "--state=PENDING", j.id) == nil {
				_ = c.client.cancel(ctx, j, "--state=RUNNING", "--batch", "--signal=TERM", j.id)
			}
		})
	}
	calls.Wait()
	running := func(s *shard) bool { return !s.lost && s.latest() != nil && s.exit() == nil }
	for {
		c.readFiles()
		if !slices.ContainsFunc(c.openShards(), running) || ctx.Err() != nil {
			return
		}
		time.Sleep(readEvery / 10)
	}
}
