package slurm

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/e2elit/e2elit/internal/report"
)

// githubGrace is how long GitHub Actions waits after the SIGINT of a cancel.
const githubGrace = 7500 * time.Millisecond

// signalAfter sends SIGINT after a delay on the fake clock.
func (c *fakeCluster) signalAfter(delay time.Duration) {
	c.after(delay, func(c *fakeCluster) { c.stop(report.SignalError(2)) })
}

func TestSignalWhileSlurmHangs(t *testing.T) {
	const delay = 10 * time.Second
	for _, hung := range []string{"sbatch", "squeue", "scancel", "sbatch squeue scancel"} {
		synctest.Test(t, func(t *testing.T) {
			events := filepath.Join(t.TempDir(), "events")
			deadline := time.Now().Add(delay + githubGrace)
			written := false
			c, status, output := simulate(t, onSubmit(ends("NODE_FAIL", killed, pass), func(c *fakeCluster) {
				c.attempt(0, killed, pass)
				for name := range strings.FieldsSeq(hung) {
					c.hung[name] = true
				}
				c.signalAfter(delay - time.Second) // the first query came after a second
				c.after(time.Until(deadline), func(*fakeCluster) {
					_, err := os.Stat(events)
					written = err == nil
				})
			}), func(o *Options) { o.EventsFile = events })
			time.Sleep(githubGrace)
			c.mu.Lock()
			defer c.mu.Unlock()
			if status != 130 || !written || !strings.Contains(output, "Passed : 1") {
				t.Errorf("%s: status %d; the report was written in time: %t\n%s", hung, status, written, output)
			}
			cancelled := slices.Contains(c.calls, "scancel --clusters=west 2")
			if strings.Contains(hung, "sbatch") == cancelled ||
				!cancelled && !strings.Contains(output, "look for the job with squeue") {
				t.Errorf("%s: the calls were %q:\n%s", hung, c.calls, output)
			}
		})
	}
}

func TestSignalWhileTheReaderStalls(t *testing.T) {
	for state, cancels := range map[string]bool{"RUNNING": true, "COMPLETED": false} {
		synctest.Test(t, func(t *testing.T) {
			reader, stalled := io.Pipe()
			defer func() { _ = reader.Close() }() // it never fails
			c, _, _ := simulate(t, onSubmit(func(c *fakeCluster) {
				ends(state, 0, pass, pass)(c)
				c.signalAfter(10 * time.Second)
			}), func(o *Options) {
				o.Stdout = stalled
				o.Stderr = stalled
			})
			if slices.Contains(c.calls, "scancel --clusters=west 1") != cancels {
				t.Errorf("%s: the calls were %q", state, c.calls)
			}
		})
	}
}
