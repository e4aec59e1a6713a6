package watch

import (
	"crypto/sha256"
	"os"
	"slices"

	"github.com/e2elit/e2elit/internal/affected"
)

// An outputGuesser keeps a test that writes into a watched folder from restarting the run for ever. Nothing tells
// who has changed a file, so one that keeps changing during runs, and never between them, is taken for an output.
type outputGuesser struct {
	// seenInRun has the files whose last change came during a run, with a digest of those that are sources.
	seenInRun map[string][sha256.Size]byte
}

func newOutputGuesser() *outputGuesser {
	return &outputGuesser{seenInRun: map[string][sha256.Size]byte{}}
}

func (g *outputGuesser) sawWhileIdle(paths []string) {
	for _, path := range paths {
		delete(g.seenInRun, path)
	}
}

// withoutOutputs takes files that have changed during a run.
func (g *outputGuesser) withoutOutputs(paths []string, index *affected.Index) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		if !index.MayBeWrittenByTests(path) {
			return false
		}
		var digest [sha256.Size]byte
		if affected.IsSource(path) { // which a user may well save during two runs, but with new contents
			text, _ := os.ReadFile(path) // one that is gone is as good as empty
			digest = sha256.Sum256(text)
		}
		before, wasSeen := g.seenInRun[path]
		g.seenInRun[path] = digest
		return wasSeen && before == digest
	})
}
