package slurm

import (
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
)

// stopDelay is how long shards get to end their tests and journals.
const stopDelay = 3 * time.Second

// cancel ends the jobs. Plain scancel signals the tests too, which would count as their failures,
// so the shards are first asked to stop by themselves. The last scancel ends whatever is left.
func (c *coordinator) cancel() {
	jobs := c.openJobs()
	for _, j := range jobs {
		if c.client.cancel(j, "--state=PENDING") == nil {
			_ = c.client.cancel(j, "--state=RUNNING", "--batch", "--signal=TERM")
		}
	}
	c.waitForShardsToStop()
	for _, j := range jobs {
		if err := c.client.cancel(j); err != nil {
			c.options.Log.Report(diag.Error, "", err.Error())
		} else {
			c.options.Log.Notef("cancelled job %s", j.id)
		}
	}
}

// waitForShardsToStop returns when every shard that started has ended, or after stopDelay.
func (c *coordinator) waitForShardsToStop() {
	running := func(s *shard) bool { return s.latest() != nil && s.exit() == nil }
	deadline := time.Now().Add(stopDelay)
	for {
		c.readFiles()
		if !slices.ContainsFunc(c.openShards(), running) || time.Now().After(deadline) {
			return
		}
		time.Sleep(readEvery / 10)
	}
}
