// Package scan finds the files that C or C++ text may ask for. It evaluates no
// conditions and expands no macros, so it may name more files than are read.
package scan

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

// A Name is a file as the text spells it.
type Name struct {
	Path   string
	Quoted bool // searched for beside the file that names it, too
}

// A Result is what one file may ask for.
type Result struct {
	Includes []Name
	Probes   []Name   // __has_include: only existence matters
	Embeds   []Name   // #embed, __has_embed and .incbin: read, but in no header list
	Computed bool     // some #include takes its name from a macro
	Pieces   []string // for [SpellQuery]
	Obstacle string   // why a command that reads the file cannot be cached; empty if it can
}

type scanner struct {
	lexer  *lexer
	result Result

	directive string    // of the current line
	previous  [2]string // the last tokens, latest first
	literal   []byte    // adjacent string literals so far

	inParameters bool     // between the parentheses after a macro's name
	parameters   []string // of the macro that the current line defines
}

// Source scans the text of a source file or header.
func Source(text []byte) Result {
	s := scanner{lexer: newLexer(text), previous: [2]string{"\n"}}
	if bytes.Contains(text, []byte("??=")) || bytes.Contains(text, []byte("??/")) {
		s.result.Obstacle = "the text holds ??= or ??/, which may be a trigraph"
	}
	for token := s.lexer.next(); token != ""; token = s.lexer.next() {
		s.token(token)
		s.previous = [2]string{token, s.previous[0]}
	}
	s.endLiteral()
	return s.result
}

// Macro scans the value of a -D option.
func Macro(definition string) Result {
	return Source([]byte("#define " + strings.Replace(definition, "=", " ", 1)))
}

func (s *scanner) token(token string) {
	switch {
	case token[0] == '"':
		s.literal = append(s.literal, strings.TrimSuffix(token[1:], `"`)...)
		return
	case token == "\n":
		if s.directive != "" {
			s.endLiteral()
		}
		s.directive = ""
		s.parameters = nil
		s.inParameters = false
		return
	case s.previous == [2]string{"#", "\n"}:
		s.startDirective(token)
	}
	s.endLiteral()
	s.notePiece(token)
	switch token {
	case "__TIME__", "__DATE__", "__TIMESTAMP__":
		s.result.Obstacle = "the code names " + token + ", whose value depends on the clock"
	case "__has_include", "__has_include_next":
		s.query(token, &s.result.Probes)
	case "__has_embed":
		s.query(token, &s.result.Embeds)
	case "dependency":
		if s.previous[0] == "GCC" || s.previous[0] == "clang" {
			s.result.Obstacle = usesDependency
		}
	default:
		if strings.EqualFold(token, "incbin") {
			s.result.Obstacle = bareIncbin
		}
	}
}

const (
	usesDependency = "the code has the words of #pragma GCC dependency"
	computedIncbin = ".incbin is not followed by a plain file name"
	bareIncbin     = "the code has the word incbin, which a macro could make into .incbin"
)

func (s *scanner) startDirective(directive string) {
	s.directive = directive
	switch directive {
	case "include", "include_next", "import":
		if name, ok := s.lexer.headerName(); ok {
			s.result.Includes = append(s.result.Includes, name)
		} else {
			s.result.Computed = true
		}
	case "embed":
		if name, ok := s.lexer.headerName(); ok {
			s.result.Embeds = append(s.result.Embeds, name)
		} else {
			s.result.Obstacle = "#embed is not followed by a plain file name"
		}
	}
}

// query handles __has_include and the operators like it.
func (s *scanner) query(operator string, names *[]Name) {
	// Testing for the operator, or defining a stand-in for old compilers, asks for no file.
	switch s.previous[0] {
	case "defined", "define", "undef", "ifdef", "ifndef", "elifdef", "elifndef":
		return
	}
	if s.previous == [2]string{"(", "defined"} || s.directive == "endif" || s.directive == "else" {
		return
	}
	var name Name
	isNamed := false
	if s.lexer.accept('(') {
		name, isNamed = s.lexer.headerName()
	}
	switch {
	case !isNamed:
		s.result.Obstacle = operator + " is not followed by a plain file name"
	case name.Quoted && s.directive == "define":
		s.result.Obstacle = "a macro has " + operator + " with a quoted name, whose folder depends on where it is used"
	default:
		*names = append(*names, name)
	}
}

// These match the source form of a string literal, escapes and all.
var (
	incbin = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\.incbin\b(?:(?:\s|\\t)*\\"([^"\\%]+)\\")?`)
	})
	asmInclude = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|[\s;:]|\\[nt])\.include(?:\s|\\t)*(?:\\"|$)`)
	})
)

// endLiteral looks for assembler directives and pragmas in the string that has just ended.
func (s *scanner) endLiteral() {
	if len(s.literal) == 0 {
		return
	}
	text := string(s.literal)
	s.literal = s.literal[:0]
	if strings.Contains(text, "GCC dependency") || strings.Contains(text, "clang dependency") {
		s.result.Obstacle = usesDependency
	}
	lower := strings.ToLower(text)
	if strings.HasPrefix(lower, "incbin") {
		s.result.Obstacle = bareIncbin
	}
	if !strings.Contains(lower, ".inc") {
		return
	}
	if asmInclude().MatchString(text) {
		s.result.Obstacle = "a string holds the assembler's .include"
	}
	for _, match := range incbin().FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			s.result.Obstacle = computedIncbin
		} else {
			s.result.Embeds = append(s.result.Embeds, Name{Path: match[1]})
		}
	}
}
