package lint

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/lint/runline"
	"github.com/e2elit/e2elit/internal/plan"
)

// disabledRun is how a SYCL suite switches off one command.
const disabledRun = "RUNx:"

const commentMarks = "/#;*! \t\uFEFF"

func checkNearMisses(t *test, r reporter) {
	for _, d := range t.file.Unknown {
		if !t.isCheckPrefix(strings.TrimSuffix(d.Keyword, ":")) {
			r.add(t.at(d.Line), d.Keyword, "%s is no directive, and is ignored%s", d.Keyword, diag.Hint(d.Keyword, t.keywords))
		}
	}
	for _, line := range t.lines {
		if line.Keyword != "" {
			continue
		}
		word, rest := firstWord(t.data[line.Start:line.End])
		if word == "" || word+":" == disabledRun || strings.HasPrefix(word, "REQUIRES-") && rest[0] == ':' {
			continue
		}
		keyword := t.resembled(word)
		if keyword == "" || t.isCheckPrefix(word) {
			continue
		}
		text, hasColon := strings.CutPrefix(strings.TrimSpace(string(rest)), ":")
		// Without a colon, only the very keyword stands out from prose.
		if (hasColon || word+":" == keyword) && t.suits(keyword, strings.TrimLeft(text, "; \t"), hasColon && word == strings.ToUpper(word)) {
			if hasColon {
				word += string(rest[:bytes.IndexByte(rest, ':')+1])
			}
			r.add(t.at(line.Number), word, "%q is no directive, so the line is ignored; did you mean %q?", word, keyword)
		}
	}
}

// firstWord returns the word that opens a line or its comment, if it has capitals only or a colon follows.
func firstWord(line []byte) (word string, rest []byte) {
	line = bytes.TrimLeft(line, commentMarks)
	end, capitals := 0, true
	for ; end < len(line) && (isWordByte(line[end]) || line[end] == '-'); end++ {
		capitals = capitals && (line[end] < 'a' || line[end] > 'z')
	}
	if rest = line[end:]; end < 3 || len(rest) == 0 || !capitals && rest[0] != ':' || bytes.HasPrefix(rest, []byte("::")) {
		return "", nil
	}
	return string(line[:end]), rest
}

func (l *linter) resembled(word string) string {
	if known, ok := l.nearest.Load(word); ok {
		return known.(string)
	}
	keyword := diag.Nearest(word+":", l.keywords)
	l.nearest.Store(word, keyword)
	return keyword
}

// isCheckPrefix reports whether a command gives a word to FileCheck as a prefix.
func (t *test) isCheckPrefix(word string) bool {
	return slices.ContainsFunc(t.script, func(line *runline.Line) bool {
		return strings.Contains(line.Text, "check-prefix") && slices.ContainsFunc(strings.FieldsFunc(line.Text, func(c rune) bool {
			return strings.ContainsRune(" \t=,\"'", c)
		}), func(prefix string) bool { return word == prefix || strings.HasPrefix(word, prefix+"-") && prefix != "" })
	})
}

var (
	commandStart = regexp.MustCompile(`^(%[{a-zA-Z]|(false|true)$|(echo|FileCheck|rm|mkdir) |(not|env|cp|cd|cat|diff|grep) .*%)`)
	driverRule   = regexp.MustCompile(`^(lin|win|cpu) *:|^[\d.]+$`)
)

// suits reports whether text is what a keyword takes, and so is not prose. If the line is
// plainly meant as a directive, a condition need not have a known name.
func (t *test) suits(keyword, text string, plainly bool) bool {
	switch keyword {
	case directives.Run:
		return commandStart.MatchString(text) || plainly && strings.Contains(text, " %")
	case plan.RunIfKeyword:
		return strings.Contains(text, ",") && strings.Contains(text, "%")
	case directives.Define, directives.Redefine:
		return strings.HasPrefix(text, "%{")
	case directives.Requires, directives.Unsupported, directives.XFail:
		return text == "*" || t.isConditionList(text, plainly)
	}
	return driverRule.MatchString(text)
}

func (t *test) isConditionList(text string, plainly bool) bool {
	known := plainly || strings.Contains(text, "&&") || strings.Contains(text, "||")
	for entry := range strings.SplitSeq(text, ",") {
		expr, err := features.Parse(strings.TrimSpace(entry))
		if err != nil {
			return false
		}
		known = known || slices.ContainsFunc(expr.Names(), func(name string) bool { return t.vocabulary.Has(name) || t.defined.Has(name) })
	}
	return known
}
