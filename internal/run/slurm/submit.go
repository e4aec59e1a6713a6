package slurm

import (
	"context"
	"time"
)

// sbatchGrace is how long sbatch may go on once the run is stopping. Only its answer names the job to cancel.
const sbatchGrace = 1500 * time.Millisecond

// submit starts a job array with a task for each of the shards.
func (c *coordinator) submit(ctx context.Context, shards []*shard) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	patient, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	unregister := context.AfterFunc(ctx, func() { time.AfterFunc(sbatchGrace, interrupt) })
	defer unregister()

	j, messages, err := c.client.submit(patient, numbers(shards), c.options.MaxRunning, c.options.Sbatch, c.script)
	if err != nil && patient.Err() != nil {
		c.options.Log.Warnf("sbatch was stopped before it gave a job ID; look for the job with squeue")
	}
	if err != nil {
		return err
	}
	for _, s := range shards {
		*s = shard{number: s.number, job: j, submissions: s.submissions + 1, attempts: s.attempts}
	}
	if messages != "" {
		c.progress.console.Message(messages)
	}
	c.options.Log.Notef("submitted %s as job %s", nameShards(numbers(shards)), j.id)
	return nil
}

// resubmit submits as many of the lost shards as --max-running has room for.
func (c *coordinator) resubmit(ctx context.Context) {
	var lost []*shard
	room := c.options.MaxRunning
	for _, s := range c.openShards() {
		if s.lost {
			lost = append(lost, s)
		} else {
			room--
		}
	}
	if c.options.MaxRunning > 0 { // Slurm throttles each array by itself, so two arrays could exceed the limit
		lost = lost[:min(len(lost), max(room, 0))]
	}
	if len(lost) == 0 {
		return
	}
	if err := c.submit(ctx, lost); err != nil && ctx.Err() == nil {
		for _, s := range lost {
			s.close("lost, and then " + err.Error())
		}
	}
}
