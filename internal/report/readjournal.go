package report

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/e2elit/e2elit/runner"
)

// A journalReader rebuilds a run from its journal.
type journalReader struct {
	run                 *Run
	planned             []identity
	started             map[string]bool
	brief, begun, ended bool
}

func readJournal(in *bufio.Reader, r *Run, brief bool) error {
	j := journalReader{run: r, brief: brief, started: map[string]bool{}}
	last := false
	for number := 1; !last; number++ {
		text, err := in.ReadBytes('\n')
		last = errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		incomplete := last && j.begun && !jsontext.Value(text).IsValid(lenient)
		if incomplete || len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		if err := j.apply(text); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if !j.ended {
		r.Stop = Stop{Kind: Truncated}
	}
	j.skipUnfinished()
	return nil
}

func (j *journalReader) apply(text []byte) error {
	var line struct {
		journalLine
		Test *undecodedRecord `json:"test"`
	}
	err := json.Unmarshal(text, &line, lenient)
	if line.Run != nil && line.Run.Format > formatVersion {
		return checkFormat(line.Run.Format) // a newer format also explains a decoding error
	}
	if err != nil {
		return err
	}
	if j.ended || j.begun == (line.Event == "begin") {
		return fmt.Errorf("the event %q is out of place; a file holds one run", line.Event)
	}
	if !j.run.Start.IsZero() {
		j.run.Elapsed = max(j.run.Elapsed, line.At.Sub(j.run.Start))
	}
	switch {
	case line.Event == "begin" && line.Run != nil:
		j.begun = true
		j.planned = line.Planned
		return line.Run.applyTo(j.run)
	case line.Event == "end" && line.Run != nil:
		j.ended = true
		j.run.Elapsed = duration(line.Elapsed)
		return line.Run.applyTo(j.run)
	case line.Event == "result" && line.Test != nil:
		return j.run.addRecord(line.Test, j.brief)
	case line.Event == "device" && line.Change != nil:
		j.run.AddDeviceChange(runner.DeviceChanged(*line.Change))
	case line.Event == "started":
		j.started[line.Name] = true
	case line.Event != "slow":
		return fmt.Errorf("the event %q is unknown or incomplete", line.Event)
	}
	return nil
}

// skipUnfinished adds a SKIPPED result for each planned test that has none.
func (j *journalReader) skipUnfinished() {
	finished := map[runner.Test]int{} // a test that was named twice runs twice
	for _, t := range j.run.WithoutCases() {
		finished[t.Test]++
	}
	for position, id := range j.planned {
		test := runner.Test(id)
		if finished[test] > 0 {
			finished[test]--
			continue
		}
		reason := "the run ended before this test began"
		if j.started[test.Name()] {
			reason = "the run ended while this test was running"
		}
		j.run.Add(&Test{Order: position, Result: runner.Result{Test: test, Verdict: runner.Skipped, Reason: reason}})
	}
}

// Progress is what one line of a journal tells someone who follows a run. Most lines leave it zero.
type Progress struct {
	Shard   *Shard
	Workers int
	Result  *Test
}

// ReadProgress passes over a damaged line, which [Read] reports later.
func ReadProgress(text []byte) (p Progress) {
	var line journalLine
	if json.Unmarshal(text, &line) != nil {
		return p
	}
	if line.Run != nil {
		p.Shard, p.Workers = line.Run.Shard, line.Run.Workers
	}
	if line.Test != nil {
		p.Result, _ = line.Test.test(0)
	}
	return p
}
