// Package directives reads RUN:, REQUIRES: and the other keyword lines of a test file.
package directives

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/e2elit/e2elit/features"
)

// lit's keywords.
const (
	Run          = "RUN:"
	Define       = "DEFINE:"
	Redefine     = "REDEFINE:"
	Requires     = "REQUIRES:"
	Unsupported  = "UNSUPPORTED:"
	XFail        = "XFAIL:"
	AllowRetries = "ALLOW_RETRIES:"
	End          = "END."
)

// The limits are far above real use.
const (
	maxFile = 256 << 20
	maxText = 1 << 20 // of one directive, continuations joined
)

// A Directive is one keyword with its text, continuations joined.
type Directive struct {
	Keyword string
	Line    int    // where it starts
	Name    string // of a DEFINE: or REDEFINE:, whose Text is then the value
	Text    string
	Source  *Source // nil unless it is a command, a definition or an extra keyword that a file has
}

// A Condition is one entry of a REQUIRES, UNSUPPORTED or XFAIL list.
type Condition struct {
	Text string
	Expr *features.Expr // nil for the * of XFAIL
	File string         // the test, or the configuration that added the entry
	Line int            // 0 if not known
}

// NewCondition parses one entry of the list that keyword names.
func NewCondition(keyword, text, file string, line int) (Condition, error) {
	condition := Condition{Text: text, File: file, Line: line}
	if text == "*" && keyword == XFail {
		return condition, nil
	}
	var err error
	if condition.Expr, err = features.Parse(text); err != nil {
		return condition, &Error{file, line, keyword, err}
	}
	return condition, nil
}

// A File holds the directives of one test.
type File struct {
	Path                         string
	Script                       []Directive // RUN:, DEFINE: and REDEFINE:, in order
	Requires, Unsupported, XFail []Condition
	Retries                      *int
	Extra                        []Directive // lines with one of the parser's extra keywords, uninterpreted
	Unknown                      []Directive // REQUIRES-...: lines that the parser has no keyword for
}

// HasCommands reports whether the file has a RUN: line.
func (f *File) HasCommands() bool {
	return slices.ContainsFunc(f.Script, func(d Directive) bool { return d.Keyword == Run })
}

// An Error is a fault in a directive.
type Error struct {
	File    string
	Line    int // 0 if not known
	Keyword string
	Err     error
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: %s %v", Position(e.File, e.Line), e.Keyword, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Position returns "file:line", or the file alone for line 0.
func Position(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// A Parser knows lit's keywords and a suite's extra ones. It is safe for concurrent use.
type Parser struct{ keywords []string }

// NewParser returns a parser that also collects the extra keywords, which end in a colon.
func NewParser(extra ...string) *Parser {
	keywords := append([]string{Run, Define, Redefine, Requires, Unsupported, XFail, AllowRetries, End}, extra...)
	slices.SortStableFunc(keywords, func(a, b string) int { return len(b) - len(a) })
	return &Parser{keywords}
}

// ParseFile reads the directives of the test at path.
func (p *Parser) ParseFile(path string) (*File, error) {
	data, err := ReadTest(path)
	if err != nil {
		return nil, err
	}
	return p.Parse(path, data)
}

// ReadTest returns the contents of a test file, unless it is too large or no regular file.
func ReadTest(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a FIFO would otherwise block
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a test; "+
			"move its data to a file of its own", path, maxFile>>20)
	}
	data := make([]byte, info.Size()) // half the system calls of os.ReadFile, which large suites notice
	_, err = io.ReadFull(file, data)
	return data, err
}

// Parse reads directives from data. The path is for messages.
func (p *Parser) Parse(path string, data []byte) (*File, error) {
	if err := checkEncoding(data); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	b := builder{file: &File{Path: path}}
	for line := range p.Lines(data) {
		if p.hidesDirective(line, data) {
			return nil, &Error{path, line.Number, line.Keyword, errJoinedByCR}
		}
		if err := b.add(line, data); err != nil {
			if _, located := errors.AsType[*Error](err); !located {
				err = &Error{path, line.Number, line.Keyword, err}
			}
			return nil, err
		}
	}
	if err := b.finish(); err != nil {
		return nil, err
	}
	return b.file, nil
}
