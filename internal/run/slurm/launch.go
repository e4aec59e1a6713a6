package slurm

import (
	"context"
	"slices"
	"strings"
	"time"
)

// launchDelay is how long a running task may be without files before Slurm is asked about its node.
const launchDelay = 5 * time.Second

// findLaunchFailures sets launchFailure for the shards that a failed Prolog has cost their tasks.
//
// Slurm drains such a node, and requeues and holds the task. If it may not requeue the task, as under --no-requeue,
// it cancels it, and squeue shows the same as after scancel. Slurm 22.05 also gets that wrong in a job array:
// it cancels every task if the failed one was the last to start, and otherwise leaves that one RUNNING for good.
func (c *coordinator) findLaunchFailures(ctx context.Context, j jobArray, shards []*shard) {
	suspects := slices.DeleteFunc(slices.Clone(shards), func(s *shard) bool { return !s.mayHaveFailedToLaunch() })
	if len(suspects) == 0 {
		return
	}
	var names []string
	for _, s := range suspects {
		names = append(names, s.task.node)
	}
	slices.Sort(names)
	nodes := c.client.nodes(ctx, j, "--all", "--nodes="+strings.Join(slices.Compact(names), ","))
	for _, s := range suspects {
		switch health := nodes[s.task.node]; {
		case health == outOfService:
			s.launchFailure = "it did not start, and the node is out of service, as after a failed Prolog"
			markCancelledWith(s, shards)
		case health == unknownHealth && s.task.state == "CANCELLED":
			s.launchFailure = "it was cancelled before it started, as after a failed Prolog"
		}
	}
}

// mayHaveFailedToLaunch reports whether the shard's task has been given a node, and has written no file there.
func (s *shard) mayHaveFailedToLaunch() bool {
	if s.task.node == "" || s.latest() != nil || s.launchFailure != "" {
		return false
	}
	if s.task.state == "RUNNING" {
		return time.Since(s.taskSince) >= launchDelay
	}
	return s.task.maybeCancelled() || s.task.state == "FAILED"
}

// maybeCancelled is also true of a task whose processes are still ending, because that hides its final state.
func (t task) maybeCancelled() bool { return t.state == "CANCELLED" || t.state == "COMPLETING" }

// markCancelledWith marks the other tasks of the array that Slurm cancelled together with the failed one.
func markCancelledWith(failed *shard, shards []*shard) {
	if !failed.task.maybeCancelled() {
		return
	}
	for _, s := range shards {
		if s.task.maybeCancelled() {
			s.cancelledBySlurm = true
		}
	}
}
