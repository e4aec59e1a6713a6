package slurm

import (
	"cmp"
	"fmt"
)

// A taskEnd is what a task's final state means for its shard.
type taskEnd struct {
	cause        string
	resubmit     bool // the shard may succeed on another node
	trustResults bool // Slurm did not stop the task, so the results of a finished shard are valid
	waitForFiles bool // the shard may have finished, and its files are not yet visible here
	cancel       bool // Slurm still has the task, and would keep it
}

// finalStates holds the states in which a task is over. In any other, as after a requeue, Slurm may still run it.
var finalStates = map[string]taskEnd{
	"NODE_FAIL":     {cause: "its node failed", resubmit: true},
	"BOOT_FAIL":     {cause: "its node did not boot", resubmit: true},
	"PREEMPTED":     {cause: "it was preempted", resubmit: true},
	"":              {cause: "Slurm no longer knows it", resubmit: true, trustResults: true, waitForFiles: true},
	"CANCELLED":     {cause: "it was cancelled"},
	"TIMEOUT":       {cause: "it reached its time limit; raise --time in --sbatch, or use more shards"},
	"DEADLINE":      {cause: "it missed its deadline"},
	"OUT_OF_MEMORY": {cause: "it ran out of memory; raise --mem in --sbatch, or lower -j", trustResults: true},
	"FAILED":        {trustResults: true, waitForFiles: true},
	"COMPLETED":     {trustResults: true, waitForFiles: true},
}

// taskEnd reports whether the shard's task is over or of no more use, and how it ended.
func (s *shard) taskEnd() (end taskEnd, over bool) {
	t := s.task
	end, over = finalStates[t.state]
	a := s.latest()
	switch {
	case t.heldAfterRequeue():
		cause := fmt.Sprintf("Slurm requeued and held it (%s), as after a failed Prolog", t.reason)
		return taskEnd{cause: cause, resubmit: true, cancel: true}, true
	case a == nil && s.launchFailure != "" && (over || t.state == "RUNNING"):
		return taskEnd{cause: s.launchFailure, resubmit: true, cancel: !over}, true
	case s.cancelledBySlurm && t.state == "CANCELLED":
		end = taskEnd{cause: "Slurm cancelled its job array when another task failed to start", resubmit: true}
	case a == nil && t.state == "": // as when one waiting task of several is cancelled
		end = taskEnd{cause: "it left the queue without starting", waitForFiles: true}
	case !over || end.cause != "":
	case a == nil:
		end.cause = "it left no file; every node must see the working directory and --work-dir"
	case s.finished():
	case a.exit != nil && a.exit.signalled(): // as when a node shuts down
		end = taskEnd{cause: fmt.Sprintf("signal %d stopped it", a.exit.Status-128), resubmit: true}
	default:
		end.cause = "e2elit did not start there, or was killed; its last message: " + cmp.Or(a.lastMessage, "none")
	}
	return end, over
}
