package runner

import (
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/proc"
)

// ShortenProbePause removes the pause between the tries of a probe.
func ShortenProbePause() { probePause = 0 }

// MakeUnkillable leaves the processes of every test alive until the test ends, and sets the wait for them.
func MakeUnkillable(t *testing.T, wait time.Duration) {
	t.Helper()
	realClose, realWait := closeTree, stuckTimeout
	t.Cleanup(func() { closeTree, stuckTimeout = realClose, realWait })
	stuckTimeout = wait
	closeTree = func(tree *proc.Tree) (leaked, unkillable []string) {
		if len(tree.Alive()) == 0 {
			return tree.Close()
		}
		t.Cleanup(func() { tree.Close() })
		return nil, []string{"pid 1 (stuck)"}
	}
}
