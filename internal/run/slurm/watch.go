package slurm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxSubmissions = 3
	readEvery      = 500 * time.Millisecond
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
		if !slices.Contains(jobs, s.job) {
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
		if s.finished() && time.Since(s.latest().endedAt) > confirmationTimeout {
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
	tasks := map[jobArray]map[int]task{}
	for _, j := range c.openJobs() {
		byIndex, err := c.client.tasks(ctx, j)
		if err != nil {
			return err
		}
		tasks[j] = byIndex
	}
	taskOf := func(s *shard) task { return cmp.Or(tasks[s.job][s.number], tasks[s.job][unstarted]) }
	c.noteWaiting(taskOf)
	c.readFiles() // a shard may have ended since the last look
	var lost []*shard
	for _, s := range c.openShards() {
		if isLost := c.applyState(s, taskOf(s)); isLost {
			lost = append(lost, s)
		}
	}
	if len(lost) > 0 && ctx.Err() == nil {
		c.resubmit(lost)
	}
	c.warnOfProblems()
	return nil
}

// noteWaiting prints why tasks are queued. A queued task that had started is marked as requeued.
func (c *coordinator) noteWaiting(taskOf func(*shard) task) {
	waiting := map[string][]int{}
	for _, s := range c.openShards() {
		t := taskOf(s)
		if !slices.Contains(queuedStates, t.state) {
			continue
		}
		waiting[t.reason] = append(waiting[t.reason], s.number)
		if s.latest() != nil {
			s.latest().requeued = true
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		if reason != "None" && c.options.Log.First("waiting: "+reason) {
			c.options.Log.Notef("%s waiting in the queue (%s)", nameShards(waiting[reason]), reason)
		}
	}
}

// applyState closes a shard that has finished or is given up. It reports whether the shard is to be submitted again.
func (c *coordinator) applyState(s *shard, t task) (lost bool) {
	end, over := s.taskEnd(t)
	if !over {
		s.endedAt = time.Time{}
		return false
	}
	if end.trustResults && s.finished() {
		s.accept()
		return false
	}
	if s.endedAt.IsZero() {
		s.endedAt = time.Now()
	}
	if end.waitForFiles && time.Since(s.endedAt) < fileDelay {
		return false
	}
	if t.node != "" {
		end.cause = "on " + t.node + ", " + end.cause
	}
	switch {
	case !end.resubmit:
		s.close(end.cause)
	case s.submissions == maxSubmissions:
		s.close(fmt.Sprintf("lost %d times; the last time, %s", s.submissions, end.cause))
	default:
		c.options.Log.Warnf("shard %d is lost: %s", s.number, end.cause)
	}
	return !s.closed
}

func (c *coordinator) resubmit(lost []*shard) {
	if err := c.submit(lost); err != nil {
		for _, s := range lost {
			s.close("lost, and then " + err.Error())
		}
	}
}
