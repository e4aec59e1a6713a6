// Package runline gives checks a test's commands along every %if branch, with each byte traced to where it is
// written, so that a finding has a line number and an edit can be made. The parsers are those of a run.
package runline

import (
	"slices"
	"sort"

	"github.com/e2elit/e2elit/internal/directives"
)

// A Line is a command or a definition.
type Line struct {
	File    string
	Number  int // where it starts
	Keyword string
	Name    string // of a definition
	Text    string // as it is written, continuations joined

	valueStart int                // where a definition's value starts in Text
	pieces     []directives.Piece // none for a definition of the configuration
}

// Configured returns a definition that a configuration file makes.
func Configured(file string, number int, key, value string) *Line {
	return &Line{File: file, Number: number, Keyword: directives.Define, Name: key, Text: value}
}

// Lines returns the commands and definitions of a file, RUN-IF included, in the order in which they are written.
func Lines(file *directives.File) (lines []*Line) {
	add := func(d directives.Directive) {
		lines = append(lines, &Line{
			File: file.Path, Number: d.Line, Keyword: d.Keyword, Name: d.Name,
			Text: d.Source.Text, valueStart: d.Source.ValueStart, pieces: d.Source.Pieces,
		})
	}
	for _, d := range file.Script {
		add(d)
	}
	for _, d := range file.Extra {
		if d.Keyword == directives.RunIf {
			add(d)
		}
	}
	slices.SortFunc(lines, func(a, b *Line) int { return a.Number - b.Number })
	return lines
}

// InTest reports whether the line is written in the test, and not in a configuration file.
func (l *Line) InTest() bool { return len(l.pieces) > 0 }

// A Place is a position in a Line's text.
type Place struct {
	Line  *Line
	Index int
}

// Number returns the line of the file that holds the place.
func (p Place) Number() int {
	pieces := p.Line.pieces
	if len(pieces) == 0 {
		return p.Line.Number
	}
	next := sort.Search(len(pieces), func(i int) bool { return pieces[i].Index > p.Index })
	return pieces[next-1].Line.Number
}
