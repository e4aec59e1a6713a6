package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// maxTries bounds how often a shard is submitted, and how often it starts. It may take down every node it gets.
	maxTries  = 3
	readEvery = 500 * time.Millisecond
	// Slurm's manual asks programs not to overload the controller, so the pause between calls of squeue grows.
	minQueryPause = time.Second
	maxQueryPause = 30 * time.Second
	// fileDelay is how long NFS may hide a new file by default (acdirmax).
	fileDelay = time.Minute
	// confirmationTimeout is how long a finished shard waits for Slurm to confirm that it was not stopped.
	confirmationTimeout = time.Minute
	// silenceTimeout is how long squeue may fail while no shard writes anything.
	silenceTimeout = 10 * time.Minute
)

// watch returns nil when every shard is closed, and otherwise the reason to stop.
func (c *coordinator) watch(ctx context.Context) error {
	start := time.Now()
	lastContact, lastQuery := start, start
	failing := false
	for {
		if c.readFiles() {
			lastContact = time.Now()
		}
		if time.Since(lastQuery) >= c.queryPause(time.Since(start)) {
			err := c.query(ctx)
			switch {
			case err == nil || ctx.Err() != nil:
				lastContact = time.Now()
			case time.Since(lastContact) > silenceTimeout:
				return fmt.Errorf("nothing was heard of the shards for %v: %w", silenceTimeout, err)
			case !failing:
				c.options.Log.Warnf("%v; trying again", err)
			}
			failing = err != nil
			lastQuery = time.Now()
		}
		if len(c.openShards()) == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(readEvery):
		}
	}
}

func (c *coordinator) queryPause(elapsed time.Duration) time.Duration {
	if !slices.ContainsFunc(c.openShards(), func(s *shard) bool { return !s.finished() }) {
		return minQueryPause // every shard has finished, and only waits for Slurm to confirm it
	}
	return min(max(elapsed/10, minQueryPause), maxQueryPause)
}

func (c *coordinator) openShards() []*shard {
	return slices.DeleteFunc(slices.Clone(c.shards), func(s *shard) bool { return s.closed })
}

func (c *coordinator) openJobs() (jobs []jobArray) {
	for _, s := range c.openShards() {
		if !s.lost && !slices.Contains(jobs, s.job) {
			jobs = append(jobs, s.job)
		}
	}
	return jobs
}

// readFiles shows what the shards have written, and closes those that finished long ago.
// It reports whether a journal grew.
func (c *coordinator) readFiles() (grew bool) {
	entries, _ := os.ReadDir(c.dir) // what is missed now is found next time
	for _, entry := range entries {
		id, ok := parseAttempt(entry.Name())
		if ok && c.attempts[id] == nil && id.shard >= 1 && id.shard <= len(c.shards) {
			stem := filepath.Join(c.dir, strings.TrimSuffix(entry.Name(), messagesSuffix))
			c.addAttempt(newAttempt(id, stem))
		}
	}
	for _, s := range c.openShards() {
		if a := s.latest(); a != nil && a.follow(c.progress) {
			grew = true
		}
		if s.finished() && !s.lost && time.Since(s.latest().endedAt) > confirmationTimeout {
			s.accept()
		}
	}
	return grew
}

func (c *coordinator) addAttempt(a *attempt) {
	s := c.shards[a.id.shard-1]
	c.attempts[a.id] = a
	s.attempts = append(s.attempts, a)
	if a.id.restarts > 0 {
		c.options.Log.Notef("Slurm has started shard %d again", a.id.shard)
	}
}

// warnOfProblems warns of each new problem, unless the run is ending and the summary will show it.
func (c *coordinator) warnOfProblems() {
	stillRunning := slices.ContainsFunc(c.openShards(), func(s *shard) bool { return !s.finished() })
	for _, s := range c.shards {
		if stillRunning && s.problem != "" && c.options.Log.First(s.problem) {
			c.options.Log.Warnf("shard %d: %s", s.number, s.problem)
		}
	}
}

// query asks Slurm about the open shards, and acts on those whose tasks are over.
func (c *coordinator) query(ctx context.Context) error {
	for _, j := range c.openJobs() {
		if err := c.queryJob(ctx, j); err != nil {
			return err
		}
	}
	c.resubmit(ctx)
	c.warnOfProblems()
	return nil
}

func (c *coordinator) queryJob(ctx context.Context, j jobArray) error {
	tasks, err := c.client.tasks(ctx, j)
	if err != nil {
		return err
	}
	ofJob := func() []*shard {
		return slices.DeleteFunc(c.openShards(), func(s *shard) bool { return s.job != j || s.lost })
	}
	for _, s := range ofJob() {
		s.observe(cmp.Or(tasks[s.number], tasks[unstarted]))
	}
	c.noteWaiting(ofJob())
	c.readFiles() // a shard may have ended since the last look
	shards := ofJob()
	c.findLaunchFailures(ctx, j, shards)
	ends := c.taskEnds(ctx, j, shards)

	var useless []string
	for _, s := range shards {
		if ends[s].cancel {
			useless = append(useless, fmt.Sprintf("%s_%d", j.id, s.number))
		}
	}
	if len(useless) > 0 {
		if err := c.client.cancel(ctx, j, useless...); err != nil {
			return err // the shards stay open, so the next query tries again
		}
	}
	for _, s := range shards {
		if end, over := ends[s]; over {
			c.applyEnd(s, end)
		}
	}
	return nil
}

// taskEnds returns the end of each shard's task that is over, or that is not worth waiting for.
func (c *coordinator) taskEnds(ctx context.Context, j jobArray, shards []*shard) map[*shard]taskEnd {
	ends := map[*shard]taskEnd{}
	blocked := c.blockedShards(ctx, j, shards)
	for _, s := range shards {
		end, over := s.taskEnd()
		switch {
		case over:
			ends[s] = end
		case blocked[s] != "":
			ends[s] = taskEnd{cause: blocked[s], cancel: true}
		case s.requeuedTooOften() && !c.options.unlimitedRequeues:
			ends[s] = taskEnd{cause: "Slurm requeued it", resubmit: true, cancel: true}
		}
	}
	return ends
}

// applyEnd closes a shard that has finished or is given up, or marks it as lost.
func (c *coordinator) applyEnd(s *shard, end taskEnd) {
	if end.trustResults && s.finished() {
		s.accept()
		return
	}
	if end.waitForFiles && time.Since(s.taskSince) < fileDelay {
		return
	}
	if s.task.node != "" {
		end.cause = "on " + s.task.node + ", " + end.cause
	}
	tries := max(s.submissions, len(s.attempts))
	switch {
	case !end.resubmit:
		s.close(end.cause)
	case tries >= maxTries:
		s.close(fmt.Sprintf("lost %d times; the last time, %s", tries, end.cause))
	default:
		s.lost = true
		c.options.Log.Warnf("shard %d is lost: %s", s.number, end.cause)
	}
}
