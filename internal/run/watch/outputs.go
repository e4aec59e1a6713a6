package watch

import (
	"crypto/sha256"
	"os"
	"slices"

	"github.com/e2elit/e2elit/internal/affected"
	"github.com/e2elit/e2elit/internal/base/diag"
)

// maxRestarts is how often in a row one file may restart a run with new contents.
const maxRestarts = 8

// An outputGuesser keeps a test that writes into a watched folder from restarting the run for ever. Nothing tells
// who has changed a file, so one that keeps changing during runs, and never between them, is taken for an output.
type outputGuesser struct {
	log      *diag.Log
	suspects map[string]suspect // the files whose last change came during a run
}

type suspect struct {
	digest  [sha256.Size]byte
	changes int
}

func (g *outputGuesser) sawWhileIdle(paths []string) {
	for _, path := range paths {
		delete(g.suspects, path)
	}
}

// withoutOutputs takes files that have changed during a run.
func (g *outputGuesser) withoutOutputs(paths []string, index *affected.Index) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		before := g.suspects[path]
		if !index.MayBeWrittenByTests(path) || before.changes > maxRestarts {
			return before.changes > maxRestarts
		}
		text, _ := os.ReadFile(path) // one that is gone is as good as empty
		now := suspect{sha256.Sum256(text), before.changes + 1}
		if now.digest == before.digest {
			return true
		}
		if g.suspects[path] = now; now.changes > maxRestarts {
			g.log.Notef("%s changes during every run, so it is taken for a test's output "+
				"until it is saved between runs", shortened([]string{path})[0])
		}
		return now.changes > maxRestarts
	})
}
