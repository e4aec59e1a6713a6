package runline

import "slices"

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

// Apply returns data with the edits made. A continuation line that they leave empty goes too.
func Apply(data []byte, edits []Edit) []byte {
	e := editor{data, make([]bool, len(data)), map[int]string{}}
	edits = slices.SortedFunc(slices.Values(edits), func(a, b Edit) int { return a.At.Index - b.At.Index })
	shortened := map[*Line]bool{}
	for _, edit := range edits {
		e.mark(edit)
		shortened[edit.At.Line] = true
	}
	for line := range shortened {
		e.dropEmptied(line.parts)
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
	text := edit.Text
	for _, p := range edit.At.Line.parts {
		from := p.offset + max(edit.At.Index-p.index, 0)
		to := p.offset + min(edit.At.Index+edit.Length-p.index, p.length)
		if from >= to {
			continue
		}
		e.remove(from, to)
		if text != "" {
			e.inserted[from], text = text, ""
		} else if edit.Text == "" {
			e.closeGap(p, from, to)
		}
	}
}

// closeGap removes the blanks before a word or, if they are the line's indentation, those after it.
func (e *editor) closeGap(p part, from, to int) {
	start := from
	for start > p.offset && e.vacant(start-1) {
		start--
	}
	if start > p.offset {
		e.remove(start, from)
		return
	}
	for indented := isBlank(e.data[p.offset]); indented && to < p.offset+p.length && isBlank(e.data[to]); to++ {
		e.deleted[to] = true
	}
}

func (e *editor) vacant(offset int) bool {
	return e.inserted[offset] == "" && (e.deleted[offset] || isBlank(e.data[offset]))
}

func (e *editor) remove(from, to int) {
	for i := from; i < to; i++ {
		e.deleted[i] = true
	}
}

func (e *editor) emptied(p part) bool {
	for i := p.offset; i < p.offset+p.length; i++ {
		if !e.vacant(i) {
			return false
		}
	}
	return slices.Contains(e.deleted[p.offset:p.offset+p.length], true)
}

func (e *editor) dropEmptied(parts []part) {
	last := len(parts) - 1
	for i := last; i > 0; i-- {
		previous := parts[i-1]
		end := previous.offset + previous.length
		// Unless the line above ends in a blank, an empty line may be all that keeps two words apart.
		if !e.emptied(parts[i]) || i < last && (!isBlank(e.data[end-1]) || e.deleted[end-1]) {
			continue
		}
		start := parts[i].source.Start - 1 // the line goes with the ending before it, as it may have none of its own
		if e.data[start-1] == '\r' {
			start--
		}
		e.remove(start, parts[i].source.End)
		if i == last {
			for last--; end > previous.offset && e.vacant(end-1); {
				end--
			}
			e.remove(end, previous.source.End)
		}
	}
}
