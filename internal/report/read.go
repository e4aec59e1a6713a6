package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/runner"
)

var journalStart = regexp.MustCompile(`^\s*\{\s*"event"`)

// lenient accepts what encoding/json does. Reading uses the second version of that package, which is
// several times faster.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Read loads a JSON report, ours or lit's, or a journal. The caller closes the run.
func Read(path string) (*Run, error) { return readFile(path, false) }

// ReadBrief is a faster [Read] that leaves out the spans, and the logs of tests that passed at once.
func ReadBrief(path string) (*Run, error) { return readFile(path, true) }

func readFile(path string, brief bool) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	r, err := decode(files.DecodeText(file), brief)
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

func decode(file io.Reader, brief bool) (*Run, error) {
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
	if err := read(in, r, brief); err != nil {
		r.Close()
		return nil, err
	}
	r.checkComplete()
	return r, nil
}

// A reportReader decodes a JSON report test by test, so that its logs need not fit in memory.
type reportReader struct {
	decoder            *jsontext.Decoder
	run                *Run
	brief              bool
	hasTests, hasFacts bool
}

func readReport(in *bufio.Reader, r *Run, brief bool) error {
	d := reportReader{decoder: jsontext.NewDecoder(in, lenient), run: r, brief: brief}
	if err := d.object(d.topLevelMember); err != nil {
		return fmt.Errorf("near byte %d: %w", d.decoder.InputOffset(), err)
	}
	if _, err := d.decoder.ReadToken(); !errors.Is(err, io.EOF) {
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
		err := json.UnmarshalDecode(d.decoder, &seconds)
		d.run.Elapsed = duration(seconds)
		return err
	case "e2elit":
		return d.object(d.e2elitMember)
	default:
		return d.decoder.SkipValue()
	}
}

func (d *reportReader) e2elitMember(key string) error {
	switch key {
	case "run":
		d.hasFacts = true
		var facts runFacts
		err := json.UnmarshalDecode(d.decoder, &facts)
		if err != nil && facts.Format <= formatVersion { // applyTo has a better error for a newer format
			return err
		}
		return facts.applyTo(d.run)
	case "omitted":
		return d.records()
	default:
		return d.decoder.SkipValue()
	}
}

// object calls member for each key of an object, to decode its value.
func (d *reportReader) object(member func(key string) error) error {
	return d.sequence('{', func() error {
		key, err := d.decoder.ReadToken()
		if err != nil {
			return err
		}
		return member(key.String())
	})
}

func (d *reportReader) records() error {
	return d.sequence('[', func() error {
		var rec undecodedRecord
		if err := json.UnmarshalDecode(d.decoder, &rec); err != nil {
			return err
		}
		return d.run.addRecord(&rec, d.brief)
	})
}

func (d *reportReader) sequence(opening jsontext.Kind, element func() error) error {
	token, err := d.decoder.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != opening {
		return fmt.Errorf("%q is missing", opening.String())
	}
	for next := d.decoder.PeekKind(); next != ']' && next != '}'; next = d.decoder.PeekKind() {
		if err := element(); err != nil {
			return err
		}
	}
	_, err = d.decoder.ReadToken()
	return err
}

// An undecodedRecord holds the largest parts of a record as JSON, because they may not be needed.
type undecodedRecord struct {
	record
	Facts struct {
		testFacts
		Spans jsontext.Value `json:"spans"`
	} `json:"e2elit"`
	Output jsontext.Value `json:"output"`
}

func (u *undecodedRecord) decode(brief bool) (rec *record, err error) {
	rec = &u.record
	rec.Facts = u.Facts.testFacts
	if len(u.Facts.Spans) > 0 && !brief {
		err = json.Unmarshal(u.Facts.Spans, &rec.Facts.Spans, lenient)
	}
	if len(u.Output) > 0 && (!brief || rec.Code != runner.Pass) {
		err = errors.Join(err, json.Unmarshal(u.Output, &rec.Output, lenient))
	}
	return rec, err
}

func (r *Run) addRecord(undecoded *undecodedRecord, brief bool) error {
	rec, err := undecoded.decode(brief)
	if err != nil || rec.Facts.IsMicroResult { // its test has the micro-result too
		return err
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
