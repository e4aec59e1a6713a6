package shell

import (
	"fmt"
	"strings"
)

// Limits on one line, far above real use.
const (
	maxLineSize       = 16 << 20
	maxPipelineLength = 256
)

// A Line is a parsed RUN line. It is immutable.
type Line struct {
	text      string
	pipelines []pipeline
}

// A pipeline has one or more commands.
type pipeline []Command

// A Command is a simple command: one stage of a pipeline.
type Command struct {
	After     string // the operator that joins it to the command before; ";" for the first
	Words     []Word
	Redirects []Redirect
}

// A Redirect is a redirection such as 2>file.
type Redirect struct {
	Descriptor, Operator string
	Target               Word
}

// A SyntaxError says why the shell refuses a line, and where.
type SyntaxError struct {
	Offset int // of a byte in the line
	Err    error
}

func (e *SyntaxError) Error() string { return e.Err.Error() }

func (e *SyntaxError) Unwrap() error { return e.Err }

func syntaxErrorf(offset int, format string, args ...any) error {
	return &SyntaxError{offset, fmt.Errorf(format, args...)}
}

// Parse reads a line in lit's dialect. An empty text is a line that does nothing. An error is a [*SyntaxError].
func Parse(text string) (*Line, error) {
	return parse(text, !onWindows)
}

func parse(text string, backslashEscapes bool) (*Line, error) {
	commands, err := split(text, backslashEscapes)
	if err != nil {
		return nil, err
	}
	line := &Line{text: strings.TrimLeftFunc(text, isSpace)}
	for _, c := range commands {
		if c.After != "|" {
			line.pipelines = append(line.pipelines, nil)
		}
		last := &line.pipelines[len(line.pipelines)-1]
		if len(*last) == maxPipelineLength {
			return nil, syntaxErrorf(c.Words[0].Start, "a pipeline has more than %d commands", maxPipelineLength)
		}
		*last = append(*last, c)
	}
	return line, nil
}

// Split returns the commands of a line as [Parse] reads them. For a malformed line it returns the first error
// together with the commands that it can make out, each of which has at least one word.
func Split(text string) ([]Command, error) {
	return split(text, !onWindows)
}

func split(text string, backslashEscapes bool) ([]Command, error) {
	if len(text) > maxLineSize {
		return nil, syntaxErrorf(0, "the command is longer than %d MiB", maxLineSize>>20)
	}
	tokens, err := lex(text, backslashEscapes)
	p := parser{tokens: tokens, err: err}
	var commands []Command
	for after := ";"; len(p.tokens) > 0; {
		if c := p.command(after); len(c.Words) > 0 {
			commands = append(commands, c)
		}
		if len(p.tokens) == 0 {
			break
		}
		separator := p.next()
		after = separator.operator
		if len(p.tokens) == 0 {
			p.fail(separator, "a command must follow %q", after)
		}
	}
	return commands, p.err
}

// A parser keeps its first error and reads on.
type parser struct {
	tokens []token // those still unread
	err    error
}

func (p *parser) next() token {
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	return t
}

func (p *parser) fail(at token, format string, args ...any) {
	if p.err == nil {
		p.err = syntaxErrorf(at.start, format, args...)
	}
}

// command reads up to the next operator that is no redirection.
func (p *parser) command(after string) Command {
	switch first := p.tokens[0]; {
	case first.operator != "":
		p.fail(first, "a command must come before %q", first.descriptor+first.operator)
	case first.word.Text == "":
		p.fail(first, "the name of a command is empty")
	}
	c := Command{After: after}
	for len(p.tokens) > 0 && (p.tokens[0].operator == "" || p.tokens[0].isRedirection()) {
		t := p.next()
		switch {
		case t.operator == "":
			c.Words = append(c.Words, t.word)
		case len(p.tokens) > 0 && t.operator == "<" && p.tokens[0].operator == "<":
			p.fail(t, `there are no here-documents; write the text to a file and use "<"`)
		case len(p.tokens) == 0 || p.tokens[0].word.Text == "":
			p.fail(t, "a file name must follow %q", t.descriptor+t.operator)
		default:
			c.Redirects = append(c.Redirects, Redirect{t.descriptor, t.operator, p.next().word})
		}
	}
	return c
}

// Commands returns the words of each simple command, without quotes or redirections and with no pattern expanded.
func (l *Line) Commands() [][]string {
	var commands [][]string
	for _, p := range l.pipelines {
		for _, c := range p {
			commands = append(commands, Texts(c.Words))
		}
	}
	return commands
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	result := make([]string, len(words))
	for i, w := range words {
		result[i] = w.Text
	}
	return result
}
