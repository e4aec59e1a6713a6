package slurm

import (
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// isShown leaves out unfinished tests, GoogleTest's cases, and the tests of other shards.
func isShown(t *report.Test) bool {
	return t.Verdict != runner.Skipped && !t.IsCase() && (t.Verdict != runner.Excluded || !t.Start.IsZero())
}

// An attempt is one start of a shard, and what has been read from its files so far.
type attempt struct {
	id                attemptID
	stem              string
	journal, messages tail
	finishedTests     int
	lastMessage       string      // the cause, if e2elit itself could not start
	exit              *exitRecord // nil until it has ended
	endedAt           time.Time   // when the exit record was first seen
	requeued          bool
}

func newAttempt(id attemptID, stem string) *attempt {
	return &attempt{
		id: id, stem: stem,
		journal: tail{path: stem + journalSuffix}, messages: tail{path: stem + messagesSuffix},
	}
}

// follow shows the attempt's new messages and results, and reports whether its journal grew.
func (a *attempt) follow(p *progress) (grew bool) {
	if a.exit != nil {
		return false
	}
	a.exit = readExitRecord(a.stem) // first, because once it exists the other files are complete
	if a.exit != nil {
		a.endedAt = time.Now()
	}
	a.messages.read(func(line []byte) {
		if text := strings.TrimRight(string(line), " \r\n"); text != "" {
			a.lastMessage = text
			p.message(a.id.shard, text)
		}
	})
	a.journal.read(func(line []byte) {
		grew = true
		news := report.ReadProgress(line)
		if news.Shard != nil {
			p.begin(*news.Shard, news.Workers)
		}
		if t := news.Result; t != nil && isShown(t) {
			a.finishedTests++
			p.result(t)
		}
	})
	return grew
}
