package directives

import (
	"bytes"
	"iter"
)

// A SourceLine is one line of a file as it is saved, for tools that point into a file or edit it.
type SourceLine struct {
	Number     int
	Start, End int    // offsets in the file; the line's ending is left out
	Keyword    string // empty if it has none
	TextStart  int    // the offset after the keyword

	unknownKeyword string // a REQUIRES-...: that is not among the parser's keywords
}

// Lines yields the lines of data up to END., each with its leftmost keyword.
// Like lit, it knows neither comments nor word boundaries.
func (p *Parser) Lines(data []byte) iter.Seq[SourceLine] {
	return func(yield func(SourceLine) bool) {
		number, start := 0, 0
		for text := range bytes.Lines(data) {
			number++
			line := SourceLine{Number: number, Start: start, End: start + len(bytes.TrimRight(text, "\r\n"))}
			start += len(text)
			p.findKeyword(&line, text)
			if line.Keyword == End && len(bytes.TrimSpace(data[line.TextStart:line.End])) == 0 {
				return
			}
			if !yield(line) {
				return
			}
		}
	}
}

// findKeyword looks back from each colon and full stop, where every keyword ends.
func (p *Parser) findKeyword(line *SourceLine, text []byte) {
	for i := 1; i < len(text); i++ {
		if c := text[i]; c != ':' && c != '.' || !isKeywordByte(text[i-1]) {
			continue
		}
		head := text[:i+1]
		for _, keyword := range p.keywords { // longest first, so REDEFINE: wins over DEFINE:
			if bytes.HasSuffix(head, []byte(keyword)) {
				line.Keyword = keyword
				line.TextStart = line.Start + len(head)
				return
			}
		}
		word := lastWord(head)
		if line.unknownKeyword == "" && text[i] == ':' && bytes.HasPrefix(word, []byte("REQUIRES-")) {
			line.unknownKeyword = string(word)
		}
	}
}

func lastWord(head []byte) []byte {
	start := len(head) - 1
	for start > 0 && isKeywordByte(head[start-1]) {
		start--
	}
	return head[start:]
}

func isKeywordByte(c byte) bool {
	return 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_'
}
