package runline

import (
	"slices"

	"github.com/e2elit/e2elit/internal/directives"
)

// An Edit replaces a whole word of the test. With no Text it removes the word and the blanks that set it apart.
type Edit struct {
	At     Place
	Length int
	Text   string
}

// Replace returns the edit that writes text in place of the word.
func (w Word) Replace(text string) Edit { return Edit{w.At, len(w.Raw), text} }

// An editor marks changes by their offset in the file, so that none moves another.
type editor struct {
	data     []byte
	deleted  []bool
	inserted map[int]string
}

// Apply returns data with the edits made. A continuation line that they leave empty is removed.
func Apply(data []byte, edits []Edit) []byte {
	e := editor{data, make([]bool, len(data)), map[int]string{}}
	edits = slices.SortedFunc(slices.Values(edits), func(a, b Edit) int { return a.At.Index - b.At.Index })
	shortened := map[*Line]bool{}
	for _, edit := range edits {
		e.mark(edit)
		shortened[edit.At.Line] = true
	}
	for line := range shortened {
		e.dropEmptied(line.pieces)
	}
	out := make([]byte, 0, len(data))
	for i, c := range data {
		if !e.deleted[i] {
			out = append(out, c)
		} else {
			out = append(out, e.inserted[i]...)
		}
	}
	return out
}

func (e *editor) mark(edit Edit) {
	text := edit.Text // goes into the first line that the word is on
	for _, p := range edit.At.Line.pieces {
		from, to := extentInPiece(edit, p)
		if from >= to {
			continue
		}
		e.remove(from, to)
		if text != "" {
			e.inserted[from] = text
			text = ""
		} else if edit.Text == "" {
			e.closeGap(p, from, to)
		}
	}
}

// extentInPiece returns the byte range that an edit replaces in one physical line. If it is empty, from >= to.
// Where a quoted word crosses lines, the blanks around the line break are part of it.
func extentInPiece(edit Edit, p directives.Piece) (from, to int) {
	start := edit.At.Index - p.Index
	end := start + edit.Length
	if end <= 0 || start >= p.Length {
		return 0, 0
	}
	from, to = p.Offset+start, p.Offset+end
	if start < 0 {
		from = p.Line.TextStart
	}
	if end > p.Length {
		to = p.TextEnd
	}
	return from, to
}

// closeGap removes the blanks before a word or, if they are the line's indentation, those after it.
func (e *editor) closeGap(p directives.Piece, from, to int) {
	start := from
	for start > p.Line.TextStart && e.blankOrDeleted(start-1) {
		start--
	}
	if start > p.Line.TextStart {
		e.remove(start, from)
		return
	}
	if !isBlank(e.data[p.Line.TextStart]) {
		return
	}
	for ; to < p.TextEnd && isBlank(e.data[to]); to++ {
		e.deleted[to] = true
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func (e *editor) blankOrDeleted(offset int) bool {
	return e.inserted[offset] == "" && (e.deleted[offset] || isBlank(e.data[offset]))
}

func (e *editor) remove(from, to int) {
	for i := from; i < to; i++ {
		e.deleted[i] = true
	}
}

// emptied reports whether the edits leave only blanks of a piece's line.
func (e *editor) emptied(p directives.Piece) bool {
	for i := p.Line.TextStart; i < p.TextEnd; i++ {
		if !e.blankOrDeleted(i) {
			return false
		}
	}
	return slices.Contains(e.deleted[p.Line.TextStart:p.TextEnd], true)
}

// dropEmptied removes the continuation lines that the edits leave empty.
func (e *editor) dropEmptied(pieces []directives.Piece) {
	last := len(pieces) - 1
	for i := last; i > 0; i-- {
		previous := pieces[i-1]
		end := previous.TextEnd
		// Unless the line above ends in a blank, an empty line may be all that keeps two words apart.
		if !e.emptied(pieces[i]) || i < last && (!isBlank(e.data[end-1]) || e.deleted[end-1]) {
			continue
		}
		// Remove the line ending before the line, because the last line of a file may have none after it.
		start := pieces[i].Line.Start - 1
		if e.data[start-1] == '\r' {
			start--
		}
		e.remove(start, pieces[i].Line.End)
		if i == last { // the line above is now the last, and loses its backslash
			last--
			for end > previous.Line.TextStart && e.blankOrDeleted(end-1) {
				end--
			}
			e.remove(end, previous.Line.End)
		}
	}
}
