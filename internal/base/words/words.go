// Package words splits command lines into words, and quotes words into command lines.
package words

import (
	"errors"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Split reads quotes and backslashes as Python's shlex does, and nothing else.
// In particular a semicolon is an ordinary character, as CI's `sycl_devices=a:gpu;b:gpu` needs.
func Split(text string) ([]string, error) {
	list, err := shellwords.Parse(protect(text))
	if err != nil {
		return nil, errors.New("a quote is never closed, or it ends in a backslash")
	}
	return list, nil
}

// protect escapes what shellwords would take for shell syntax.
func protect(text string) string {
	var out strings.Builder
	var quote byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == quote:
			quote = 0
		case quote == '\'':
		case c == '\\' && i+1 < len(text):
			i++
			c = text[i]
			if quote == '"' && c != '"' && c != '\\' {
				out.WriteString(`\\`) // in double quotes, a backslash before any other character is literal
			}
			if c != 'n' && c != 't' { // which shellwords would turn into control characters
				out.WriteByte('\\')
			}
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case strings.IndexByte(";&|<>()`$#", c) >= 0:
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}
