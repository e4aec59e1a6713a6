package slurm

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// An event is the part of a journal's line that the console shows.
// The final verdicts and reports come from [report.Read].
type event struct {
	Run *struct {
		Workers int
		Shard   report.Shard
	}
	Test *struct {
		Code   runner.Verdict
		Output string
		Facts  struct {
			runner.Test
			Start       time.Time
			Attempts    int
			MaxAttempts int `json:"max_attempts"`
			Quarantined bool
			Failure     *runner.Failure
			Rerun       string
			Case        string
			CountsAs    runner.Verdict `json:"counts_as"`
		} `json:"e2elit"`
	}
}

// result returns the result in the event, or nil if there is none or its test is not in this shard.
func (e *event) result() *report.Test {
	if e.Test == nil || e.Test.Code == runner.Excluded && e.Test.Facts.Start.IsZero() {
		return nil
	}
	f := e.Test.Facts
	t := &report.Test{Rerun: f.Rerun, Result: runner.Result{
		Test: f.Test, Verdict: e.Test.Code, Log: e.Test.Output, CaseName: f.Case,
		Attempts: f.Attempts, MaxAttempts: f.MaxAttempts, Quarantined: f.Quarantined, Failure: f.Failure,
	}}
	if f.CountsAs != "" {
		t.Verdict = f.CountsAs
		t.Extras = &runner.Extras{Code: &runner.Code{Name: string(e.Test.Code)}}
	}
	return t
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
		var e event
		if json.Unmarshal(line, &e) != nil {
			return // the merge reports a damaged journal
		}
		if e.Run != nil {
			p.begin(e.Run.Shard, e.Run.Workers)
		}
		if t := e.result(); t != nil && t.Verdict != runner.Skipped && !t.IsCase() {
			a.finishedTests++
			p.result(t)
		}
	})
	return grew
}
