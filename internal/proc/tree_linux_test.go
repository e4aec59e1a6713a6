package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// With ownerVariable set, the test binary acts as e2elit and runs that script.
const ownerVariable = "PROC_TEST_OWNER"

func TestMain(m *testing.M) {
	defer Shutdown()
	if script := os.Getenv(ownerVariable); script != "" {
		cmd := sh(script)
		cmd.Stdout = os.Stdout
		_, _ = NewTree().Run(context.Background(), cmd)
		return
	}
	m.Run()
}

func sh(script string) Command {
	return Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func alive(pid string) bool {
	p, ok := readProcess(pid)
	return ok && !p.zombie
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("gave up waiting until %s", what)
			return
		}
	}
}

func awaitSleep(t *testing.T, pid string) {
	t.Helper()
	eventually(t, pid+" is sleep", func() bool {
		p, _ := readProcess(pid)
		return p.name == "sleep"
	})
}

// escape starts a process that has no session, variable or descriptor in common with its test, and prints its pid.
const escape = `(setsid env -i sleep 60 <&- >&- 2>&- & echo $!)`

func TestCommandGetsWhatItWasGiven(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	long := strings.Repeat("x", 100_000)
	many := sh(`echo $# ${#9}`)
	many.Args = append(many.Args, slices.Repeat([]string{long}, 10)...)
	restricted := sh("umask; ulimit -n; ulimit -Hn; ulimit -v; ls /proc/$$/fd")
	restricted.Umask = new(0o027)
	restricted.Limits = []Limit{{OpenFiles, 50}, {AddressSpace, 50 << 20}, {FileSize, Unlimited}}
	withEnv := Command{Path: "/usr/bin/env", Args: []string{"env"}, Env: []string{"A=1", "B="}}
	for _, c := range []struct {
		cmd   Command
		stdin string
		want  Output
	}{
		{sh("cat; echo e >&2; exit 3"), long, Output{long, "e\n", 3}},
		{sh("cat; kill -SEGV $$"), "", Output{Status: -11}},
		{sh("kill 0"), long, Output{Status: -15}},
		{withEnv, "", Output{Stdout: "A=1\nB=\n"}},
		{Command{Path: "/usr/bin/env", Args: []string{"env"}, Umask: new(0)}, "", Output{}},
		{Command{Path: "/bin/pwd", Args: []string{"pwd"}, Dir: dir}, "", Output{Stdout: dir + "\n"}},
		{many, "", Output{Stdout: "9 100000\n"}},
		{restricted, "", Output{Stdout: "0027\n50\n50\n51200\n0\n1\n2\n"}},
		{sh("test `ulimit -n` != 50 && ls /proc/$$/fd"), "", Output{Stdout: "0\n1\n2\n"}},
	} {
		if got, err := Capture(t.Context(), c.cmd, c.stdin); got != c.want || err != nil {
			t.Errorf("%.60q: got %.100q %q %d, %v", c.cmd.Args, got.Stdout, got.Stderr, got.Status, err)
		}
	}
}

func TestStartErrors(t *testing.T) {
	tree := NewTree()
	for _, c := range []struct {
		cmd  Command
		want error
	}{
		{Command{Path: "/absent"}, syscall.ENOENT},
		{Command{Path: "/absent", Umask: new(0)}, syscall.ENOENT},
		{Command{Path: "/bin/sh", Dir: "/absent"}, syscall.ENOENT},
		{Command{Path: os.DevNull}, syscall.EACCES},
		{sh(strings.Repeat("x", 1<<22)), syscall.E2BIG},
		{sh("kill -9 $PPID; exec sleep 60"), errKeeperKilled},
	} {
		if _, err := tree.Run(t.Context(), c.cmd); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.cmd.Path, err, c.want)
		}
	}
	if _, err := tree.Run(t.Context(), sh("a\x00b")); err == nil {
		t.Error("an argument with a NUL was accepted")
	}
	tree.Close()
	if _, err := tree.Run(t.Context(), sh("")); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestEachLeakBelongsToItsOwnTree(t *testing.T) {
	var tests sync.WaitGroup
	for i := range 64 {
		tests.Go(func() {
			tree := NewTree()
			script := []string{escape, "true"}[i%2]
			output, err := Record(t.Context(), tree.Run, sh(script), 100)
			pid := strings.TrimSpace(output.Stdout)
			var want []string
			if pid != "" {
				awaitSleep(t, pid)
				want = []string{"pid " + pid + " (sleep 60)"}
			}
			_, laterErr := tree.Run(t.Context(), sh("true"))
			leaked, unkillable := tree.Close()
			if err != nil || laterErr != nil {
				t.Errorf("%s: errors %v, %v", script, err, laterErr)
			}
			if !slices.Equal(leaked, want) || unkillable != nil || alive(pid) {
				t.Errorf("%s: leaked %q, want %q; unkillable %q", script, leaked, want, unkillable)
			}
		})
	}
	tests.Wait()
}

// readLines returns the end to write to, and a function that waits for the next line.
func readLines(t *testing.T) (*os.File, func() string) {
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() {
		_ = reader.Close()
		_ = writer.Close()
	})
	lines := bufio.NewScanner(reader)
	return writer, func() string {
		lines.Scan()
		return lines.Text()
	}
}

func TestCancelKillsEverythingAndNamesOnlyWhatDetached(t *testing.T) {
	cmd := sh("trap '' TERM INT; sleep 0.02; " + escape + "; sleep 61 & echo $!; wait")
	var next func() string
	cmd.Stdout, next = readLines(t)
	ctx, cancel := context.WithCancel(t.Context())
	tree := NewTree()
	ended := make(chan error)
	go func() {
		_, err := tree.Run(ctx, cmd)
		ended <- err
	}()
	detached := next()
	child := next()
	awaitSleep(t, detached)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	leaked, _ := tree.Close()
	if !slices.Equal(leaked, []string{"pid " + detached + " (sleep 60)"}) || alive(detached) || alive(child) {
		t.Errorf("leaked %q; alive: %v, %v", leaked, alive(detached), alive(child))
	}
}

func TestCloseKillsAProcessThatKeepsForking(t *testing.T) {
	cmd := sh(`(i=0; while [ $i -lt 300 ]; do setsid sleep 60 & i=$((i+1)); done) &`)
	drain, err := Collect(&strings.Builder{})
	must(t, err)
	defer drain.Close()
	cmd.Stdout = drain.File
	tree := NewTree()
	_, err = tree.Run(t.Context(), cmd)
	must(t, err)
	leaked, _ := tree.Close()
	if len(leaked) == 0 || len(leaked) > maxNamedLeaks {
		t.Errorf("%d leaks", len(leaked))
	}
	eventually(t, "nothing holds the pipe", func() bool { return drain.Detach(&strings.Builder{}) })
}

func TestTreeIsEmptyOnceItsProcessesHaveEnded(t *testing.T) {
	tree := NewTree()
	_, err := tree.Run(t.Context(), sh("sleep 0.05 &"))
	must(t, err)
	eventually(t, "the tree is empty", func() bool { return tree.awaitEmpty(time.Millisecond) })
	if leaked, _ := tree.Close(); leaked != nil {
		t.Errorf("leaked %q", leaked)
	}
}

func TestCaptureReturnsOutputSoFar(t *testing.T) {
	ready := filepath.Join(t.TempDir(), "ready")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		eventually(t, "the program has printed", func() bool { return syscall.Access(ready, 0) == nil })
		cancel()
	}()
	got, err := Capture(ctx, sh("head -c 20000000 /dev/zero; echo end; touch '"+ready+"'; sleep 60"), "")
	clipped := len(got.Stdout) <= captureLimit+100
	if !errors.Is(err, context.Canceled) || !strings.HasSuffix(got.Stdout, "end\n") || !clipped {
		t.Errorf("%d bytes, %v", len(got.Stdout), err)
	}
}

// owner starts a second process that runs script in a tree. It inherits ignored signals and a stray descriptor.
func owner(t *testing.T, script string) (cmd *exec.Cmd, next func() string) {
	const wrapper = `trap '' HUP INT QUIT PIPE TERM TSTP TTOU USR1; exec "$0" 7< /dev/null`
	cmd = exec.Command("/bin/sh", "-c", wrapper, os.Args[0])
	cmd.Env = append(os.Environ(), ownerVariable+"="+script, "GORACE=atexit_sleep_ms=0")
	cmd.Stdout, next = readLines(t)
	must(t, cmd.Start())
	return cmd, next
}

func TestChildrenInheritNoSignalStateOrDescriptors(t *testing.T) {
	cmd, next := owner(t, `ls -m /proc/$$/fd; exec grep -E 'SigBlk|SigIgn' /proc/self/status`)
	got := []string{next(), next(), next()}
	must(t, cmd.Wait())
	// Signals 32 and 33 are glibc's own, which Go does not reset; make leaves them ignored.
	ignored, err := strconv.ParseUint(strings.TrimPrefix(got[2], "SigIgn:\t"), 16, 64)
	want := []string{"0, 1, 2", "SigBlk:\t0000000000000000"}
	if !slices.Equal(got[:2], want) || err != nil || ignored&^(3<<31) != 0 {
		t.Errorf("got %q", got)
	}
}

func TestNothingSurvivesAKilledOwner(t *testing.T) {
	cmd, next := owner(t, escape+"; echo $$; echo $PPID; exec sleep 60")
	pids := []string{next(), next(), next()}
	awaitSleep(t, pids[0])
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	eventually(t, "all are gone", func() bool { return !slices.ContainsFunc(pids, alive) })
}

func TestKeepersAreReusedReplacedAndShutDown(t *testing.T) {
	keeper := func() string {
		output, err := Capture(t.Context(), sh("printf $PPID"), "")
		must(t, err)
		return output.Stdout
	}
	first := keeper()
	if again := keeper(); again != first {
		t.Errorf("keeper %s, then %s", first, again)
	}
	pid, _ := strconv.Atoi(first)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the keeper is dead", func() bool { return !alive(first) })
	second := keeper()
	Shutdown()
	if alive(second) {
		t.Error("a keeper survived Shutdown")
	}
}

func TestProgramThatWasJustWrittenStarts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "program")
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o777)
	must(t, err)
	fmt.Fprintln(file, "#!/bin/sh\nexit 7")
	time.AfterFunc(20*time.Millisecond, func() { _ = file.Close() })
	if got, err := Capture(t.Context(), Command{Path: path, Args: []string{path}}, ""); got.Status != 7 || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

// With its keeper stopped a tree never becomes empty, as with a process that is stuck in a driver.
func TestRunAndCloseGiveUpOnATreeThatStaysOccupied(t *testing.T) {
	cmd := sh("kill -STOP $PPID; echo $PPID; exec sleep 60")
	var next func() string
	cmd.Stdout, next = readLines(t)
	ctx, cancel := context.WithCancel(t.Context())
	keeper := make(chan int, 1)
	go func() {
		pid, _ := strconv.Atoi(next())
		keeper <- pid
		cancel()
	}()
	tree := NewTree()
	_, err := tree.Run(ctx, cmd)
	tree.Close()
	if !errors.Is(err, context.Canceled) || tree.awaitEmpty(time.Millisecond) {
		t.Errorf("got %v; the tree should still be occupied", err)
	}
	if pid := <-keeper; pid > 0 {
		must(t, syscall.Kill(pid, syscall.SIGCONT))
	}
	eventually(t, "the tree is empty", func() bool { return tree.awaitEmpty(time.Millisecond) })
}
