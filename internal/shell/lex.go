package shell

import (
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"
)

const onWindows = runtime.GOOS == "windows"

// A Word is an argument or a file name.
type Word struct {
	Text string // without its quotes
	// Quoted is set for a glob pattern only, and marks the bytes of Text that are no wildcards.
	Quoted []bool
	// Start and End are its offsets in the line, quotes included.
	Start, End int
}

func (w Word) isPattern() bool { return w.Quoted != nil }

// A token is an operator or else a word.
type token struct {
	start      int // its offset in the line
	operator   string
	descriptor string // the digits in front of a redirection
	word       Word
}

func (t token) isRedirection() bool { return strings.ContainsAny(t.operator, "<>") }

// operators has the longer ones first.
var operators = []string{"||", "&&", "&>", ">&", ">>", "<&", "<>", ";", "|", "&", ">", "<"}

type lexer struct {
	line             string
	rest             string // the part of the line that is still unread
	backslashEscapes bool

	// The word being read.
	text    []byte
	quoted  []bool
	pattern bool
}

// lex splits a line into tokens. Only the last word can be malformed, and it is returned with the error.
func lex(text string, backslashEscapes bool) (tokens []token, err error) {
	l := lexer{line: text, rest: text, backslashEscapes: backslashEscapes}
	for err == nil {
		l.rest = strings.TrimLeftFunc(l.rest, isSpace)
		if l.rest == "" {
			break
		}
		var t token
		t, err = l.token()
		tokens = append(tokens, t)
	}
	return tokens, err
}

func (l *lexer) offset() int { return len(l.line) - len(l.rest) }

func (l *lexer) token() (token, error) {
	start := l.offset()
	if operator := l.operator(); operator != "" {
		return token{start: start, operator: operator}, nil
	}
	err := l.readWord()
	w := Word{Text: string(l.text), Start: start, End: l.offset()}
	if l.pattern {
		w.Quoted = slices.Clone(l.quoted)
	}
	if isDigits(w.Text) && (strings.HasPrefix(l.rest, "<") || strings.HasPrefix(l.rest, ">")) {
		return token{start: start, operator: l.operator(), descriptor: w.Text}, err
	}
	return token{start: start, word: w}, err
}

func (l *lexer) operator() string {
	for _, operator := range operators {
		if rest, ok := strings.CutPrefix(l.rest, operator); ok {
			l.rest = rest
			return operator
		}
	}
	return ""
}

func (l *lexer) readWord() error {
	l.text = l.text[:0]
	l.quoted = l.quoted[:0]
	l.pattern = false
	for first := true; l.rest != ""; first = false {
		r, size := utf8.DecodeRuneInString(l.rest)
		if isSpace(r) || strings.ContainsRune("|&;<>", r) {
			break
		}
		switch {
		case r == '\'' || r == '"':
			if err := l.readQuoted(); err != nil {
				return err
			}
		case r == '\\' && l.backslashEscapes && !first: // lit keeps a leading backslash
			l.rest = l.rest[1:]
			if l.rest == "" {
				return syntaxErrorf(l.offset()-1, "the backslash at the end has nothing to escape")
			}
			_, size = utf8.DecodeRuneInString(l.rest)
			l.take(size, true)
		default:
			l.pattern = l.pattern || r == '*' || r == '?'
			l.take(size, false)
		}
	}
	return nil
}

func (l *lexer) readQuoted() error {
	start := l.offset()
	quote := l.rest[0]
	l.rest = l.rest[1:]
	for l.rest != "" {
		if l.rest[0] == quote {
			l.rest = l.rest[1:]
			return nil
		}
		if quote == '"' && l.rest[0] == '\\' && len(l.rest) > 1 && strings.Contains(`"\$`, l.rest[1:2]) {
			l.rest = l.rest[1:]
		}
		l.take(1, true)
	}
	return syntaxErrorf(start, "the quote in %.40s is never closed", l.line[start:])
}

// take moves bytes from the line into the word.
func (l *lexer) take(size int, quoted bool) {
	l.text = append(l.text, l.rest[:size]...)
	for range size {
		l.quoted = append(l.quoted, quoted)
	}
	l.rest = l.rest[size:]
}

func isDigits(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}
