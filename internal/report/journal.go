package report

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/e2elit/e2elit/runner"
)

// A Journal streams a run to a file, one JSON object a line. Nothing is
// buffered, so a killed run loses no finished result. It is not safe for concurrent use.
type Journal struct {
	file    io.WriteCloser
	encoder *json.Encoder
	err     error
}

// A journalLine is one event. Event comes first, which is how a journal is recognised.
type journalLine struct {
	Event   string        `json:"event"`
	At      time.Time     `json:"at,omitzero"`
	Name    string        `json:"name,omitempty"`    // started, slow
	Elapsed float64       `json:"elapsed,omitempty"` // slow, end
	Run     *runFacts     `json:"run,omitempty"`     // begin, end
	Planned []identity    `json:"planned,omitempty"` // begin
	Change  *deviceChange `json:"change,omitempty"`  // device
	Test    *record       `json:"test,omitempty"`    // result
}

// RemoveOldJournal is [Files.RemoveOld] for an event file. The path may be empty.
func RemoveOldJournal(path string) error { return removeIfStartsWith(path, journalStart) }

// CreateJournal starts a journal for a run that is to give a result for each of planned.
// Once ctx has ended, a pipe whose reader stalls is given up.
func CreateJournal(ctx context.Context, path string, r *Run, planned []runner.Test) (*Journal, error) {
	file, err := openStream(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot write the event file: %w", err)
	}
	j := &Journal{file: file, encoder: json.NewEncoder(file)}
	j.encoder.SetEscapeHTML(false)
	j.write(journalLine{
		Event: "begin", Run: factsOfRun(r),
		Planned: convert(planned, func(t runner.Test) identity { return identity(t) }),
	})
	if j.err != nil {
		_ = file.Close() // the first error is the one to report
		return nil, j.err
	}
	return j, nil
}

// Event records any event but [runner.Finished], for which there is [Journal.Result].
func (j *Journal) Event(event runner.Event) {
	switch e := event.(type) {
	case runner.Started:
		j.write(journalLine{Event: "started", Name: e.Test.Name()})
	case runner.Slow:
		j.write(journalLine{Event: "slow", Name: e.Test.Name(), Elapsed: e.Elapsed.Seconds()})
	case runner.DeviceChanged:
		j.write(journalLine{Event: "device", Change: (*deviceChange)(&e)})
	}
}

// Result records a test's result. Call it before [Run.Add], which may drop the log.
func (j *Journal) Result(t *Test) {
	rec, err := recordOf(t)
	j.fail(err)
	j.write(journalLine{Event: "result", Test: rec})
}

// Err returns the first error so far. Nothing is written after it.
func (j *Journal) Err() error { return j.err }

// Close records how the run ended, and returns the journal's first error.
func (j *Journal) Close(r *Run) error {
	facts := factsOfRun(r)
	facts.ExitStatus = r.ExitStatus()
	j.write(journalLine{Event: "end", Elapsed: r.Elapsed.Seconds(), Run: facts})
	j.fail(j.file.Close())
	return j.err
}

func (j *Journal) write(line journalLine) {
	if j.err == nil {
		line.At = time.Now().UTC()
		j.fail(j.encoder.Encode(&line))
	}
}

func (j *Journal) fail(err error) {
	if j.err == nil && err != nil {
		j.err = fmt.Errorf("cannot write the event file: %w", err)
	}
}
