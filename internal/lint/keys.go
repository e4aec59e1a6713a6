package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/sycl"
)

var keyLike = regexp.MustCompile(`^%(\{[_a-zA-Z][-_:0-9a-zA-Z]*\}|[A-Za-z]\w*)`)

// checkKeys looks at what is left of each line once its definitions are filled in.
func checkKeys(t *test, r reporter) {
	for _, step := range t.steps {
		text := step.Text.S
		for i := 0; i < len(text); i++ {
			if text[i] != '%' {
				continue
			}
			if strings.HasPrefix(text[i:], "%%") {
				i++
			} else if word := keyLike.FindString(text[i:]); word != "" {
				if message := t.keyProblem(step, i, word); message != "" {
					r.add(positionOf(step.Text.Origin(i)), word, "%s", message)
				}
			}
		}
	}
}

// keyProblem returns what is wrong with the word at an index of a step's text, or "".
func (t *test) keyProblem(step *runline.Step, index int, word string) string {
	text := step.Text.S[index:]
	key := t.folder.keyAt(text)
	isRun := word == sycl.RunMarker && t.linter.scope == syclSuites
	isSyntax := word == "%if" || word == "%else" || strings.HasPrefix(word, "%{readfile:")
	switch {
	case isRun && step.Text.Origin(index).Line != step.Line:
		return "%{run} works only where a RUN line spells it out, not inside a substitution"
	case isRun || len(key) >= len(word) || isSyntax || t.matchesKeyPattern(text):
		return ""
	case key == "" && strings.HasPrefix(word, "%T"):
		return "%T is no longer supported, as in lit 22; " +
			"make a folder named after %t, such as %t.dir, or give --percent-T"
	case word[1] == '{':
		return fmt.Sprintf("unknown substitution %s%s", word, t.keyHint(word, key))
	}
	// A bare % may belong to printf or a pattern, and tests append text to keys on purpose,
	// as in %t1.out and %cxx_std_optionc++17.
	hint := t.keyHint(word, key)
	looksLikeKey := len(word) > 5 && strings.Contains(word[3:], "_")
	switch {
	case key == "" && (hint != "" || looksLikeKey):
		return fmt.Sprintf("unknown substitution %s%s", word, hint)
	case key != "" && (hint != "" || looksLikeKey && key == "%s" && word[2] != '_'):
		return fmt.Sprintf("unknown substitution %s, which is read as %s followed by %q%s",
			word, key, word[len(key):], hint)
	}
	return ""
}

func (t *test) matchesKeyPattern(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return slices.ContainsFunc(t.folder.keyPatterns, func(pattern *pyregex.Pattern) bool {
		found, _ := pattern.Search(word) // a pattern that takes too long matches nothing
		return found
	})
}

// keyHint suggests a key near a word, other than the one that the word begins with.
func (t *test) keyHint(word, prefix string) string {
	if len(word) < 4 || prefix == "%t" && !isLetter(word[2]) {
		return ""
	}
	known := slices.DeleteFunc(slices.Clone(t.folder.keys), func(key string) bool { return len(key) < 4 })
	if t.linter.scope == syclSuites {
		known = append(known, sycl.RunMarker)
	}
	for _, line := range t.script {
		if line.Name == word {
			return fmt.Sprintf("; it is not defined until line %d", line.Number)
		} else if line.Name != "" {
			known = append(known, line.Name)
		}
	}
	nearest := diag.Nearest(word, known)
	for _, respelt := range []string{"%{" + word[1:] + "}", "%" + strings.Trim(word, "%{}")} {
		if slices.Contains(known, respelt) {
			nearest = respelt
		}
	}
	if nearest == "" || nearest == prefix || word[1] != '{' && nearest[1] == '{' && nearest != "%{"+word[1:]+"}" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

var percents = regexp.MustCompile(`%{2,}`)

// checkPercents reports %%s on a %{run} line, which is unescaped twice. It accepts %%%%s, the way around that.
func checkPercents(t *test, r reporter) {
	for _, step := range t.steps {
		line := step.Line
		if !strings.Contains(line.Text, "%%") || !strings.Contains(line.Text, sycl.RunMarker) {
			continue
		}
		for _, m := range percents.FindAllStringIndex(line.Text, -1) {
			if key := t.folder.keyAt(line.Text[m[1]-1:]); key != "" && m[1]-m[0] == 2 {
				r.add(positionOf(runline.Place{Line: line, Index: m[0]}), "%"+key,
					"a %%{run} line is unescaped twice, so %%%s is replaced like %s; write %%%%%%%s", key, key, key)
			}
		}
	}
}
