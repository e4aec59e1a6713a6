package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A jsonWriter streams JSON in the layout of Python's json.dump(indent=2), and
// like it in ASCII, which scripts can read under any locale. It keeps the first error.
type jsonWriter struct {
	out     io.Writer
	pending bytes.Buffer
	encoder *json.Encoder
	depth   int
	empty   bool // nothing has been written in the innermost object or array
	err     error
}

func newJSONWriter(out io.Writer) *jsonWriter {
	w := &jsonWriter{out: out}
	w.encoder = json.NewEncoder(&w.pending)
	w.encoder.SetEscapeHTML(false)
	return w
}

// open begins an object or an array.
func (w *jsonWriter) open(bracket byte) {
	w.pending.WriteByte(bracket)
	w.depth++
	w.empty = true
}

func (w *jsonWriter) close(bracket byte) {
	w.depth--
	if !w.empty {
		w.newline()
	}
	w.pending.WriteByte(bracket)
	w.empty = false
	if w.depth == 0 {
		w.pending.WriteByte('\n')
	}
	if w.depth == 0 || w.pending.Len() > 64<<10 {
		w.flush()
	}
}

// item begins an element of an array.
func (w *jsonWriter) item() *jsonWriter {
	if !w.empty {
		w.pending.WriteByte(',')
	}
	w.empty = false
	w.newline()
	return w
}

// key begins a member of an object. The name must need no escaping.
func (w *jsonWriter) key(name string) *jsonWriter {
	w.item()
	w.pending.WriteByte('"')
	w.pending.WriteString(name)
	w.pending.WriteString(`": `)
	return w
}

// value writes any value on one line.
func (w *jsonWriter) value(v any) {
	if err := w.encoder.Encode(v); err != nil {
		w.fail(err)
		return
	}
	w.pending.Truncate(w.pending.Len() - 1) // the encoder's newline
}

// float always writes a decimal point, so that Python reads the number back as a float.
func (w *jsonWriter) float(f float64) {
	text := strconv.FormatFloat(f, 'f', -1, 64)
	w.pending.WriteString(text)
	if !strings.Contains(text, ".") {
		w.pending.WriteString(".0")
	}
}

func (w *jsonWriter) newline() {
	w.pending.WriteByte('\n')
	for range w.depth {
		w.pending.WriteString("  ")
	}
}

func (w *jsonWriter) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *jsonWriter) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(escapeNonASCII(w.pending.Bytes()))
	}
	w.pending.Reset()
}

// escapeNonASCII needs no parser, because JSON has such characters only inside strings.
func escapeNonASCII(text []byte) []byte {
	var escaped []byte
	copied := 0
	for i := 0; i < len(text); i++ {
		if text[i] < utf8.RuneSelf {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		escaped = append(escaped, text[copied:i]...)
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		copied = i + size
		i = copied - 1
	}
	if copied == 0 {
		return text
	}
	return append(escaped, text[copied:]...)
}
