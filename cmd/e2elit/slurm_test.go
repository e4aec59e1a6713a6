//go:build linux

package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/run/slurm"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

// inCluster reports whether this process is inside a private Slurm cluster.
// If it is not, it starts one, runs the calling test again in there, and returns false.
func inCluster(t *testing.T) bool {
	t.Helper()
	if os.Getenv("SLURM_CLUSTER_DIR") != "" {
		return true
	}
	testenv.Program(t, "sbatch")
	script, _ := filepath.Abs("../../scripts/slurm-cluster.sh")
	testenv.Program(t, "/usr/sbin/slurmctld")
	testenv.Permitted(t, "namespaces of root", "unshare", "--net", "--pid", "--mount-proc", "--fork", "true")
	t.Parallel()
	command := exec.Command(script, os.Args[0], "-test.v", "-test.timeout=4m", "-test.run=^"+t.Name()+"$")
	out, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

// A clusterSuite is a working directory with a suite in it.
type clusterSuite struct {
	*testing.T
	dir string
}

const awkwardName = "a 'b' \"c\" $(touch x) `touch x` %j 100%% \\ é\n#SBATCH --hold"

// In two shards, the first has 1, 3 and 5. 3-gate.test blocks in its first run if there is a file "close".
var clusterSuiteFiles = map[string]string{
	"e2elit.toml":                "name = 'cluster'\nprofile = 'shtest'\nsuffixes = ['.test']\n",
	"1-pass.test":                "RUN: true\n",
	"2-fail.test":                "RUN: echo the-log && false\n",
	"3-gate.test":                "RUN: cd %{dir} && sh gate.sh\n",
	"4-xfail.test":               "XFAIL: *\nRUN: false\n",
	"5-unsupported.test":         "REQUIRES: absent\nRUN: false\n",
	"6 " + awkwardName + ".test": "RUN: true\n",
}

func newClusterSuite(t *testing.T) clusterSuite {
	s := clusterSuite{t, filepath.Join(t.TempDir(), awkwardName)}
	for name, text := range clusterSuiteFiles {
		s.write("suite/"+name, strings.ReplaceAll(text, "%{dir}", filepath.Dir(s.dir)))
	}
	s.write("../gate.sh", "if mv close held; then sleep 600; fi\n")
	return s
}

func (s clusterSuite) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		s.Fatal(err)
	}
}

// start returns a function that waits for e2elit, and requires its exit status and some of its output.
func (s clusterSuite) start(args ...string) (process *os.Process, finish func(status int, wanted ...string) string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), 90*time.Second)
	var out strings.Builder
	command := exec.CommandContext(ctx, "e2elit", args...)
	command.Dir = s.dir
	command.Stdout, command.Stderr = &out, &out
	command.Env = append(command.Environ(), "GITHUB_ACTIONS=")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		s.Fatal(err)
	}
	return command.Process, func(status int, wanted ...string) string {
		s.Helper()
		defer cancel()
		err := command.Wait()
		s.Log(out.String())
		if command.ProcessState.ExitCode() != status {
			s.Fatalf("e2elit ended with %v, want status %d", err, status)
		}
		for _, text := range wanted {
			if !strings.Contains(out.String(), text) {
				s.Errorf("the output lacks %q", text)
			}
		}
		return out.String()
	}
}

func (s clusterSuite) run(args ...string) (finish func(status int, wanted ...string) string) {
	_, finish = s.start(args...)
	return finish
}

// startHeld returns once 3-gate.test blocks the first shard, after one result.
func (s clusterSuite) startHeld(sbatch string, options ...string) (*os.Process, func(int, ...string) string) {
	s.write("../close", "")
	args := append([]string{"slurm", "--shards=2", "--sbatch", sbatch}, options...)
	process, finish := s.start(append(args, "--", "--order=lexical", "-j1", "-o", "slurm.json", "suite")...)
	s.await("the gate is reached", func() bool {
		_, err := os.Stat(filepath.Join(s.dir, "../held"))
		return err == nil
	})
	return process, finish
}

func (s clusterSuite) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (s clusterSuite) call(name string, args ...string) string {
	s.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", name, err, out)
	}
	return strings.TrimSpace(string(out))
}

// heldTask returns the job and the node of the first shard.
func (s clusterSuite) heldTask() (job, node string) {
	for line := range strings.Lines(s.call("squeue", "--noheader", "--array", "--format=%K %i %N")) {
		if fields := strings.Fields(line); fields[0] == "1" {
			return fields[1], fields[2]
		}
	}
	s.Fatal("the first shard is not in the queue")
	return "", ""
}

// failHeldNode cuts the power of the first shard's node, and returns its name.
func (s clusterSuite) failHeldNode() string {
	_, node := s.heldTask()
	pid, err := strconv.Atoi(s.call("cat", filepath.Join(os.Getenv("SLURM_CLUSTER_DIR"), node+".power")))
	if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
		s.Fatalf("cannot stop %s: %v", node, err)
	}
	s.call("scontrol", "update", "nodename="+node, "state=down", "reason=test") // sooner than SlurmdTimeout would
	return node
}

func (s clusterSuite) verdicts(name string) map[string]runner.Verdict {
	s.Helper()
	run, err := report.Read(filepath.Join(s.dir, name))
	if err != nil {
		s.Fatal(err)
	}
	defer run.Close()
	verdicts := map[string]runner.Verdict{}
	for _, t := range run.Tests {
		verdicts[t.Test.Path] = t.Verdict
	}
	return verdicts
}

func (s clusterSuite) requireLocalVerdicts(name string) {
	s.Helper()
	s.run("-o", "local.json", "suite")(1)
	if got, want := s.verdicts(name), s.verdicts("local.json"); len(want) != 6 || !maps.Equal(got, want) {
		s.Errorf("Slurm gave %q, and the local run %q", got, want)
	}
}

func (s clusterSuite) requireOnly(want ...string) {
	s.Helper()
	entries, err := os.ReadDir(s.dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if err != nil || !slices.Equal(names, want) {
		s.Errorf("the working directory holds %q, want %q (%v)", names, want, err)
	}
}

func TestSlurmRunsAsLocal(t *testing.T) {
	if !inCluster(t) {
		return
	}
	t.Run("verdicts", func(t *testing.T) {
		s := newClusterSuite(t)
		t.Setenv("LIT_OPTS", "-v --output=slurm.json")
		t.Setenv("SQUEUE_PARTITION", "other")
		finish := s.run("slurm", "--shards=3", "--", "--events", "slurm.events", "-D", "x="+awkwardName,
			"--exec-root", "../"+awkwardName+"/out", "suite")
		finish(1, "-- Testing: 6 tests", "FAIL: cluster :: 2-fail.test (", "the-log", "(6 of 6)")
		s.requireOnly("out", "slurm.events", "slurm.json", "suite")
		t.Setenv("LIT_OPTS", "")
		s.requireLocalVerdicts("slurm.json")
		s.requireLocalVerdicts("slurm.events")
	})
	t.Run("variables, a path that sbatch would drop, and an empty shard", func(t *testing.T) {
		s := newClusterSuite(t)
		if err := os.Symlink("suite", filepath.Join(s.dir, ":")); err != nil {
			t.Fatal(err)
		}
		t.Setenv("LIT_FILTER", "1-pass")
		s.run("slurm", "--shards=2", "--sbatch=--export=PATH", "--", "--strict", ":")(0, "Passed: 1 (100.00%)")
	})
	t.Run("set-up error", func(t *testing.T) {
		s := newClusterSuite(t)
		s.write("suite/e2elit.toml", "colour = 'cluster'\n")
		out := s.run("slurm", "--shards=2", "--", "suite")(2, "error: shards 1-2: ", "colour", "files are kept in")
		if strings.Count(out, "submitted") != 1 {
			t.Error("a shard was submitted again")
		}
	})
	t.Run("refusal", func(t *testing.T) {
		s := newClusterSuite(t)
		finish := s.run("slurm", "--shards=2", "--sbatch=-p absent", "--", "suite")
		finish(2, "sbatch refused", "invalid partition specified: absent")
		s.run("slurm", "--shards=5000", "--", "suite")(2, "Invalid job array specification")
		s.requireOnly("suite")
	})
}

func TestSlurmSurvivesLosses(t *testing.T) {
	if !inCluster(t) {
		return
	}
	t.Run("requeue", func(t *testing.T) {
		s := newClusterSuite(t)
		_, finish := s.startHeld("")
		job, _ := s.heldTask()
		s.call("scontrol", "requeue", job)
		if out := finish(1, "Slurm has started shard 1 again", "(6 of 6)"); strings.Count(out, "submitted") != 1 {
			t.Error("the shard was also submitted again")
		}
		s.requireLocalVerdicts("slurm.json")
	})
	t.Run("node", func(t *testing.T) {
		s := newClusterSuite(t)
		_, finish := s.startHeld("--no-requeue")
		node := s.failHeldNode()
		finish(1, fmt.Sprintf("shard 1 is lost: on %s, its node failed", node), "submitted shard 1 as job", "(6 of 6)")
		s.requireLocalVerdicts("slurm.json")
	})
}

func TestSlurmStops(t *testing.T) {
	if !inCluster(t) {
		return
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newClusterSuite(t)
			process, finish := s.startHeld("--nodelist=node1") // so that the second shard has to wait
			if err := syscall.Kill(-process.Pid, signal); err != nil {
				t.Fatal(err)
			}
			finish(128+int(signal), "cancelled job", "the reports lack the 3 test(s) of shard 2")
			want := map[string]runner.Verdict{
				"1-pass.test": runner.Pass, "3-gate.test": runner.Skipped, "5-unsupported.test": runner.Skipped,
			}
			if got := s.verdicts("slurm.json"); !maps.Equal(got, want) {
				t.Errorf("the report has %q", got)
			}
			s.awaitEmptyQueue()
			s.requireOnly("slurm.json", "suite")
		})
	}
	t.Run("by someone else", func(t *testing.T) {
		s := newClusterSuite(t)
		_, finish := s.startHeld("--nodelist=node1")
		s.call("scancel", "--name=e2elit")
		finish(2, "shard 1: on node1, it was cancelled", "shard 2: it was cancelled", "PASS: cluster :: 1-pass.test")
	})
}

func TestSlurmArguments(t *testing.T) {
	t.Setenv("LIT_OPTS", "--time-te --html=a.html --timeout 5")
	t.Setenv("LIT_XFAIL", "b")
	o := slurm.Options{Shards: 2}
	if err := divideArguments([]string{"-qj2", "one", "-Da=b c", "--strict", "-o", "a.json", "two"}, &o); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"--workers=2", "--param=a=b c", "--strict", "--timeout=5", "--xfail=b", "--diagnostic-level=error",
		"--", "one", "two",
	}
	if !slices.Equal(o.Arguments, want) || len(o.Reports.Outputs) != 2 || !o.Console.TimeTests || !o.Console.Terse {
		t.Errorf("the shards get %q, and the merged result %+v and %+v", o.Arguments, o.Reports, o.Console)
	}
}

func TestSlurmUsageErrors(t *testing.T) {
	s := newClusterSuite(t)
	for args, message := range map[string]string{
		"-- suite":                                 "takes --shards N",
		"--shards=2 suite":                         "then --",
		"--shards=0 -- suite":                      "at least 1",
		"--shards=999999999 -- suite":              "at most",
		"--shards=2 --":                            "give the path",
		"--shards=2 -- --wrokers=2 suite":          "--workers",
		"--shards=2 -- --run-shard=1 suite":        "--run-shard is not allowed",
		"--shards=2 -- --filter-failed suite":      "--filter-failed is not allowed",
		"--shards=2 -- -o absent/a.json suite":     "create its directory first",
		"--shards=2 --sbatch=--array=1-9 -- suite": "cannot hold --array",
		"--shards=2 --sbatch=-HQ -- suite":         "cannot hold -Q",
		"--shards=2 --max-running=0 -- suite":      "at least 1",
		"--shards=2 --sbatch=' -- suite":           "never closed",
	} {
		s.run(append([]string{"slurm"}, strings.Fields(args)...)...)(2, message)
	}
}
