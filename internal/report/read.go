package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/e2elit/e2elit/internal/base/files"
)

var journalStart = regexp.MustCompile(`^\s*\{\s*"event"`)

// Read loads a JSON report, ours or lit's, or a journal. The caller closes the run.
func Read(path string) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	r, err := decode(files.DecodeText(file))
	if err == nil {
		return r, nil
	}
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return nil, err
	}
	if errors.Is(err, errNewer) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is cut short")
	}
	return nil, fmt.Errorf("%s: %w; expected a file written by -o or --events", path, err)
}

func decode(file io.Reader) (*Run, error) {
	in := bufio.NewReaderSize(file, 64<<10)
	head, err := in.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	read := readReport
	if journalStart.Match(head) {
		read = readJournal
	}
	r := &Run{}
	if err := read(in, r); err != nil {
		r.Close()
		return nil, err
	}
	r.checkComplete()
	return r, nil
}

// A reportReader decodes a JSON report test by test, so that its logs need not fit in memory.
type reportReader struct {
	decoder            *json.Decoder
	run                *Run
	hasTests, hasFacts bool
}

func readReport(in *bufio.Reader, r *Run) error {
	d := reportReader{decoder: json.NewDecoder(in), run: r}
	if err := d.object(d.topLevelMember); err != nil {
		return fmt.Errorf("near byte %d: %w", d.decoder.InputOffset(), err)
	}
	if _, err := d.decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows the report")
	}
	if !d.hasTests {
		return errors.New(`there is no list of "tests"`)
	}
	if !d.hasFacts {
		r.Selected = len(r.Tests)
	}
	return nil
}

func (d *reportReader) topLevelMember(key string) error {
	switch key {
	case "tests":
		d.hasTests = true
		return d.records()
	case "elapsed":
		var seconds float64
		err := d.decoder.Decode(&seconds)
		d.run.Elapsed = duration(seconds)
		return err
	case "e2elit":
		return d.object(d.e2elitMember)
	default:
		return d.decoder.Decode(new(json.RawMessage))
	}
}

func (d *reportReader) e2elitMember(key string) error {
	switch key {
	case "run":
		d.hasFacts = true
		var facts runFacts
		err := d.decoder.Decode(&facts)
		if err != nil && facts.Format <= formatVersion { // applyTo has a better error for a newer format
			return err
		}
		return facts.applyTo(d.run)
	case "omitted":
		return d.records()
	default:
		return d.decoder.Decode(new(json.RawMessage))
	}
}

// object calls member for each key of an object, to decode its value.
func (d *reportReader) object(member func(key string) error) error {
	return d.sequence('{', func() error {
		token, err := d.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return member(key)
	})
}

func (d *reportReader) records() error {
	return d.sequence('[', func() error {
		var rec record
		if err := d.decoder.Decode(&rec); err != nil {
			return err
		}
		return d.run.addRecord(&rec)
	})
}

func (d *reportReader) sequence(opening json.Delim, element func() error) error {
	token, err := d.decoder.Token()
	if err != nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("%q is missing", opening)
	}
	for d.decoder.More() {
		if err := element(); err != nil {
			return err
		}
	}
	_, err = d.decoder.Token()
	return err
}

func (r *Run) addRecord(rec *record) error {
	if rec.Facts.IsMicroResult { // its test has it too
		return nil
	}
	t, err := rec.test(len(r.Tests))
	if err != nil {
		return err
	}
	// In the first release, each shard's event file lists the whole suite. A merge must not keep all those lists.
	if r.Shard == nil || !t.unselected() {
		r.Add(t)
	}
	return nil
}
