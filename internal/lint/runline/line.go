// Package runline reads a test's commands without a machine: along every %if branch, and with
// each byte traced to where it is written, so that a finding has a place and an edit can be made.
package runline

import (
	"sort"
	"strings"
	"unicode"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/plan"
)

// A Line is a command or a definition, continuations joined.
type Line struct {
	File    string
	Number  int // where it starts
	Keyword string
	Name    string // of a definition
	Text    string

	value int    // where a definition's value starts in Text
	parts []part // none for a definition of the configuration
}

// A part is the piece of a Line's text that one line of the file gives.
type part struct {
	source        directives.SourceLine
	index, length int // in the Line's text
	offset        int // in the file
}

// Configured returns a definition that a configuration file makes.
func Configured(file string, number int, key, value string) *Line {
	return &Line{File: file, Number: number, Keyword: directives.Define, Name: key, Text: value}
}

// Read returns the script of a file that parses, in the order in which it is written.
func Read(path string, data []byte, source []directives.SourceLine) (lines []*Line) {
	var open *Line
	var text []byte
	for _, s := range source {
		switch s.Keyword {
		case plan.RunIfKeyword:
			line := &Line{File: path, Number: s.Number, Keyword: s.Keyword, Text: string(data[s.TextStart:s.End])}
			line.parts = []part{{source: s, length: len(line.Text), offset: s.TextStart}}
			lines = append(lines, line)
		case directives.Run, directives.Define, directives.Redefine:
			if open == nil {
				open, text = &Line{File: path, Number: s.Number, Keyword: s.Keyword}, nil
				lines = append(lines, open)
			}
			var continued bool
			if text, continued = open.extend(text, data, s); !continued {
				open.finish(string(text))
				open = nil
			}
		}
	}
	return lines
}

func (l *Line) extend(text, data []byte, s directives.SourceLine) (_ []byte, continued bool) {
	piece, continued := strings.CutSuffix(strings.TrimRightFunc(string(data[s.TextStart:s.End]), unicode.IsSpace), `\`)
	if l.Keyword != directives.Run && len(l.parts) > 0 {
		text = append(text, ' ') // the lines of a definition are never glued together
	}
	l.parts = append(l.parts, part{source: s, index: len(text), length: len(piece), offset: s.TextStart})
	return append(text, piece...), continued
}

func (l *Line) finish(text string) {
	if l.Text = text; l.Keyword != directives.Run {
		name, value, _ := strings.Cut(text, "=")
		l.Name, l.value = strings.TrimSpace(name), len(text)-len(strings.TrimLeftFunc(value, unicode.IsSpace))
	}
}

// InTest reports whether the line is written in the test, and not in a configuration file.
func (l *Line) InTest() bool { return len(l.parts) > 0 }

// A Place is a position in a Line's text.
type Place struct {
	Line  *Line
	Index int
}

// Number returns the line of the file that holds the place.
func (p Place) Number() int {
	parts := p.Line.parts
	if len(parts) == 0 {
		return p.Line.Number
	}
	return parts[sort.Search(len(parts), func(i int) bool { return parts[i].index > p.Index })-1].source.Number
}
