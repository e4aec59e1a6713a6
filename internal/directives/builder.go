package directives

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	errTooLong           = fmt.Errorf("is longer than the limit of %d MiB", maxText>>20)
	errUnterminated      = errors.New(`ends in \, but no line with the same keyword continues it`)
	errEmptyContinuation = errors.New("a continuation line may not be empty")
)

// An openDirective has so far ended in a backslash, which is not part of its text.
type openDirective struct {
	keyword string
	line    int
	text    []byte
	pieces  []Piece // for a command or a definition
}

// extend appends text, and reports whether yet another line has to follow.
func (o *openDirective) extend(text string) (continued bool, err error) {
	o.text = append(o.text, text...)
	if len(o.text) > maxText {
		return false, errTooLong
	}
	o.text, continued = bytes.CutSuffix(o.text, []byte(`\`))
	return continued, nil
}

// A builder joins continuation lines into a File.
type builder struct {
	file       *File
	script     *openDirective
	conditions [3]*openDirective // by position in conditionKeywords
}

var conditionKeywords = map[string]int{Requires: 0, Unsupported: 1, XFail: 2}

func (b *builder) add(line SourceLine, data []byte) error {
	if line.Keyword == "" {
		if line.unknownKeyword != "" {
			b.file.Unknown = append(b.file.Unknown, Directive{Keyword: line.unknownKeyword, Line: line.Number})
		}
		return nil
	}
	if line.End-line.TextStart > maxText {
		return errTooLong
	}
	text := string(data[line.TextStart:line.End])
	if !utf8.ValidString(text) {
		return errors.New("is not valid UTF-8; save the file as UTF-8")
	}
	switch line.Keyword {
	case Run, Define, Redefine:
		return b.addScript(line, text)
	case Requires, Unsupported, XFail:
		return b.addConditions(line.Keyword, line.Number, text)
	case AllowRetries:
		return b.addRetries(strings.TrimSpace(text))
	case End: // with text after it, it means nothing
	default:
		piece := Piece{Line: line, Length: len(text), Offset: line.TextStart, TextEnd: line.End}
		extra := Directive{Keyword: line.Keyword, Line: line.Number, Text: text}
		extra.Source = &Source{Text: text, Pieces: []Piece{piece}}
		b.file.Extra = append(b.file.Extra, extra)
	}
	return nil
}

func (b *builder) addScript(line SourceLine, text string) error {
	if b.script == nil {
		b.script = &openDirective{keyword: line.Keyword, line: line.Number}
	} else if b.script.keyword != line.Keyword {
		return b.unterminated(b.script)
	}
	continued, err := b.script.addPiece(line, text)
	if continued || err != nil {
		return err
	}
	directive, err := b.script.finishScript()
	b.script = nil
	b.file.Script = append(b.file.Script, directive)
	return err
}

func (b *builder) addConditions(keyword string, line int, text string) error {
	kind := conditionKeywords[keyword]
	list := [...]*[]Condition{&b.file.Requires, &b.file.Unsupported, &b.file.XFail}[kind]
	firstItem := true
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		if b.conditions[kind] == nil {
			b.conditions[kind] = &openDirective{keyword: keyword, line: line}
		} else if !firstItem {
			return errors.New(`a \ continues only the last entry of a line`)
		}
		firstItem = false
		open := b.conditions[kind]
		continued, err := open.extend(item)
		if err != nil {
			return err
		}
		if continued {
			continue
		}
		b.conditions[kind] = nil
		condition, err := NewCondition(keyword, string(open.text), b.file.Path, open.line)
		if err != nil {
			return err
		}
		*list = append(*list, condition)
	}
	if firstItem && b.conditions[kind] != nil {
		return errEmptyContinuation
	}
	return nil
}

func (b *builder) addRetries(text string) error {
	retries, err := strconv.Atoi(text)
	switch {
	case err != nil || retries < 0:
		return fmt.Errorf("needs a whole number, not %.80q", text)
	case b.file.Retries != nil:
		return errors.New("is given more than once")
	}
	b.file.Retries = &retries
	return nil
}

func (b *builder) finish() error {
	for _, open := range append(b.conditions[:], b.script) {
		if open != nil {
			return b.unterminated(open)
		}
	}
	return nil
}

func (b *builder) unterminated(open *openDirective) error {
	return &Error{b.file.Path, open.line, open.keyword, errUnterminated}
}
