package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A shard is open until it has ended by itself or is given up.
type shard struct {
	number      int
	job         job // the latest that it is in
	submissions int
	attempts    []*attempt
	endedAt     time.Time // when Slurm first said that its task is over
	closed      bool
	problem     string // what went wrong, apart from failing tests
}

// latest returns the last attempt in the shard's current job, or nil.
func (s *shard) latest() (last *attempt) {
	for _, a := range s.attempts {
		if a.job == s.job.id && (last == nil || a.restarts > last.restarts) {
			last = a
		}
	}
	return last
}

// outcome returns how the latest attempt ended, or nil.
func (s *shard) outcome() *outcome {
	if a := s.latest(); a != nil {
		return a.outcome
	}
	return nil
}

// finished reports whether the shard's run came to its end. That is not yet proof that it was left alone:
// Slurm signals a task's tests before e2elit, which may count their deaths as verdicts and be done.
func (s *shard) finished() bool {
	return s.outcome() != nil && !s.outcome().signalled() && !s.latest().requeued
}

// accept takes a finished shard's word for how it ended.
func (s *shard) accept() { s.closed, s.problem = true, s.outcome().Error }

// best returns the attempt to report: the one that finished, or else the one that got furthest.
func (s *shard) best() *attempt {
	if s.finished() || len(s.attempts) == 0 {
		return s.latest()
	}
	return slices.MaxFunc(s.attempts, func(a, b *attempt) int {
		return cmp.Or(a.finished-b.finished, cmp.Compare(a.journal.offset, b.journal.offset))
	})
}

// An ending is what a task's last state means for its shard.
type ending struct {
	cause string
	lost  bool // another node may do better
	own   bool // Slurm did not stop the task, so a finished shard counts
	late  bool // the shard may have ended well, and its files are not yet visible here
}

// endings has the states that are final. In any other, as after a requeue, the task is still Slurm's to run.
var endings = map[string]ending{
	"NODE_FAIL":     {cause: "its node failed", lost: true},
	"BOOT_FAIL":     {cause: "its node did not boot", lost: true},
	"PREEMPTED":     {cause: "it was preempted", lost: true},
	"":              {cause: "Slurm no longer knows it", lost: true, own: true, late: true},
	"CANCELLED":     {cause: "it was cancelled"},
	"TIMEOUT":       {cause: "it reached its time limit; raise --time in --sbatch, or use more shards"},
	"DEADLINE":      {cause: "it missed its deadline"},
	"OUT_OF_MEMORY": {cause: "it ran out of memory; raise --mem in --sbatch, or lower -j", own: true},
	"FAILED":        {own: true, late: true},
	"COMPLETED":     {own: true, late: true},
}

// queuedStates are those of a task that is not on a node.
var queuedStates = []string{"PENDING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"}

// ending reports whether and how the task is over.
func (s *shard) ending(t task) (e ending, over bool) {
	e, over = endings[t.state]
	switch a := s.latest(); {
	case a == nil && t.state == "": // as when one waiting task of several is cancelled
		e = ending{cause: "it left the queue without starting", late: true}
	case !over || e.cause != "":
	case a == nil:
		e.cause = "it left no file; every node must see the working directory and --work-dir"
	case s.finished():
	case a.outcome != nil && a.outcome.signalled(): // as when a node shuts down
		e = ending{cause: fmt.Sprintf("signal %d stopped it", a.outcome.Status-128), lost: true}
	default:
		e.cause = "e2elit did not start there, or was killed; its last message: " + cmp.Or(a.lastMessage, "none")
	}
	return e, over
}
