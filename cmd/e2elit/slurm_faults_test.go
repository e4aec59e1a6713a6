//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// failProlog makes a node's Prolog fail until the test ends.
func (s clusterSuite) failProlog(node string) {
	s.Helper()
	marker := filepath.Join(os.Getenv("SLURM_CLUSTER_DIR"), node+".unhealthy")
	must(s.T, os.WriteFile(marker, nil, 0o666))
	s.Cleanup(func() {
		must(s.T, os.Remove(marker))
		s.call("scontrol", "update", "nodename="+node, "state=resume")
		s.await(node+" is idle", func() bool { return s.call("sinfo", "-h", "-n", node, "-o", "%T") == "idle" })
	})
}

func (s clusterSuite) awaitEmptyQueue() {
	s.Helper()
	s.await("the queue is empty", func() bool { return s.call("squeue", "--noheader") == "" })
}

// The first task of an array goes to node1, and the second to node2.
func TestSlurmSurvivesAFailedProlog(t *testing.T) {
	if !inCluster(t) {
		return
	}
	for name, c := range map[string]struct{ sbatch, node, message string }{
		"held":                       {"", "node1", "shard 1 is lost: Slurm requeued and held it (launch failed"},
		"no requeue, the first task": {"--no-requeue", "node1", "shard 1 is lost: on node1, it did not start"},
		"no requeue, the last task":  {"--no-requeue", "node2", "shard 2 is lost: on node2, it did not start"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newClusterSuite(t)
			s.failProlog(c.node)
			s.run("slurm", "--shards=2", "--sbatch", c.sbatch, "--", "-o", "slurm.json", "suite")(1, c.message)
			s.requireLocalVerdicts("slurm.json")
			s.run("report", "slurm.json")(1, c.message)
			s.awaitEmptyQueue()
		})
	}
}

func TestSlurmGivesUpBlockedTasks(t *testing.T) {
	if !inCluster(t) {
		return
	}
	t.Run("more nodes than the partition has", func(t *testing.T) {
		s := newClusterSuite(t)
		finish := s.run("slurm", "--shards=2", "--blocked-timeout=1", "--sbatch=-N3", "--", "suite")
		finish(2, "shards 1-2: Slurm cannot start it (Partition")
		s.awaitEmptyQueue()
	})
	t.Run("the Prolog of the required node fails", func(t *testing.T) {
		s := newClusterSuite(t)
		s.failProlog("node1")
		finish := s.run("slurm", "--shards=2", "--blocked-timeout=1", "--sbatch=-w node1", "--", "suite")
		finish(2, "is lost", "Slurm cannot start it")
		s.awaitEmptyQueue()
	})
	t.Run("every Prolog fails", func(t *testing.T) {
		s := newClusterSuite(t)
		s.failProlog("node1")
		s.failProlog("node2")
		s.run("slurm", "--shards=2", "--blocked-timeout=1", "--", "suite")(2, "is lost", "Slurm cannot start it")
		s.awaitEmptyQueue()
	})
}

func TestSlurmRequeuesAfterANodeFailure(t *testing.T) {
	if !inCluster(t) {
		return
	}
	s := newClusterSuite(t)
	_, finish := s.startHeld("")
	s.failHeldNode()
	finish(1, "Slurm has requeued shard 1", "Slurm has started shard 1 again", "(6 of 6)")
	s.requireLocalVerdicts("slurm.json")
}

func TestSlurmThrottlesTheArray(t *testing.T) {
	if !inCluster(t) {
		return
	}
	t.Setenv("SBATCH_ARRAY_INX", "1-9%2")
	s := newClusterSuite(t)
	_, finish := s.startHeld("", "--max-running=1")
	s.await("the second task waits for the first", func() bool {
		return strings.Contains(s.call("squeue", "--noheader", "--array", "--format=%K %r"), "2 JobArrayTaskLimit")
	})
	job, _ := s.heldTask()
	s.call("scontrol", "requeuehold", "state=specialexit", job)
	out := finish(1, "shard 1 is lost: Slurm requeued and held it", "submitted shard 1 as job")
	if strings.Index(out, "submitted shard 1 as job") < strings.Index(out, "4-xfail.test") {
		t.Error("the first shard was submitted again before the second had run")
	}
	s.requireLocalVerdicts("slurm.json")
	s.awaitEmptyQueue()
}
