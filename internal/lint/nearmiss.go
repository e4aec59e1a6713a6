package lint

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/directives"
)

// disabledRun is how a SYCL suite switches off one command.
const disabledRun = "RUNx:"

const commentMarks = "/#;*! \t\uFEFF"

func checkNearMisses(t *test, r reporter) {
	for _, d := range t.file.Unknown {
		if !t.isCheckPrefix(strings.TrimSuffix(d.Keyword, ":")) {
			hint := diag.Hint(d.Keyword, t.linter.keywords)
			r.add(t.at(d.Line), d.Keyword, "%s is no directive, and is ignored%s", d.Keyword, hint)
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
		keyword := t.linter.nearestKeyword(word)
		if keyword == "" || t.isCheckPrefix(word) {
			continue
		}
		text, hasColon := strings.CutPrefix(strings.TrimSpace(string(rest)), ":")
		if !hasColon && word+":" != keyword {
			continue // without a colon, anything but the exact keyword is taken for prose
		}
		looksLikeKeyword := hasColon && word == strings.ToUpper(word)
		if !t.fitsKeyword(keyword, strings.TrimLeft(text, "; \t"), looksLikeKeyword) {
			continue
		}
		if hasColon {
			word += string(rest[:bytes.IndexByte(rest, ':')+1])
		}
		r.add(t.at(line.Number), word, "%q is no directive, so the line is ignored; did you mean %q?", word, keyword)
	}
}

// firstWord returns the word that opens a line or its comment, if it has capitals only or a colon follows.
func firstWord(line []byte) (word string, rest []byte) {
	line = bytes.TrimLeft(line, commentMarks)
	end := 0
	capitals := true
	for ; end < len(line) && (isWordByte(line[end]) || line[end] == '-'); end++ {
		capitals = capitals && (line[end] < 'a' || line[end] > 'z')
	}
	rest = line[end:]
	if end < 3 || len(rest) == 0 || !capitals && rest[0] != ':' || bytes.HasPrefix(rest, []byte("::")) {
		return "", nil
	}
	return string(line[:end]), rest
}

func (l *linter) nearestKeyword(word string) string {
	if known, ok := l.nearest.Load(word); ok {
		return known.(string)
	}
	keyword := diag.Nearest(word+":", l.keywords)
	l.nearest.Store(word, keyword)
	return keyword
}

// isCheckPrefix reports whether a command gives a word to FileCheck as a prefix.
func (t *test) isCheckPrefix(word string) bool {
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t=,\"'", c) }
	for _, line := range t.script {
		if !strings.Contains(line.Text, "check-prefix") {
			continue
		}
		for prefix := range strings.FieldsFuncSeq(line.Text, isSeparator) {
			if word == prefix || strings.HasPrefix(word, prefix+"-") {
				return true
			}
		}
	}
	return false
}

var (
	commandStart = regexp.MustCompile(`^(%[{a-zA-Z]|(false|true)$|(echo|FileCheck|rm|mkdir) |` +
		`(not|env|cp|cd|cat|diff|grep) .*%)`)
	driverRule = regexp.MustCompile(`^(lin|win|cpu) *:|^[\d.]+$`)
)

// fitsKeyword reports whether text looks like what follows a keyword, and so is not prose. looksLikeKeyword says
// that the line starts with capitals and a colon; a condition then need not have a known name.
func (t *test) fitsKeyword(keyword, text string, looksLikeKeyword bool) bool {
	switch keyword {
	case directives.Run:
		return commandStart.MatchString(text) || looksLikeKeyword && strings.Contains(text, " %")
	case directives.RunIf:
		return strings.Contains(text, ",") && strings.Contains(text, "%")
	case directives.Define, directives.Redefine:
		return strings.HasPrefix(text, "%{")
	case directives.Requires, directives.Unsupported, directives.XFail:
		return text == "*" || t.isConditionList(text, looksLikeKeyword)
	}
	return driverRule.MatchString(text)
}

func (t *test) isConditionList(text string, looksLikeKeyword bool) bool {
	known := looksLikeKeyword || strings.Contains(text, "&&") || strings.Contains(text, "||")
	for entry := range strings.SplitSeq(text, ",") {
		expr, err := features.Parse(strings.TrimSpace(entry))
		if err != nil {
			return false
		}
		for _, name := range expr.Names() {
			known = known || t.linter.vocabulary.Has(name) || t.folder.defined.Has(name)
		}
	}
	return known
}
