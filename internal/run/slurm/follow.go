package slurm

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// A tail reads a file that another machine is appending to.
type tail struct {
	path   string
	offset int64
}

// read hands on each whole line that is new. What cannot be read now is left for the next call.
func (t *tail) read(each func(line []byte)) {
	file, err := os.Open(t.path) // NFS promises fresh data only on opening
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }() // it was only read
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return
	}
	for in := bufio.NewReader(file); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		each(line)
	}
}

// An event holds as much of a journal's line as the console shows. Verdicts and reports come from [report.Read].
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
		} `json:"e2elit"`
	}
}

// result returns the test that an event finishes, if it is of this shard.
func (e *event) result() *report.Test {
	if e.Test == nil || e.Test.Code == runner.Excluded && e.Test.Facts.Start.IsZero() {
		return nil
	}
	f := e.Test.Facts
	return &report.Test{Rerun: f.Rerun, Result: runner.Result{
		Test: f.Test, Verdict: e.Test.Code, Log: e.Test.Output,
		Attempts: f.Attempts, MaxAttempts: f.MaxAttempts, Quarantined: f.Quarantined, Failure: f.Failure,
	}}
}

// An attempt is one start of a shard, as its files tell of it.
type attempt struct {
	attemptID
	stem              string
	journal, messages tail
	finished          int       // tests
	lastMessage       string    // the cause, if e2elit itself could not start
	outcome           *outcome  // nil until it has ended
	endedAt           time.Time // when the outcome was first seen
	requeued          bool
}

func newAttempt(id attemptID, stem string) *attempt {
	return &attempt{attemptID: id, stem: stem, journal: tail{path: stem + journalSuffix}, messages: tail{path: stem + messagesSuffix}}
}

// follow shows what is new, and reports whether the journal grew.
func (a *attempt) follow(p *progress) (grew bool) {
	if a.outcome != nil {
		return false
	}
	if a.outcome = readOutcome(a.stem); a.outcome != nil { // first, so that the other files are whole
		a.endedAt = time.Now()
	}
	a.messages.read(func(line []byte) {
		if text := p.relay(a.shard, string(line)); text != "" {
			a.lastMessage = text
		}
	})
	a.journal.read(func(line []byte) {
		var e event
		if grew = true; json.Unmarshal(line, &e) != nil {
			return // the merge names the damage
		}
		if e.Run != nil {
			p.begin(e.Run.Shard, e.Run.Workers)
		}
		if t := e.result(); t != nil && t.Verdict != runner.Skipped {
			a.finished++
			p.result(t)
		}
	})
	return grew
}
