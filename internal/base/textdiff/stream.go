package textdiff

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// maxStreamContext bounds the unchanged lines that are remembered while large inputs agree.
const maxStreamContext = 10

// compareStreams reads past the lines that agree, and shows a window that starts just before the first that does not.
func (p *printer) compareStreams(ctx context.Context, a, b io.Reader) (differ bool, err error) {
	sides := [2]lineReader{newLineReader(ctx, a, p.options), newLineReader(ctx, b, p.options)}
	recent := make([][]byte, min(p.options.Context, maxStreamContext)+1) // a ring buffer
	agreed := 0
	for ; sides[0].next() && sides[1].next() && bytes.Equal(sides[0].line, sides[1].line); agreed++ {
		if len(sides[0].line) == 0 {
			return false, nil
		}
		slot := &recent[agreed%len(recent)]
		*slot = append((*slot)[:0], sides[0].line...)
	}
	p.skipped = max(0, agreed-len(recent)+1)
	var before []string
	for i := p.skipped; i < agreed; i++ {
		before = append(before, string(recent[i%len(recent)]))
	}
	for i := range sides {
		p.lines[i] = sides[i].window(slices.Clone(before))
	}
	if err := errors.Join(sides[0].err, sides[1].err); err != nil {
		return false, err
	}
	cut := len(sides[0].line) > 0 || len(sides[1].line) > 0
	p.print()
	if cut {
		fmt.Fprintf(p.out, "\n[the inputs are large: only lines %d to %d were compared in detail]\n",
			p.skipped+1, p.skipped+max(len(p.lines[0]), len(p.lines[1])))
	}
	return true, nil
}

// A lineReader yields the lines to compare. One that is too long to hold comes in pieces.
type lineReader struct {
	ctx     context.Context
	in      *bufio.Reader
	rewrite func(string) (string, error)

	line []byte // empty at the end; valid until the next call
	err  error
}

func newLineReader(ctx context.Context, in io.Reader, options Options) lineReader {
	return lineReader{ctx: ctx, in: bufio.NewReaderSize(in, maxHeldBytes), rewrite: options.Rewrite}
}

// next returns false after an error.
func (r *lineReader) next() bool {
	for r.err = r.ctx.Err(); r.err == nil; r.err = r.ctx.Err() {
		var err error
		r.line, err = r.in.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull) && r.rewrite != nil:
			r.err = fmt.Errorf("a line is longer than %d MiB; compare such files without options", maxHeldBytes>>20)
			return false
		case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
			r.err = err
			return false
		case r.rewrite == nil || len(r.line) == 0 || !utf8.Valid(r.line):
			return true
		}
		text, err := r.rewrite(string(r.line))
		r.line = []byte(text)
		r.err = err
		if text != "" || err != nil {
			return err == nil
		}
	}
	return false
}

// window appends the current line and as many more as may be held.
func (r *lineReader) window(lines []string) []string {
	for size := 0; r.err == nil && len(r.line) > 0 && size < maxHeldBytes && len(lines) < maxHeldLines; r.next() {
		lines = append(lines, string(r.line))
		size += len(r.line)
	}
	return lines
}
