package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns a reader of r's text. A byte order mark is dropped, and if it is that of UTF-16, which
// Windows PowerShell writes, the text is converted to UTF-8. All other bytes pass unchanged, valid UTF-8 or not.
func DecodeText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

var anyLineEnd = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// UnixLineEnds turns each CRLF and each bare CR into LF.
func UnixLineEnds(text string) string { return anyLineEnd.Replace(text) }

// ErrNotText is for a file with NUL bytes. PowerShell's >> makes one by appending UTF-16 to a file in UTF-8.
var ErrNotText = errors.New("it has NUL bytes, so some of it is probably UTF-16; save it as UTF-8")

// ReadText reads a whole file through [DecodeText]. Use it for any file that users write or save.
// With [ErrNotText], it still returns what it has read.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := io.ReadAll(DecodeText(file))
	if err == nil && bytes.IndexByte(text, 0) >= 0 {
		err = fmt.Errorf("%s: %w", path, ErrNotText)
	}
	return text, err
}
