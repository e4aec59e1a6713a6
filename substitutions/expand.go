package substitutions

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/pyregex"
)

// The limits are far above real use. They stop a recursive definition before it fills the memory.
const (
	maxLine   = 4 << 20
	maxScript = 64 << 20
	maxRounds = 1000
)

const recursionHint = "does a substitution contain itself?"

// lineStart goes in front of a line while it is expanded. lit has a label there,
// so a key anchored by ^ never matches the start of a command.
const lineStart = "\x00 "

var bracedKey = regexp.MustCompile(`%\{[_a-zA-Z][-_:0-9a-zA-Z]*\}`)

// Expand resolves %if against the available features and applies the table.
func (t *Table) Expand(line string, available features.Set) (string, error) {
	expanded, err := t.expandFully(lineStart+line, available)
	t.produced += len(expanded)
	if errors.Is(err, pyregex.ErrTooLong) || t.produced > maxScript {
		return "", fmt.Errorf("the expansion passes the limit of %d MiB a line or %d MiB a test; %s",
			maxLine>>20, maxScript>>20, recursionHint)
	}
	if err != nil {
		return "", err
	}
	if t.OnUnknown != nil && strings.Contains(expanded, "%{") {
		for _, key := range bracedKey.FindAllString(expanded, -1) {
			if !strings.HasPrefix(key, "%{readfile:") { // the shell expands that one
				t.OnUnknown(key)
			}
		}
	}
	expanded = strings.TrimSpace(strings.TrimPrefix(expanded, lineStart[:1]))
	return strings.ReplaceAll(quoteWords(expanded), hiddenPercent, "%"), nil
}

func (t *Table) expandFully(line string, available features.Set) (string, error) {
	next, err := t.expandOnce(line, available)
	if t.RecursionLimit == nil {
		return next, err
	}
	limit := min(*t.RecursionLimit, maxRounds)
	for round := 0; err == nil && next != line; round++ {
		if round == limit {
			return "", fmt.Errorf("the line still changes after %d rounds of substitution; %s", limit, recursionHint)
		}
		line = next
		next, err = t.expandOnce(line, available)
	}
	return next, err
}

func (t *Table) expandOnce(line string, available features.Set) (string, error) {
	line, strayIf, err := t.resolveIfs(hidePercents(line), available)
	for i := 0; err == nil && i < len(t.entries); i++ {
		line, err = t.entries[i].apply(line)
		if len(line) > maxLine {
			err = pyregex.ErrTooLong
		}
	}
	switch {
	case err != nil:
		return "", err
	case strayIf != "" && strings.Contains(line, strayIf):
		return "", fmt.Errorf("%q is neither a substitution nor a condition; write a space after %%if", strayIf)
	case strings.Contains(line, "%T"):
		return "", errors.New("%T is no longer supported, as in lit 22; " +
			"make a directory named after %t, such as %t.dir, or give --percent-T")
	}
	return strings.TrimRightFunc(line, unicode.IsSpace), nil
}

func hidePercents(line string) string { return strings.ReplaceAll(line, "%%", hiddenPercent) }
