// Package textdiff compares two streams line by line, in bounded time and memory.
// For inputs of ordinary size it prints what Python's difflib prints.
package textdiff

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strings"
	"unicode/utf8"
)

// Options say how lines are compared and differences shown.
type Options struct {
	Unified bool // instead of the context format
	Context int  // unchanged lines around a change
	// Rewrite, if set, maps each line of text to the form that is compared and shown, or to "" to drop it.
	// Inputs that are not UTF-8 are compared as they are, and shown in the unified format.
	Rewrite func(line string) (string, error)
}

// An Input is one side of a comparison.
type Input struct {
	Name   string
	Reader io.Reader
}

// An input within both limits is read into memory. Of a larger one, this much is shown from the first difference on.
const (
	maxHeldBytes = 4 << 20
	maxHeldLines = 100_000
)

// Compare writes the differences to out, whose Flush reports any failure to write.
func Compare(ctx context.Context, out *bufio.Writer, a, b Input, options Options) (differ bool, err error) {
	var data [2][]byte
	whole := true
	for i, in := range []Input{a, b} {
		if data[i], err = io.ReadAll(io.LimitReader(in.Reader, maxHeldBytes+1)); err != nil {
			return false, err
		}
		whole = whole && len(data[i]) <= maxHeldBytes && bytes.Count(data[i], []byte("\n")) <= maxHeldLines
	}
	if whole && bytes.Equal(data[0], data[1]) {
		return false, nil
	}
	p := printer{out: out, options: options, names: [2]string{a.Name, b.Name}}
	if !whole {
		streamA := io.MultiReader(bytes.NewReader(data[0]), a.Reader)
		streamB := io.MultiReader(bytes.NewReader(data[1]), b.Reader)
		return p.compareStreams(ctx, streamA, streamB)
	}
	if !utf8.Valid(data[0]) || !utf8.Valid(data[1]) {
		p.options.Rewrite = nil
		p.options.Unified = true
	}
	for i := range data {
		if p.lines[i], err = splitLines(ctx, string(data[i]), p.options); err != nil {
			return false, err
		}
	}
	return p.print(), nil
}

func splitLines(ctx context.Context, text string, options Options) (lines []string, err error) {
	for line := range strings.Lines(text) {
		if options.Rewrite != nil {
			if line, err = options.Rewrite(line); err != nil {
				return nil, err
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines, nil
}
