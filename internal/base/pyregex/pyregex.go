// Package pyregex matches the Python regular expressions that lit suites are written with.
package pyregex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// matchLimit turns catastrophic backtracking into an error instead of a hang.
const matchLimit = 5 * time.Second

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	source string
	re     *regexp2.Regexp
}

var compiled sync.Map // source to *Pattern

// Compile parses a pattern in the syntax of Python's re module. Each distinct text is compiled once.
func Compile(source string) (*Pattern, error) {
	if known, ok := compiled.Load(source); ok {
		return known.(*Pattern), nil
	}
	re, err := regexp2.Compile(translate(source), regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression %q: %w", source, err)
	}
	re.MatchTimeout = matchLimit
	pattern := &Pattern{source, re}
	compiled.Store(source, pattern)
	return pattern, nil
}

// Escape returns a pattern that matches text and nothing else.
func Escape(text string) string { return regexp2.Escape(text) }

// Search reports whether the pattern matches anywhere in text.
func (p *Pattern) Search(text string) (bool, error) {
	found, err := p.re.MatchString(text)
	return found, p.timeoutError(err)
}

// ErrTooLong says that the replacements would pass the given limit.
var ErrTooLong = errors.New("the replaced text is too long")

// Replace puts value in place of every match, up to limit bytes in all. The value is literal
// unless it is a template, which has Python's escapes: \1, \g<1>, \g<name>, \n and the like.
func (p *Pattern) Replace(text, value string, template bool, limit int) (string, error) {
	var failure error
	replaced, err := p.re.ReplaceFunc(text, func(match regexp2.Match) string {
		piece := value
		if template && failure == nil {
			piece, failure = expandTemplate(value, &match)
		}
		limit -= len(piece)
		if limit < 0 {
			failure = ErrTooLong
		}
		if failure != nil {
			return ""
		}
		return piece
	}, -1, -1)
	if failure != nil {
		return "", fmt.Errorf("replacing %q: %w", p.source, failure)
	}
	return replaced, p.timeoutError(err)
}

func (p *Pattern) timeoutError(err error) error {
	if err == nil {
		return nil
	}
	// The library's own message quotes the whole input.
	return fmt.Errorf("regular expression %q backtracks too much (limit %v); simplify it", p.source, matchLimit)
}

var templateEscapes = map[byte]string{
	'a': "\a", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v", '\\': `\`,
}

func expandTemplate(template string, match *regexp2.Match) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(template, `\`)
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		name, after := groupReference(rest)
		switch {
		case name != "":
			group := match.GroupByName(name)
			if number, err := strconv.Atoi(name); err == nil { // a named group has a number too
				group = match.GroupByNumber(number)
			}
			if group == nil {
				return "", fmt.Errorf("there is no group %s", name)
			}
			out.WriteString(group.String())
			template = after
		case rest != "" && templateEscapes[rest[0]] != "":
			out.WriteString(templateEscapes[rest[0]])
			template = rest[1:]
		default:
			out.WriteByte('\\')
			template = rest
		}
	}
}

// groupReference reads "1", "12" or "g<name>" from the start of text.
func groupReference(text string) (name, rest string) {
	if inner, ok := strings.CutPrefix(text, "g<"); ok {
		name, rest, _ = strings.Cut(inner, ">")
		return name, rest
	}
	digits := min(2, len(text)-len(strings.TrimLeft(text, "0123456789")))
	return text[:digits], text[digits:]
}
