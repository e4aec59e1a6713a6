package scan

import (
	"bytes"
	"slices"
	"strings"
)

// A lexer yields preprocessing tokens, without comments. The end of a line is the token "\n".
type lexer struct{ rest string }

func newLexer(text []byte) *lexer {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	return &lexer{splice(string(text))}
}

// splice joins continued lines. Clang allows blanks after the backslash.
func splice(text string) string {
	var joined strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		joined.WriteString(before)
		if !found {
			return joined.String()
		}
		nextLine, continued := strings.CutPrefix(strings.TrimLeft(after, " \t\f\v"), "\n")
		if continued {
			text = nextLine
		} else {
			joined.WriteByte('\\')
			text = after
		}
	}
}

func (l *lexer) skipBlanks() {
	for l.rest != "" {
		switch c := l.rest[0]; {
		case c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == 0:
			l.rest = l.rest[1:]
		case strings.HasPrefix(l.rest, "/*"):
			_, l.rest, _ = strings.Cut(l.rest[2:], "*/")
		case strings.HasPrefix(l.rest, "//"):
			l.take(lineLength(l.rest))
		default:
			return
		}
	}
}

func lineLength(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end
	}
	return len(text)
}

func (l *lexer) take(length int) string {
	token := l.rest[:length]
	l.rest = l.rest[length:]
	return token
}

// next returns "" at the end. A string literal comes without its encoding prefix,
// and a raw one as the ordinary literal with the same value.
func (l *lexer) next() string {
	l.skipBlanks()
	switch {
	case l.rest == "":
		return ""
	case l.rest[0] == '"' || l.rest[0] == '\'':
		return l.take(literalLength(l.rest))
	case strings.HasPrefix(l.rest, "%:"):
		l.take(2)
		return "#"
	case !isWordByte(l.rest[0]):
		return l.take(1)
	}
	word := l.take(wordLength(l.rest))
	if strings.HasPrefix(l.rest, `"`) && slices.Contains([]string{"R", "LR", "uR", "UR", "u8R"}, word) {
		return l.rawString()
	}
	return word
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// wordLength measures an identifier, or a number with its digit separators.
func wordLength(text string) int {
	number := text[0] <= '9'
	end := 1
	for ; end < len(text); end++ {
		isSeparator := number && text[end] == '\'' && end+1 < len(text) && isWordByte(text[end+1])
		if !isWordByte(text[end]) && !isSeparator {
			break
		}
	}
	return end
}

// literalLength ends an unclosed literal with its line, as in the prose of an #error.
func literalLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '\n':
			return i
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (l *lexer) rawString() string {
	const maxDelimiter = 16
	open := strings.IndexByte(l.rest[:min(len(l.rest), maxDelimiter+2)], '(')
	if open < 0 || strings.ContainsAny(l.rest[1:open], " \n\\)") {
		return l.take(literalLength(l.rest))
	}
	delimiter := l.rest[1:open]
	body, rest, _ := strings.Cut(l.rest[open+1:], ")"+delimiter+`"`)
	l.rest = rest
	return `"` + escaper.Replace(body) + `"`
}

// accept consumes the next token if it starts with c.
func (l *lexer) accept(c byte) bool {
	l.skipBlanks()
	if l.rest == "" || l.rest[0] != c {
		return false
	}
	l.take(1)
	return true
}

// headerName reads "name" or <name>, if one comes next.
func (l *lexer) headerName() (Name, bool) {
	l.skipBlanks()
	var closer string
	switch {
	case strings.HasPrefix(l.rest, `"`):
		closer = `"`
	case strings.HasPrefix(l.rest, "<"):
		closer = ">"
	default:
		return Name{}, false
	}
	end := strings.IndexAny(l.rest[1:], closer+"\n")
	if end < 0 || l.rest[1+end] == '\n' {
		return Name{}, false
	}
	token := l.take(end + 2)
	// The copy lets the file's text be freed.
	return Name{Path: strings.Clone(token[1 : end+1]), Quoted: closer == `"`}, true
}
