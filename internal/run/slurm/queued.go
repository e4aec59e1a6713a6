package slurm

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DefaultBlockedTimeout is the default of [Options.BlockedTimeout].
const DefaultBlockedTimeout = 30 * time.Second

// queuedStates are those of a task that is not on a node.
var queuedStates = []string{"PENDING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"}

func (t task) queued() bool { return slices.Contains(queuedStates, t.state) }

// These match the reasons that squeue gives for a queued task.
var (
	// requeueHolds are those of a task that Slurm requeued and will not start, as after a failed Prolog.
	requeueHolds = regexp.MustCompile(`^JobHoldMaxRequeue$|requeued.(held|in.held|in.special.exit)`)
	// lastingReasons stay until someone changes the job or the cluster. Limits on a job or a node are among them,
	// but not those on a user, an account or a group, which clear when other jobs finish.
	lastingReasons = regexp.MustCompile(`^(JobHeldAdmin|DependencyNeverSatisfied|Invalid(Account|QOS)|` +
		`Reservation(Deleted|Invalid)|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+)$`)
	// partitionReasons are permanent too, but they concern only one of the task's partitions.
	partitionReasons = regexp.MustCompile(`^(Partition(Config|TimeLimit|NodeLimit|Down|Inactive)|` +
		`BadConstraints|(Account|QOS)NotAllowed|MaxMemPerLimit)$`)
	// nodeReasons say that some nodes are out of service or reserved. Others may only be busy.
	nodeReasons = regexp.MustCompile(`^(ReqNodeNotAvail|NodeDown|Nodes.required.for.job.are.DOWN)`)
)

func (t task) heldAfterRequeue() bool {
	return t.state == "REQUEUE_HOLD" || t.state == "SPECIAL_EXIT" || t.queued() && requeueHolds.MatchString(t.reason)
}

func (t task) mayBeBlocked() bool {
	return t.state == "RESV_DEL_HOLD" || t.queued() && (lastingReasons.MatchString(t.reason) ||
		partitionReasons.MatchString(t.reason) || nodeReasons.MatchString(t.reason))
}

// noteWaiting prints why tasks are queued. A queued task that had started is marked as requeued.
func (c *coordinator) noteWaiting(shards []*shard) {
	waiting := map[string][]int{}
	for _, s := range shards {
		if !s.task.queued() {
			continue
		}
		waiting[s.task.reason] = append(waiting[s.task.reason], s.number)
		if a := s.latest(); a != nil && !a.requeued {
			a.requeued = true
			c.options.Log.Warnf("Slurm has requeued shard %d, as it does after a node failure or preemption", s.number)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		if reason != "None" && c.options.Log.First("waiting: "+reason) {
			c.options.Log.Notef("%s waiting in the queue (%s)", nameShards(waiting[reason]), reason)
		}
	}
}

// blockedShards returns why to give up each shard that has been blocked for longer than --blocked-timeout.
func (c *coordinator) blockedShards(ctx context.Context, j jobArray, shards []*shard) map[*shard]string {
	causes := map[*shard]string{}
	blocks := map[task]bool{} // so that Slurm is asked once for each reason
	for _, s := range shards {
		t := s.task
		if !t.mayBeBlocked() || time.Since(s.blockedSince) < c.options.BlockedTimeout {
			continue
		}
		if _, known := blocks[t]; !known {
			blocks[t] = c.isBlocked(ctx, j, t)
		}
		if blocks[t] {
			causes[s] = fmt.Sprintf("Slurm cannot start it (%s); change --sbatch, "+
				"or raise --blocked-timeout to wait for an administrator", t.reason)
		}
	}
	return causes
}

// isBlocked reports whether a task that may be blocked will wait until a person acts.
// It is false if Slurm does not answer.
func (c *coordinator) isBlocked(ctx context.Context, j jobArray, t task) bool {
	switch {
	case partitionReasons.MatchString(t.reason):
		partitions, _, err := c.client.placement(ctx, j)
		return err == nil && !strings.Contains(partitions, ",")
	case nodeReasons.MatchString(t.reason):
		partitions, nodeList, err := c.client.placement(ctx, j)
		if err != nil {
			return false
		}
		selection := []string{"--partition=" + partitions}
		if nodeList != "" {
			selection = append(selection, "--nodes="+nodeList)
		}
		nodes := c.client.nodes(ctx, j, selection...)
		return len(nodes) > 0 && !slices.Contains(slices.Collect(maps.Values(nodes)), inService)
	}
	return true
}
