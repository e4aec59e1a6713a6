package textdiff

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

type printer struct {
	out     *bufio.Writer
	options Options
	names   [2]string
	lines   [2][]string
	skipped int // lines that came before them, on both sides
}

// print reports whether there was a difference to print.
func (p *printer) print() bool {
	changed := changes(p.lines[0], p.lines[1])
	if len(changed) == 0 {
		return false
	}
	header := "*** %s\n--- %s\n"
	hunk := p.contextHunk
	if p.options.Unified {
		header = "--- %s\n+++ %s\n"
		hunk = p.unifiedHunk
	}
	fmt.Fprintf(p.out, header, p.names[0], p.names[1])
	margin := p.options.Context
	for len(changed) > 0 {
		n := 1
		for n < len(changed) && changed[n].start[0]-changed[n-1].end[0] <= 2*margin {
			n++
		}
		start, end := changed[0].start, changed[n-1].end
		hunk(span{shift(start, -min(margin, start[0])), shift(end, min(margin, len(p.lines[0])-end[0]))}, changed[:n])
		changed = changed[n:]
	}
	return true
}

func (p *printer) unifiedHunk(whole span, changed []span) {
	fmt.Fprintf(p.out, "@@ -%s +%s @@\n", p.lineRange(whole, 0), p.lineRange(whole, 1))
	at := whole.start[0]
	for _, c := range changed {
		p.write(" ", p.lines[0][at:c.start[0]])
		p.write("-", p.lines[0][c.start[0]:c.end[0]])
		p.write("+", p.lines[1][c.start[1]:c.end[1]])
		at = c.end[0]
	}
	p.write(" ", p.lines[0][at:whole.end[0]])
}

var contextSides = [2]struct{ heading, onlyHere string }{
	{"***************\n*** %s ****\n", "- "},
	{"--- %s ----\n", "+ "},
}

func (p *printer) contextHunk(whole span, changed []span) {
	for side, style := range contextSides {
		fmt.Fprintf(p.out, style.heading, p.lineRange(whole, side))
		if !slices.ContainsFunc(changed, func(c span) bool { return c.size(side) > 0 }) {
			continue
		}
		lines := p.lines[side]
		at := whole.start[side]
		for _, c := range changed {
			mark := "! "
			if c.size(1-side) == 0 {
				mark = style.onlyHere
			}
			p.write("  ", lines[at:c.start[side]])
			p.write(mark, lines[c.start[side]:c.end[side]])
			at = c.end[side]
		}
		p.write("  ", lines[at:whole.end[side]])
	}
}

// lineRange counts from 1. An empty range is named after the line before it.
func (p *printer) lineRange(s span, side int) string {
	size := s.size(side)
	last := p.skipped + s.end[side]
	first := last - max(size-1, 0)
	switch {
	case p.options.Unified && size != 1:
		return fmt.Sprintf("%d,%d", first, size)
	case size > 1:
		return fmt.Sprintf("%d,%d", first, last)
	}
	return strconv.Itoa(first)
}

// write shows bytes that are not UTF-8 as \xNN.
func (p *printer) write(mark string, lines []string) {
	for _, line := range lines {
		_, _ = p.out.WriteString(mark)
		for line != "" {
			r, size := utf8.DecodeRuneInString(line)
			if r == utf8.RuneError && size == 1 {
				fmt.Fprintf(p.out, `\x%02x`, line[0])
			} else {
				_, _ = p.out.WriteString(line[:size])
			}
			line = line[size:]
		}
	}
}
