package console

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

func result(path string, verdict runner.Verdict) *report.Test {
	return &report.Test{Result: runner.Result{Test: runner.Test{Suite: "s", Path: path}, Verdict: verdict, Log: "log"}}
}

// printRun returns the output of a whole run, with stdout and stderr in one text.
func printRun(o Options, r *report.Run, events ...runner.Event) string {
	var text strings.Builder
	c := New(&text, &text, o, nil)
	c.Begin(r.Selected, len(r.Tests), r.Workers)
	for _, event := range events {
		c.Event(event)
	}
	for _, t := range r.Tests[:r.Selected] {
		c.Result(t)
	}
	c.Summary(r)
	c.Close()
	return text.String()
}

func runOf(tests ...*report.Test) *report.Run {
	return &report.Run{Tests: tests, Selected: len(tests), Workers: 1}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestWhatWeAddToLitsText(t *testing.T) {
	failed, quarantined := result("a", runner.Fail), result("b", runner.Timeout)
	failed.Rerun = "e2elit a"
	failed.Repeats, failed.FailedRepeats = 8, 2
	quarantined.Quarantined = true
	quarantined.Leaks = []string{"pid 12 (sleep 60)"}
	lost := runner.DeviceChanged{Device: "gpu", State: runner.DeviceLost, Cause: "the probe hung", Suspect: "s :: b"}
	r := runOf(failed, quarantined, result("c", runner.Skipped))
	r.AddDeviceChange(lost)
	parts := []report.Part{{Name: "hits", Count: 2}, {Name: "misses"}}
	r.Counters = []report.Counter{{Title: "Compile Cache", Parts: parts}}
	slow := runner.Slow{Test: quarantined.Test, Elapsed: time.Minute}
	wantText(t, printRun(Options{Results: All, Logs: Failed}, r, slow, lost),
		`-- Testing: 3 tests, 1 workers --
e2elit: note: s :: b is still running after 1m0s
e2elit: error: device gpu is lost: the probe hung
FAIL: s :: a (1 of 3)
******************** TEST 's :: a' FAILED ********************
log
To rerun: e2elit a
********************
TIMEOUT: s :: b (2 of 3, quarantined)
******************** TEST 's :: b' FAILED ********************
log
********************
SKIPPED: s :: c (3 of 3)
********************
Failed Tests (1):
  s :: a

********************
Quarantined Failures (1):
  s :: b (TIMEOUT)

********************
Failure Rates (1):
  s :: a: 2 of 8 (25.00%)


Testing Time: 0.00s

Total Discovered Tests: 3
  Skipped    : 1 (33.33%)
  Failed     : 1 (33.33%)
  Quarantined: 1 (33.33%)

Compile Cache: 2 hits, 0 misses

Lost Devices (1):
  gpu: the probe hung
    first suspect: s :: b
e2elit: warning: s :: b left a process running: pid 12 (sleep 60)
`)
}

func TestAStopSkipsTestsWithOneMessage(t *testing.T) {
	r := runOf(result("a", runner.Skipped))
	r.Stop = report.Stop{Kind: report.Signal, Signal: 2}
	wantText(t, printRun(Options{Results: All, Terse: true}, r),
		"-- Testing: 1 tests, 1 workers --\n  interrupted by user, skipping remaining tests\n"+
			"\nTotal Discovered Tests: 1\n")
}

func TestGitHub(t *testing.T) {
	summary := filepath.Join(t.TempDir(), "summary")
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	failed := result("a\n::warning::name", runner.Fail)
	failed.Log = "::endgroup::\nx ##[error]log"
	failed.Leaks = []string{"##[error]leak"}
	output := printRun(Options{Results: Failed, Logs: Failed, ProgressBar: true, GitHub: true}, runOf(failed))
	var commands []string
	for line := range strings.Lines(output) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			commands = append(commands, line[:7])
		}
	}
	wantText(t, fmt.Sprint(commands), "[::group ::endgr ::error]")
	if text, err := os.ReadFile(summary); err != nil || !strings.Contains(string(text), "| Failed | 1 |") {
		t.Errorf("the step summary is %q, %v", text, err)
	}
}

func TestClosedStdoutIsNoticedOnce(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	var calls atomic.Int32
	var stderr strings.Builder
	c := New(writer, &stderr, Options{Results: All}, func() { calls.Add(1) })
	for range 2 {
		c.Result(result("a", runner.Pass))
		c.Message("still heard")
	}
	c.Close()
	wantText(t, fmt.Sprintf("%d %s", calls.Load(), &stderr), "1 still heard\nstill heard\n")
}

func TestUnreadStdoutBlocksUntilStopping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		c := New(writer, io.Discard, Options{Results: All, Logs: All}, nil)
		large := result("a", runner.Fail)
		large.Log = strings.Repeat("x", queueLimit/4)
		start := time.Now()
		time.AfterFunc(time.Hour, c.Stopping)
		for range 40 {
			c.Result(large)
		}
		c.Summary(runOf(large))
		c.Close()
		if waited := time.Since(start); waited != time.Hour+stopTimeout || c.out.backlog > 2*queueLimit {
			t.Errorf("waited %v on a simulated clock, with %d bytes queued", waited, c.out.backlog)
		}
		_ = reader.Close()
	})
}

// visible returns what a terminal is left showing, for the controls that the bar uses.
func visible(output string) string {
	pieces := strings.Split(strings.NewReplacer("\x1b[?7l", "", "\x1b[?7h", "").Replace(output), eraseBar)
	shown := pieces[0]
	for _, piece := range pieces[1:] {
		lines := strings.SplitAfter(shown, "\n")
		shown = strings.Join(lines[:len(lines)-3], "") + piece
	}
	return shown
}

func TestLiveBar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		output := make(chan []byte)
		go func() {
			text, _ := io.ReadAll(reader)
			output <- text
		}()
		c := New(writer, writer, Options{Results: Failed, ProgressBar: true}, nil)
		c.screen.width = func() int { return 40 }
		c.Begin(4, 4, 2)
		for _, path := range []string{"a", "b", "c"} {
			c.Event(runner.Started{Test: result(path, "").Test})
		}
		time.Sleep(1950 * time.Millisecond)
		c.Result(result("a", runner.Fail))
		time.Sleep(redrawEvery)
		c.Message("note")
		time.Sleep(redrawEvery)
		c.Close()
		time.Sleep(redrawEvery)
		_ = writer.Close()
		text := string(<-output)
		wantText(t, visible(text), "FAIL: s :: a (1 of 4)\nnote\n")
		wantText(t, visible(strings.TrimSuffix(text, eraseBar)), "FAIL: s :: a (1 of 4)\nnote\n"+
			"   -- Testing: 4 tests, 2 workers --   \n 25% [====--------------] ETA: 00:00:06\ns :: b and 1 more")
	})
}

func TestColour(t *testing.T) {
	if got := (screen{coloured: true}).verdict(runner.Pass, "PASS"); got != "\x1b[32mPASS\x1b[0m" {
		t.Errorf("on a terminal: %q", got)
	}
	if got := screenOf(io.Discard).verdict(runner.Pass, "PASS"); got != "PASS" {
		t.Errorf("elsewhere: %q", got)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, size := range []int{24_000, 240_000} {
		r := &report.Run{Selected: size}
		for i := range size {
			r.Tests = append(r.Tests, result(fmt.Sprintf("dir%d/test%d.cpp", i%100, i), runner.Unsupported))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				printRun(Options{Results: All}, r)
			}
		})
	}
}
