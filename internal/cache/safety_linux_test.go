package cache

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
)

func TestDamageIsAMiss(t *testing.T) {
	const line = "-x c m.c -o x"
	p := newProject(t, "m.c", v1+returnsV)
	p.expectMissThenHit(line)
	intact := p.read(p.entryPath())
	for _, damaged := range []string{
		"", intact[:10], intact[:len(intact)/2], intact + "x", strings.Replace(intact, "cache 2", "cache 1", 1),
		intact[:len(intact)-99] + string(intact[len(intact)-99]^1) + intact[len(intact)-98:],
	} {
		p.write(p.entryPath(), damaged)
		p.expectMissThenHit(line)
		p.expectExit(1)
	}
	p.shell("for f in " + p.options.Dir + "/*/*.record; do echo damaged > $f; done")
	p.expect("hit", line)
	if stats, err := ReadStats(p.options.Dir); err != nil || stats.Hits != 1 || stats.Entries != 1 {
		t.Errorf("%+v, %v", stats, err)
	}
}

// childVariable tells a test that it is the copy started by rerun, and names the parent's project.
const childVariable = "E2ELIT_TEST_PROJECT"

// rerun runs the current test again in a process of its own.
func (p *project) rerun() ([]byte, error) {
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+p.t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"="+p.dir, "TMPDIR="+p.t.TempDir())
	return child.CombinedOutput()
}

// A limit on file size makes a whole process's writes fail part-way, as on a full disk.
func TestFullDisk(t *testing.T) {
	const line = "-x c m.c -o x"
	p := newProject(t, "m.c", v1+returnsV)
	if os.Getenv(childVariable) == "" {
		if out, err := p.rerun(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	var unlimited syscall.Rlimit
	p.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &unlimited))
	signal.Ignore(syscall.SIGXFSZ)
	setLimit := func(bytes uint64) {
		p.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: unlimited.Max}))
	}
	whileFull := func(note string) {
		defer setLimit(unlimited.Cur)
		c := p.open()
		got := p.runThrough(func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
			defer setLimit(unlimited.Cur)
			setLimit(512)
			return c.Intercept(ctx, cmd, func(ctx context.Context, cmd proc.Command) (int, error) {
				setLimit(unlimited.Cur)
				defer setLimit(512)
				return next(ctx, cmd)
			})
		}, p.command(line, c.options.TempDir))
		if got.status != 0 || !strings.HasPrefix(got.note, note) {
			t.Fatalf("got %+v", got)
		}
		p.expectExit(1)
		if left := p.shell("find . " + p.options.Dir + " -name '*.tmp'"); left != "" {
			t.Errorf("left behind: %s", left)
		}
	}
	whileFull("not cached: cannot write to the cache")
	p.expectMissThenHit(line)
	p.shell("rm x")
	whileFull("not cached: cannot write to the cache") // the hit cannot be restored, so the compiler runs
	p.expect("hit", line)
}

func TestUnusableFolder(t *testing.T) {
	p := newProject(t, "m.c", v1+returnsV, "file", "")
	p.options.Dir = p.path("file/cache")
	p.expect("not cached: cannot write to the cache", "-x c m.c -o x")
	p.expectExit(1)
}

func TestKilledRunLeavesNoLock(t *testing.T) {
	const line = "-x c m.c -o x"
	if dir := os.Getenv(childVariable); dir != "" {
		p := newProject(t)
		p.dir = dir
		p.options.Dir = dir + "/cache"
		p.afterCompile(func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
		p.compile(line)
	}
	p := newProject(t, "m.c", v1+returnsV)
	p.must(os.Rename(p.options.Dir, p.path("cache")))
	p.options.Dir = p.path("cache")
	if _, err := p.rerun(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("the first run ended with %v", err)
	}
	p.expectMissThenHit(line)
	p.expectExit(1)
}

// Several runs build one output with different macros. None may store another's result.
func TestConcurrentRunsSharingAnOutput(t *testing.T) {
	p := newProject(t, "m.c", returnsV)
	line := func(i int) string { return fmt.Sprintf("-x c m.c -o x -DV=%d", i%3) }
	var runs sync.WaitGroup
	for i := range 6 {
		c := p.open()
		runs.Go(func() {
			status, note, err := c.Intercept(t.Context(), p.command(line(i), c.options.TempDir), execute)
			if status != 0 || err != nil {
				t.Errorf("status %d, %q, %v", status, note, err)
			}
			if err := c.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if stats, err := ReadStats(p.options.Dir); err != nil || stats.Misses != 3 || stats.Hits != 3 {
		t.Errorf("%+v, %v", stats, err)
	}
	for i := range 3 {
		p.expect("hit", line(i))
		p.expectExit(i)
	}
}

func TestRestoredProgramsRunAtOnce(t *testing.T) {
	p := newProject(t, "m.c", v1+returnsV)
	c := p.open()
	var workers sync.WaitGroup
	for i := range 6 {
		workers.Go(func() {
			program := p.path(fmt.Sprint("x", i))
			for range 25 {
				_, _, err := c.Intercept(t.Context(), p.command("-x c m.c -o "+program, c.options.TempDir), execute)
				status, runErr := execute(t.Context(), proc.Command{Path: program})
				if err != nil || runErr != nil || status != 1 {
					t.Errorf("status %d, %v, %v", status, err, runErr)
				}
			}
		})
	}
	workers.Wait()
	if counts := c.Counts(); counts.Misses != 6 || counts.Hits != 6*24 {
		t.Errorf("counts %+v", counts)
	}
}

func TestEvictionKeepsTheRecentlyUsed(t *testing.T) {
	p := newProject(t, "m.c", f1)
	p.expect("miss", "-x c -c m.c -DA")
	p.options.MaxBytes = int64(len(p.read(p.entryPath()))) * 5 / 2
	p.expect("miss", "-x c -c m.c -DB")
	time.Sleep(20 * time.Millisecond) // a later tick of the file system's clock
	p.expect("hit", "-x c -c m.c -DA")
	p.expect("miss", "-x c -c m.c -DC")
	if stats, err := ReadStats(p.options.Dir); err != nil || stats.Entries != 2 || stats.Bytes > p.options.MaxBytes {
		t.Errorf("%+v, %v", stats, err)
	}
	p.expect("hit", "-x c -c m.c -DA")
	p.expect("hit", "-x c -c m.c -DC")
	p.expect("miss", "-x c -c m.c -DB")
	p.options.MaxBytes = 1
	p.expect("hit", "-x c -c m.c -DB")
	if stats, err := ReadStats(p.options.Dir); err != nil || stats.Entries != 0 {
		t.Errorf("under a lower limit: %+v, %v", stats, err)
	}
}

func TestRandomEditsGiveTheSameResults(t *testing.T) {
	t.Parallel()
	p := newProject(t, "c/v.h", v1, "c/w.h", "#define W 0\n", "v.txt", "1",
		"a/keep", "", "b/keep", "", "flags", "-DF=0", "m.c", `
#include "v.h"
#if __has_include(<p.h>)
#warning probed
#endif
#include <w.h>
const char e[] = {
#embed "v.txt"
};
int main(void) { return V + 3 * W + 9 * F + e[0]; }`)
	const line = "-Wno-c23-extensions -x c m.c -Ia -Ib -Ic @flags -c -o m.o"
	edits := []struct{ file, format string }{
		{"v.h", "#define V %d\n"},
		{"a/v.h", "#define V %d\n"},
		{"b/v.h", "#include \"w.h\"\n#define V %d\n"},
		{"c/v.h", "#define V %d\n"},
		{"a/w.h", "#define W %d\n"},
		{"b/w.h", "#define W %d\n"},
		{"a/p.h", "%d"},
		{"v.txt", "%d"},
		{"flags", "-DF=%d"},
	}
	random := rand.New(rand.NewPCG(5, 1))
	c := p.open()
	for step := range 80 {
		edit := edits[random.IntN(len(edits))]
		switch random.IntN(5) {
		case 0, 1:
			p.write(edit.file, fmt.Sprintf(edit.format, random.IntN(2)))
			p.must(os.Chtimes(p.path(edit.file), time.Time{}, time.Unix(1e9, 0)))
		case 2:
			if strings.HasSuffix(edit.file, ".h") {
				_ = os.Remove(p.path(edit.file)) // it may be gone already
			}
		}
		p.expectSameAsUncached(c, line, step)
	}
	if counts := c.Counts(); counts.Hits < 15 || counts.Misses < 15 {
		t.Errorf("too few of a kind to prove anything: %+v", counts)
	}
}

// expectSameAsUncached runs a command that writes m.o without the cache and then through it, and compares the results.
func (p *project) expectSameAsUncached(c *Cache, line string, step int) {
	p.t.Helper()
	result := func(intercept proc.Interceptor) (compileResult, string) {
		_ = os.Remove(p.path("m.o"))
		got := p.runThrough(intercept, p.command(line, c.options.TempDir))
		object, _ := os.ReadFile(p.path("m.o")) // none after a failure
		got.note = ""
		got.why = ""
		return got, string(object)
	}
	want, wantObject := result(func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		status, err := next(ctx, cmd)
		return status, "", err
	})
	if got, object := result(c.Intercept); got != want || object != wantObject {
		p.t.Fatalf("step %d: got %+v, want %+v; objects equal: %t", step, got, want, object == wantObject)
	}
}
