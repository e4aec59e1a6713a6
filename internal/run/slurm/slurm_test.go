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

// A stage plays Slurm and a node for a run of one shard with the tests a and b, on a fake clock.
// It shows what takes minutes, or cannot be brought about at will, in the real cluster of cmd/e2elit's tests.
type stage struct {
	*testing.T
	sync.Mutex
	dir   string
	job   int
	state string           // empty if Slurm has forgotten the job
	down  map[string]bool  // the commands that fail
	plays []func(s *stage) // one for each submission, the last one repeated
	calls []string
	stop  context.CancelCauseFunc
}

func (s *stage) call(_ context.Context, name string, args ...string) (stdout, stderr string, err error) {
	s.Lock()
	defer s.Unlock()
	s.calls = append(s.calls, name+" "+strings.Join(args, " "))
	switch {
	case s.down[name]:
		return "", name + ": Unable to contact slurm controller", errors.New("exit status 1")
	case name == "sbatch":
		s.dir = args[slices.Index(args, "e2elit")-1]
		s.job, s.state = s.job+1, "RUNNING"
		s.plays[min(s.job, len(s.plays))-1](s)
		return fmt.Sprintf("%d;west\n", s.job), "", nil
	case name == "squeue" && s.state == "":
		return "", "slurm_load_jobs error: Invalid job id specified", errors.New("exit status 1")
	}
	return fmt.Sprintf("CLUSTER: west\n%d|1|%s|n1|None\n", s.job, s.state), "", nil
}

func (s *stage) check(err error) {
	if err != nil {
		s.Error(err)
	}
}

const (
	killed = -1 // no outcome is written
	pass   = runner.Pass
	fail   = runner.Fail
)

// attempt writes what a node would.
func (s *stage) attempt(restarts, status int, verdicts ...runner.Verdict) {
	stem := filepath.Join(s.dir, fmt.Sprintf("1-%d-%d", s.job, restarts))
	s.check(os.WriteFile(stem+messagesSuffix, []byte("last words\n"), 0o666))
	tests := []runner.Test{{Suite: "s", Path: "a"}, {Suite: "s", Path: "b"}}
	run := &report.Run{Workers: 1, Selected: 2, Shard: &report.Shard{Index: 1, Count: 1, Total: 2, Digest: report.NamesDigest([]string{"s :: a", "s :: b"})}}
	journal, err := report.CreateJournal(stem+journalSuffix, run, tests)
	s.check(err)
	for i, verdict := range verdicts {
		journal.Result(&report.Test{Order: i, Result: runner.Result{Test: tests[i], Verdict: verdict}})
	}
	s.check(journal.Close(run))
	if status != killed {
		_, err = Attempt(stem, func(string) (int, error) { return status, nil })
		s.check(err)
	}
}

func ends(state string, status int, verdicts ...runner.Verdict) func(*stage) {
	return func(s *stage) {
		s.attempt(0, status, verdicts...)
		s.state = state
	}
}

func (s *stage) count(command string) (n int) {
	for _, call := range s.calls {
		if strings.HasPrefix(call, command) {
			n++
		}
	}
	return n
}

type scene struct {
	plays               []func(*stage)
	status, submissions int
	output              []string
}

func plays(each ...func(*stage)) []func(*stage) { return each }

var succeeds = ends("COMPLETED", 0, pass, pass)

var scenes = map[string]scene{
	"failures are not a loss": {plays(ends("FAILED", 1, pass, fail)), 1, 1, []string{"FAIL: s :: b (2 of 2)"}},
	"a test that ran out of memory is a failure": {
		plays(ends("OUT_OF_MEMORY", 1, pass, fail)), 1, 1, []string{"Failed: 1"}},
	"a forgotten job counts if it finished": {plays(ends("", 0, pass, pass)), 0, 1, []string{"Passed: 2"}},
	"a forgotten job is lost if it did not": {plays(ends("", killed, pass), succeeds), 0, 2, []string{"no longer knows", "b (2 of 2)"}},
	"a node shuts down":                     {plays(ends("FAILED", 143, pass), succeeds), 0, 2, []string{"signal 15 stopped it"}},
	"tests that preemption killed are run again": {
		plays(ends("PREEMPTED", 1, pass, fail), succeeds), 0, 2, []string{"s :: b was FAIL, and is PASS now"}},
	"losses are bounded, and the furthest attempt is reported": {
		plays(ends("NODE_FAIL", killed, pass), ends("NODE_FAIL", killed)), 2, 3, []string{"lost 3 times", "Passed : 1", "Skipped: 1", "are kept in"}},
	"the time limit is not a loss": {plays(ends("TIMEOUT", 143, pass)), 2, 1, []string{"raise --time", "Passed : 1"}},
	"a crash is not a loss":        {plays(ends("FAILED", killed)), 2, 1, []string{"its last message: last words"}},
	"the folder is not shared":     {plays(func(s *stage) { s.state = "FAILED" }), 2, 1, []string{"every node must see"}},
	"a waiting task vanishes":      {plays(func(s *stage) { s.state = "" }), 2, 1, []string{"without starting"}},
	"files arrive late": {plays(func(s *stage) {
		s.state = "COMPLETED"
		s.after(40*time.Second, succeeds)
	}), 0, 1, []string{"Passed: 2"}},
	"a requeue voids a finished attempt": {plays(func(s *stage) {
		ends("PENDING", 1, pass, fail)(s)
		s.after(5*time.Minute, func(s *stage) {
			s.attempt(1, 0, pass, pass)
			s.state = "COMPLETED"
		})
	}), 0, 1, []string{"Slurm has started shard 1 again"}},
	"squeue fails for a while": {plays(func(s *stage) {
		ends("NODE_FAIL", killed)(s)
		s.down["squeue"] = true
		s.after(5*time.Minute, func(s *stage) { s.down["squeue"] = false })
	}, succeeds), 0, 2, []string{"Unable to contact slurm controller; trying again"}},
	"a finished shard needs no squeue": {plays(func(s *stage) {
		succeeds(s)
		s.down["squeue"] = true
	}), 0, 1, []string{"Passed: 2"}},
	"squeue fails for good": {plays(func(s *stage) {
		ends("RUNNING", killed, pass)(s)
		s.down["squeue"] = true
	}), 2, 1, []string{"nothing was heard", "cancelled job 1", "Passed : 1"}},
	"the second submission is refused": {plays(func(s *stage) {
		ends("NODE_FAIL", killed, pass)(s)
		s.down["sbatch"] = true
	}), 2, 2, []string{"lost, and then sbatch refused", "sbatch: Unable to contact"}},
	"a signal comes before any shard starts, and scancel fails": {plays(func(s *stage) {
		s.state, s.down["scancel"] = "PENDING", true
		s.stop(report.SignalError(2))
	}), 130, 1, []string{"cancel job 1 yourself", "interrupted by user"}},
}

// after acts between two of the run's polls.
func (s *stage) after(delay time.Duration, act func(*stage)) {
	time.AfterFunc(delay+time.Millisecond, func() {
		s.Lock()
		defer s.Unlock()
		act(s)
	})
}

func play(t *testing.T, plays []func(*stage)) (s *stage, status int, output string) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	s = &stage{T: t, plays: plays, down: map[string]bool{}, stop: stop}
	var out strings.Builder
	status, err := runWith(ctx, Options{
		Shards: 1, WorkDir: t.TempDir(), Program: "e2elit", Console: console.Options{Results: console.All},
		Log: diag.New("e2elit", diag.Note, nil), Stdout: &out, Stderr: &out,
	}, client{s.call})
	if err != nil {
		return s, 2, out.String() + err.Error()
	}
	return s, status, out.String()
}

func TestEndings(t *testing.T) {
	for name, scene := range scenes {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, status, output := play(t, scene.plays)
				if status != scene.status || s.count("sbatch") != scene.submissions {
					t.Errorf("status %d after %d submissions, want %d after %d:\n%s", status, s.count("sbatch"), scene.status, scene.submissions, output)
				}
				for _, text := range scene.output {
					if !strings.Contains(output, text) {
						t.Errorf("the output lacks %q:\n%s", text, output)
					}
				}
			})
		})
	}
}

func TestLongRunsSpareTheController(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, status, _ := play(t, plays(func(s *stage) { s.after(time.Hour, succeeds) }))
		if queries := s.count("squeue --clusters=west "); status != 0 || queries < 100 || queries > 180 {
			t.Errorf("status %d after %d calls of squeue in an hour", status, queries)
		}
	})
}
