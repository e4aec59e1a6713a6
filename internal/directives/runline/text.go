package runline

import (
	"sort"
	"strings"
)

// A Text is put together from pieces of Lines.
type Text struct {
	S     string
	spans []span
}

// A span says where the text from start up to the next span is written.
type span struct {
	start int
	from  Place
}

func (t Text) spanAt(index int) int {
	return sort.Search(len(t.spans), func(i int) bool { return t.spans[i].start > index }) - 1
}

// Origin returns where the byte at index is written.
func (t Text) Origin(index int) Place {
	s := t.spans[t.spanAt(index)]
	return Place{s.from.Line, s.from.Index + index - s.start}
}

type builder struct {
	text  strings.Builder
	spans []span
}

func (b *builder) add(text string, from Place) {
	if text != "" {
		b.spans = append(b.spans, span{b.text.Len(), from})
		b.text.WriteString(text)
	}
}

func (b *builder) copy(t Text, from, to int) {
	for i := t.spanAt(from); from < to; i++ {
		end := to
		if i+1 < len(t.spans) {
			end = min(to, t.spans[i+1].start)
		}
		b.add(t.S[from:end], t.Origin(from))
		from = end
	}
}

func (b *builder) done() Text { return Text{b.text.String(), b.spans} }
