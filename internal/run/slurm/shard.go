package slurm

import (
	"cmp"
	"slices"
	"time"
)

// A shard is one part of the tests, with every attempt to run it. It is open until it has finished or is given up.
type shard struct {
	number      int
	job         jobArray // of its latest submission
	submissions int
	attempts    []*attempt
	closed      bool
	problem     string // what went wrong, apart from failing tests

	task             task      // what squeue said last
	taskSince        time.Time // when it first gave that state
	blockedSince     time.Time // when it first gave a reason that may keep the task queued for good
	launchFailure    string    // why the task did not start on its node
	cancelledBySlurm bool      // together with a task that failed to launch
	lost             bool      // it waits to be submitted again
}

// observe records what squeue says.
func (s *shard) observe(t task) {
	if s.taskSince.IsZero() || t.state != s.task.state {
		s.taskSince = time.Now()
	}
	s.task = t
	switch {
	case t.queued() && t.reason == "None": // a reason reverts to this while the scheduler reconsiders the task
	case !t.mayBeBlocked():
		s.blockedSince = time.Time{}
	case s.blockedSince.IsZero():
		s.blockedSince = time.Now()
	}
}

// latest returns the last attempt in the shard's current job, or nil.
func (s *shard) latest() (last *attempt) {
	for _, a := range s.attempts {
		if a.id.job == s.job.id && (last == nil || a.id.restarts > last.id.restarts) {
			last = a
		}
	}
	return last
}

// exit returns how the latest attempt ended, or nil.
func (s *shard) exit() *exitRecord {
	if a := s.latest(); a != nil {
		return a.exit
	}
	return nil
}

// finished reports whether the shard's run reached its end. Slurm may still have stopped it:
// Slurm signals a task's tests before e2elit, which may record them as failures and exit normally.
func (s *shard) finished() bool {
	return s.exit() != nil && !s.exit().signalled() && !s.latest().requeued
}

// requeuedTooOften reports whether Slurm has started the shard more than maxTries times, or is about to.
func (s *shard) requeuedTooOften() bool {
	if s.task.queued() {
		return len(s.attempts) >= maxTries
	}
	return len(s.attempts) > maxTries && !s.finished()
}

// close stops following the shard. The problem is empty if nothing went wrong.
func (s *shard) close(problem string) {
	s.closed = true
	s.problem = problem
}

// accept closes a finished shard, with the set-up error that it recorded, if any.
func (s *shard) accept() { s.close(s.exit().Error) }

// best returns the attempt to report: the one that finished, or else the one that got furthest.
func (s *shard) best() *attempt {
	if s.finished() || len(s.attempts) == 0 {
		return s.latest()
	}
	return slices.MaxFunc(s.attempts, func(a, b *attempt) int {
		return cmp.Or(a.finishedTests-b.finishedTests, cmp.Compare(a.journal.offset, b.journal.offset))
	})
}

func numbers(shards []*shard) (list []int) {
	for _, s := range shards {
		list = append(list, s.number)
	}
	return list
}

// nameShards returns, for example, "shard 2" or "shards 1-3,7".
func nameShards(shards []int) string {
	if len(shards) == 1 {
		return "shard " + ranges(shards)
	}
	return "shards " + ranges(shards)
}
