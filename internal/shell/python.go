package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"
)

// This file imitates the behaviour of Python that shows in lit's dialect and in its trace.

func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func isBlank(text string) bool { return strings.TrimLeftFunc(text, isSpace) == "" }

// cutLine splits off the first line as str.splitlines would.
func cutLine(text string) (line, rest string) {
	i := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
	if i < 0 {
		return text, ""
	}
	_, size := utf8.DecodeRuneInString(text[i:])
	if strings.HasPrefix(text[i:], "\r\n") {
		size = 2
	}
	return text[:i], text[i+size:]
}

// decode puts one replacement character for each invalid byte or unfinished sequence.
func decode(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var valid strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		for r == utf8.RuneError && size < len(text) && !utf8.FullRuneInString(text[:size+1]) {
			size++
		}
		valid.WriteRune(r)
		text = text[size:]
	}
	return valid.String()
}

// pythonQuote is repr for a string.
func pythonQuote(text string) string {
	body := strconv.Quote(text)
	body = strings.ReplaceAll(body[1:len(body)-1], `\"`, `"`)
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		return `"` + body + `"`
	}
	return "'" + strings.ReplaceAll(body, "'", `\'`) + "'"
}

// pythonError formats a system error about a file as Python's OSError does.
func pythonError(err error, path string) string {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok || isLimitError(err) {
		return err.Error()
	}
	if onWindows && errors.Is(errno, fs.ErrNotExist) {
		// Python takes this message from the C library, and tests look for it.
		return "[Errno 2] No such file or directory: " + pythonQuote(path)
	}
	message := errno.Error()
	if onWindows {
		return fmt.Sprintf("[WinError %d] %s: %s", int(errno), strings.TrimSuffix(message, "."), pythonQuote(path))
	}
	return fmt.Sprintf("[Errno %d] %s%s: %s", int(errno), strings.ToUpper(message[:1]), message[1:], pythonQuote(path))
}

// isLimitError reports whether a program could not start because a limit of ulimit was refused.
func isLimitError(err error) bool {
	failed, ok := errors.AsType[*os.SyscallError](err)
	return ok && failed.Syscall == "ulimit"
}

var simpleEscapes = map[byte]string{
	'\n': "", '\\': `\`, '\'': "'", '"': `"`,
	'a': "\a", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v",
}

var hexEscapeDigits = map[byte]int{'x': 2, 'u': 4, 'U': 8}

// unescape interprets the escapes of a string literal. Numbers are code points, not bytes.
func unescape(text string) (string, error) {
	var result strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		result.WriteString(before)
		if !found {
			return result.String(), nil
		}
		value, size, ok := readEscape(after)
		if !ok {
			return "", fmt.Errorf(`echo -e cannot interpret \%.10s; write \\ for a backslash`, after)
		}
		result.WriteString(value)
		text = after[size:]
	}
}

// readEscape reads what follows a backslash.
func readEscape(text string) (value string, size int, ok bool) {
	if text == "" || text[0] == 'N' {
		return "", 0, false
	}
	if value, ok := simpleEscapes[text[0]]; ok {
		return value, 1, true
	}
	if digits, ok := hexEscapeDigits[text[0]]; ok {
		code, err := strconv.ParseUint(text[1:min(1+digits, len(text))], 16, 31)
		return string(rune(code)), 1 + digits, err == nil && len(text) > digits && utf8.ValidRune(rune(code))
	}
	size = min(3, len(text)-len(strings.TrimLeft(text, "01234567")))
	if size > 0 {
		code, _ := strconv.ParseUint(text[:size], 8, 31)
		return string(rune(code)), size, true
	}
	return `\`, 0, true
}
