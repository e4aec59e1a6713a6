package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/console"
	"github.com/e2elit/e2elit/runner"
)

// A fakeCluster simulates Slurm and a node for a run of one shard with the tests a and b, on a fake clock.
// It covers what takes minutes, or cannot be caused on demand, in the real cluster of cmd/e2elit's tests.
type fakeCluster struct {
	t          *testing.T
	mu         sync.Mutex
	dir        string
	job        int
	state      string // empty if Slurm has forgotten the job
	reason     string
	health     string          // the node's state in sinfo
	hung       map[string]bool // the commands that never answer
	partitions string
	down       map[string]bool        // the commands that fail
	onSubmit   []func(c *fakeCluster) // one for each submission, the last one repeated
	calls      []string
	stop       context.CancelCauseFunc
}

func (c *fakeCluster) call(ctx context.Context, name string, args ...string) (stdout, stderr string, err error) {
	stdout, stderr, err = c.answer(name, args)
	c.mu.Lock()
	hung := c.hung[name]
	c.mu.Unlock()
	if hung {
		<-ctx.Done()
		return "", "", ctx.Err()
	}
	return stdout, stderr, err
}

func (c *fakeCluster) answer(name string, args []string) (stdout, stderr string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, name+" "+strings.Join(args, " "))
	switch {
	case c.down[name]:
		return "", name + ": Unable to contact slurm controller", errors.New("exit status 1")
	case name == "sbatch":
		c.dir = args[slices.Index(args, "e2elit")-1]
		c.job++
		c.state = "RUNNING"
		c.reason = "None"
		c.onSubmit[min(c.job, len(c.onSubmit))-1](c)
		return fmt.Sprintf("%d;west\n", c.job), "", nil
	case name == "sinfo":
		return "CLUSTER: west\nn1|" + c.health + "\n", "", nil
	case slices.Contains(args, "--format=%P|%n"):
		return "CLUSTER: west\n" + c.partitions + "|\n", "", nil
	case name == "squeue" && c.state == "":
		return "", "slurm_load_jobs error: Invalid job id specified", errors.New("exit status 1")
	}
	return fmt.Sprintf("CLUSTER: west\n%d|1|%s|n1|%s\n", c.job, c.state, c.reason), "", nil
}

func (c *fakeCluster) check(err error) {
	if err != nil {
		c.t.Error(err)
	}
}

const (
	killed = -1 // no exit record is written
	pass   = runner.Pass
	fail   = runner.Fail
)

// attempt writes what a node would.
func (c *fakeCluster) attempt(restarts, status int, verdicts ...runner.Verdict) {
	stem := filepath.Join(c.dir, fmt.Sprintf("1-%d-%d", c.job, restarts))
	c.check(os.WriteFile(stem+messagesSuffix, []byte("last words\n"), 0o666))
	tests := []runner.Test{{Suite: "s", Path: "a"}, {Suite: "s", Path: "b"}}
	shard := &report.Shard{Index: 1, Count: 1, Total: 2, Digest: report.NamesDigest([]string{"s :: a", "s :: b"})}
	run := &report.Run{Workers: 1, Selected: 2, Shard: shard}
	journal, err := report.CreateJournal(context.Background(), stem+journalSuffix, run, tests)
	c.check(err)
	for i, verdict := range verdicts {
		journal.Result(&report.Test{Order: i, Result: runner.Result{Test: tests[i], Verdict: verdict}})
	}
	c.check(journal.Close(run))
	if status != killed {
		_, err = Attempt(stem, func(string) (int, error) { return status, nil })
		c.check(err)
	}
}

func ends(state string, status int, verdicts ...runner.Verdict) func(*fakeCluster) {
	return func(c *fakeCluster) {
		c.attempt(0, status, verdicts...)
		c.state = state
	}
}

// shows makes squeue give a state and a reason, and sinfo the node's health.
func shows(state, reason, health string) func(*fakeCluster) {
	return func(c *fakeCluster) {
		c.state = state
		c.reason = reason
		c.health = health
	}
}

// waitsAnHour keeps the task in the queue, and then lets it succeed.
func waitsAnHour(reason, health, partitions string) func(*fakeCluster) {
	return func(c *fakeCluster) {
		shows("PENDING", reason, health)(c)
		c.partitions = partitions
		c.after(time.Hour, succeeds)
	}
}

// requeuesFiveTimes starts the shard every ten minutes, and lets the sixth attempt succeed.
func requeuesFiveTimes(c *fakeCluster) {
	for restarts := range 5 {
		c.after(time.Duration(restarts)*10*time.Minute, func(c *fakeCluster) {
			c.attempt(restarts, killed, pass)
			c.state = "PENDING"
		})
	}
	c.after(50*time.Minute, func(c *fakeCluster) {
		c.attempt(5, 0, pass, pass)
		c.state = "COMPLETED"
	})
}

func (c *fakeCluster) count(command string) (n int) {
	for _, call := range c.calls {
		if strings.HasPrefix(call, command) {
			n++
		}
	}
	return n
}

type scenario struct {
	onSubmit            []func(*fakeCluster)
	status, submissions int
	output              []string
}

func onSubmit(each ...func(*fakeCluster)) []func(*fakeCluster) { return each }

var succeeds = ends("COMPLETED", 0, pass, pass)

var scenarios = map[string]scenario{
	"failures are not a loss": {onSubmit(ends("FAILED", 1, pass, fail)), 1, 1, []string{"FAIL: s :: b (2 of 2)"}},
	"a test that ran out of memory is a failure": {
		onSubmit(ends("OUT_OF_MEMORY", 1, pass, fail)), 1, 1, []string{"Failed: 1"}},
	"a forgotten job counts if it finished": {onSubmit(ends("", 0, pass, pass)), 0, 1, []string{"Passed: 2"}},
	"a forgotten job is lost if it did not": {
		onSubmit(ends("", killed, pass), succeeds), 0, 2, []string{"no longer knows", "b (2 of 2)"}},
	"a node shuts down": {
		onSubmit(ends("FAILED", 143, pass), succeeds), 0, 2, []string{"signal 15 stopped it"}},
	"tests that preemption killed are run again": {
		onSubmit(ends("PREEMPTED", 1, pass, fail), succeeds), 0, 2, []string{"s :: b was FAIL, and is PASS now"}},
	"losses are bounded, and the furthest attempt is reported": {
		onSubmit(ends("NODE_FAIL", killed, pass), ends("NODE_FAIL", killed)), 2, 3,
		[]string{"lost 3 times", "Passed : 1", "Skipped: 1", "are kept in"}},
	"the time limit is not a loss": {
		onSubmit(ends("TIMEOUT", 143, pass)), 2, 1, []string{"raise --time", "Passed : 1"}},
	"a crash is not a loss": {
		onSubmit(ends("FAILED", killed)), 2, 1, []string{"its last message: last words"}},
	"the folder is not shared": {
		onSubmit(func(c *fakeCluster) { c.state = "FAILED" }), 2, 1, []string{"every node must see"}},
	"a waiting task vanishes": {
		onSubmit(func(c *fakeCluster) { c.state = "" }), 2, 1, []string{"without starting"}},
	"files arrive late": {onSubmit(func(c *fakeCluster) {
		c.state = "COMPLETED"
		c.after(40*time.Second, succeeds)
	}), 0, 1, []string{"Passed: 2"}},
	"a requeue discards a finished attempt": {onSubmit(func(c *fakeCluster) {
		ends("PENDING", 1, pass, fail)(c)
		c.after(5*time.Minute, func(c *fakeCluster) {
			c.attempt(1, 0, pass, pass)
			c.state = "COMPLETED"
		})
	}), 0, 1, []string{"Slurm has started shard 1 again"}},
	"requeues are bounded": {onSubmit(requeuesFiveTimes), 2, 1, []string{"lost 3 times", "Slurm requeued it"}},
	"a failed Prolog cancels the task": {
		onSubmit(shows("CANCELLED", "None", "drained"), succeeds), 0, 2, []string{"on n1, it did not start"}},
	"a failed Prolog fails the task": {
		onSubmit(shows("FAILED", "JobLaunchFailure", "drained*"), succeeds), 0, 2, []string{"failed Prolog"}},
	"a failed Prolog leaves the task running": {
		onSubmit(shows("RUNNING", "None", "draining"), succeeds), 0, 2, []string{"failed Prolog"}},
	"a failed Prolog, and sinfo fails": {onSubmit(func(c *fakeCluster) {
		c.state = "CANCELLED"
		c.down["sinfo"] = true
	}, succeeds), 0, 2, []string{"cancelled before it started"}},
	"failed Prologs are bounded": {onSubmit(shows("CANCELLED", "None", "drained")), 2, 3, []string{"lost 3 times"}},
	"a user cancels a task during its Prolog": {
		onSubmit(shows("CANCELLED", "None", "idle")), 2, 1, []string{"on n1, it was cancelled"}},
	"a user cancels a task on a draining node": {onSubmit(func(c *fakeCluster) {
		ends("CANCELLED", 143, pass)(c)
		c.health = "draining"
	}), 2, 1, []string{"on n1, it was cancelled"}},
	"a slow Prolog": {
		onSubmit(func(c *fakeCluster) { c.after(time.Hour, succeeds) }), 0, 1, []string{"Passed: 2"}},
	"the reason of a blocked task keeps changing": {onSubmit(func(c *fakeCluster) {
		for i := range 360 {
			reason := []string{"ReqNodeNotAvail", "None", "NodeDown"}[i%3]
			c.after(time.Duration(i)*10*time.Second, shows("PENDING", reason, "down"))
		}
		c.after(time.Hour, succeeds)
	}), 2, 1, []string{"Slurm cannot start it"}},
	"holds after a requeue are bounded": {
		onSubmit(shows("PENDING", "launch failed requeued held", "drained")), 2, 3, []string{"lost 3 times"}},
	"a held task that cannot be cancelled is not submitted again": {onSubmit(func(c *fakeCluster) {
		c.state = "SPECIAL_EXIT"
		c.down["scancel"] = true
	}), 2, 1, []string{"cancel job 1 yourself"}},
	"squeue hangs, and the shard finishes": {onSubmit(func(c *fakeCluster) {
		succeeds(c)
		c.hung["squeue"] = true
	}), 0, 1, []string{"squeue gave no answer", "Passed: 2"}},
	"sbatch hangs": {
		onSubmit(func(c *fakeCluster) { c.hung["sbatch"] = true }), 2, 1, []string{"sbatch gave no job ID"}},
	"the exit status is worse than the results": {
		onSubmit(ends("FAILED", 1, pass, pass)), 2, 1, []string{"status 1, which the results do not show"}},
	"squeue fails for a while": {onSubmit(func(c *fakeCluster) {
		ends("NODE_FAIL", killed)(c)
		c.down["squeue"] = true
		c.after(5*time.Minute, func(c *fakeCluster) { c.down["squeue"] = false })
	}, succeeds), 0, 2, []string{"Unable to contact slurm controller; trying again"}},
	"a finished shard needs no squeue": {onSubmit(func(c *fakeCluster) {
		succeeds(c)
		c.down["squeue"] = true
	}), 0, 1, []string{"Passed: 2"}},
	"squeue fails for good": {onSubmit(func(c *fakeCluster) {
		ends("RUNNING", killed, pass)(c)
		c.down["squeue"] = true
	}), 2, 1, []string{"nothing was heard", "cancelled job 1", "Passed : 1"}},
	"the second submission is refused": {onSubmit(func(c *fakeCluster) {
		ends("NODE_FAIL", killed, pass)(c)
		c.down["sbatch"] = true
	}), 2, 2, []string{"lost, and then sbatch refused", "sbatch: Unable to contact"}},
	"a signal comes before any shard starts, and scancel fails": {onSubmit(func(c *fakeCluster) {
		c.state = "PENDING"
		c.down["scancel"] = true
		c.stop(report.SignalError(2))
	}), 130, 1, []string{"cancel job 1 yourself", "interrupted by user"}},
}

// after acts between two of the run's polls.
func (c *fakeCluster) after(delay time.Duration, act func(*fakeCluster)) {
	time.AfterFunc(delay+time.Millisecond, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		act(c)
	})
}

func simulate(
	t *testing.T, onSubmit []func(*fakeCluster), adjust ...func(*Options),
) (c *fakeCluster, status int, output string) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	c = &fakeCluster{
		t: t, onSubmit: onSubmit, down: map[string]bool{}, hung: map[string]bool{}, stop: stop,
		health: "allocated", partitions: "gpu",
	}
	var out strings.Builder
	options := Options{
		Shards: 1, WorkDir: t.TempDir(), Program: "e2elit", Console: console.Options{Results: console.All},
		BlockedTimeout: DefaultBlockedTimeout, Log: diag.New("e2elit", diag.Note, nil), Stdout: &out, Stderr: &out,
	}
	for _, change := range adjust {
		change(&options)
	}
	status, err := runWith(ctx, options, client{c.call})
	if err != nil {
		return c, 2, out.String() + err.Error()
	}
	return c, status, out.String()
}

func TestEndings(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, status, output := simulate(t, scenario.onSubmit)
				if status != scenario.status || c.count("sbatch") != scenario.submissions {
					t.Errorf("status %d after %d submissions, want %d after %d:\n%s",
						status, c.count("sbatch"), scenario.status, scenario.submissions, output)
				}
				for _, text := range scenario.output {
					if !strings.Contains(output, text) {
						t.Errorf("the output lacks %q:\n%s", text, output)
					}
				}
			})
		})
	}
}

func TestLongRunsCallSqueueLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, status, _ := simulate(t, onSubmit(func(c *fakeCluster) { c.after(time.Hour, succeeds) }))
		if queries := c.count("squeue --clusters=west "); status != 0 || queries < 100 || queries > 180 {
			t.Errorf("status %d after %d calls of squeue in an hour", status, queries)
		}
	})
}
