package slurm

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestHeldTasksAreCancelledAndSubmittedAgain(t *testing.T) {
	for _, held := range []task{
		{state: "PENDING", reason: "launch failed requeued held"},
		{state: "PENDING", reason: "user_env_retrieval_failed_requeued_held"},
		{state: "PENDING", reason: "job requeued in held state"},
		{state: "PENDING", reason: "JobHoldMaxRequeue"},
		{state: "REQUEUE_HOLD", reason: "JobHeldAdmin"},
		{state: "SPECIAL_EXIT", reason: "JobHeldUser"},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, status, output := simulate(t, onSubmit(shows(held.state, held.reason, "idle"), succeeds))
			if status != 0 || c.count("sbatch") != 2 || !slices.Contains(c.calls, "scancel --clusters=west 1_1") {
				t.Errorf("%v: status %d after %q:\n%s", held, status, c.calls, output)
			}
		})
	}
}

func TestOnlyBlockedTasksAreGivenUp(t *testing.T) {
	const nodesDown = "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions"
	for _, wait := range []struct {
		reason, health, partitions string
		blocked                    bool
	}{
		{"JobHeldAdmin", "idle", "a", true},
		{"DependencyNeverSatisfied", "idle", "a,b", true},
		{"InvalidQOS", "idle", "a", true},
		{"QOSMaxWallDurationPerJobLimit", "idle", "a", true},
		{"AssocMaxGRESPerNode", "idle", "a", true},
		{"QOSMinGRES", "idle", "a", true},
		{"BadConstraints", "idle", "a", true},
		{"PartitionTimeLimit", "idle", "a", true},
		{"PartitionTimeLimit", "idle", "a,b", false},
		{nodesDown, "drained", "a", true},
		{nodesDown, "allocated", "a", false},
		{"ReqNodeNotAvail, UnavailableNodes:n1", "down*", "a", true},
		{"ReqNodeNotAvail, Reserved for maintenance", "maint", "a", false},
		{"JobHeldUser", "idle", "a", false},
		{"Resources", "allocated", "a", false},
		{"Dependency", "idle", "a", false},
		{"QOSMaxJobsPerUserLimit", "idle", "a", false},
		{"AssocMaxJobsLimit", "idle", "a", false},
		{"JobArrayTaskLimit", "idle", "a", false},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, status, output := simulate(t, onSubmit(waitsAnHour(wait.reason, wait.health, wait.partitions)))
			givenUp := status == 2 && c.count("scancel") == 1 && strings.Contains(output, "start it ("+wait.reason)
			passed := status == 0 && c.count("scancel") == 0
			if wait.blocked && !givenUp || !wait.blocked && !passed || c.count("sbatch") != 1 {
				t.Errorf("%v: status %d:\n%s", wait, status, output)
			}
		})
	}
}

func TestUsersCanLiftTheBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, status, output := simulate(t, onSubmit(requeuesFiveTimes), func(o *Options) { o.unlimitedRequeues = true })
		if status != 0 {
			t.Errorf("with --requeue, status %d:\n%s", status, output)
		}
		_, status, output = simulate(t, onSubmit(waitsAnHour("JobHeldAdmin", "idle", "a")),
			func(o *Options) { o.BlockedTimeout *= 1000 })
		if status != 0 {
			t.Errorf("with a long --blocked-timeout, status %d:\n%s", status, output)
		}
	})
}
