package directives

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A Source is the text of a directive as it is written, and the place of that text in the file.
type Source struct {
	Text       string // continuations are joined, but %(line) is not replaced, and a definition has its name
	ValueStart int    // where a definition's value starts in Text
	Pieces     []Piece
}

// A Piece is the part of a [Source]'s text that one line of the file gives.
type Piece struct {
	Line          SourceLine
	Index, Length int // in the Source's text
	Offset        int // of the same bytes in the file
	// TextEnd is the offset in the file of the line's final backslash or, without one, of the end of its text.
	// From Line.TextStart up to there, the line has only the piece and blanks.
	TextEnd int
}

var (
	lineNumber     = regexp.MustCompile(`%\(line(?: *([+-]) *(\d{1,9}))?\)`)
	definitionName = regexp.MustCompile(`^%\{[_a-zA-Z][-_:0-9a-zA-Z]*\}$`)
)

// addPiece appends one line of a command or a definition, and reports whether yet another has to follow.
// The lines of a command are joined as they are, and those of a definition with exactly one space.
func (o *openDirective) addPiece(line SourceLine, text string) (continued bool, err error) {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	piece := Piece{Line: line, Offset: line.TextStart}
	piece.TextEnd = line.TextStart + len(strings.TrimSuffix(text, `\`))
	if o.keyword != Run && len(o.pieces) > 0 {
		if text == "" {
			return false, errEmptyContinuation
		}
		unindented := strings.TrimLeftFunc(text, unicode.IsSpace)
		piece.Offset += len(text) - len(unindented)
		text = unindented
		o.text = append(o.text, ' ')
	}
	piece.Index = len(o.text)
	continued, err = o.extend(text)
	if o.keyword != Run {
		o.text = bytes.TrimRightFunc(o.text, unicode.IsSpace)
	}
	piece.Length = max(0, len(o.text)-piece.Index)
	o.pieces = append(o.pieces, piece)
	return continued, err
}

// finishScript returns the command or definition whose last line has been added.
func (o *openDirective) finishScript() (Directive, error) {
	// A line without text may have taken a backslash or a blank off the end of the lines before it.
	end := len(o.text)
	for i := len(o.pieces) - 1; i >= 0; i-- {
		piece := &o.pieces[i]
		piece.Index = min(piece.Index, end)
		piece.Length = min(piece.Length, end-piece.Index)
		end = piece.Index
	}
	source := &Source{Text: string(o.text), Pieces: o.pieces}
	directive := Directive{Keyword: o.keyword, Line: o.line, Text: source.withLineNumbers(), Source: source}
	if o.keyword == Run {
		return directive, nil
	}
	var err error
	directive.Name, directive.Text, err = splitDefinition(directive.Text)
	_, value, _ := strings.Cut(source.Text, "=")
	source.ValueStart = len(source.Text) - len(strings.TrimLeftFunc(value, unicode.IsSpace))
	return directive, err
}

// withLineNumbers returns the text with each %(line) replaced by the number of the line that has it.
func (s *Source) withLineNumbers() string {
	if !strings.Contains(s.Text, "%(line") {
		return s.Text
	}
	var out strings.Builder
	done := 0
	for _, piece := range s.Pieces {
		end := piece.Index + piece.Length
		out.WriteString(lineNumber.ReplaceAllStringFunc(s.Text[done:end], func(match string) string {
			parts := lineNumber.FindStringSubmatch(match)
			offset, _ := strconv.Atoi(parts[1] + parts[2]) // empty for a plain %(line)
			return strconv.Itoa(piece.Line.Number + offset)
		}))
		done = end
	}
	return out.String()
}

func splitDefinition(text string) (name, value string, err error) {
	name, value, found := strings.Cut(text, "=")
	if !found {
		return "", "", errors.New("has no '='; write %{name} = value")
	}
	name = strings.TrimSpace(name)
	if !definitionName.MatchString(name) {
		return "", "", fmt.Errorf("the name %.80q is malformed: write %%{name}, "+
			"starting with a letter or _ and going on with letters, digits and -_: only", name)
	}
	return name, strings.TrimSpace(value), nil
}
