package revision

import (
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// A pythonFile is the little that this package needs of Python's syntax.
type pythonFile struct {
	code    string   // the text without comments and triple-quoted strings
	strings []string // the other string literals, with their escapes as written
}

var commentOrString = regexp.MustCompile(
	`#.*|"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\(?s:.)|[^'\\\n])*'`)

func scanPython(text string) pythonFile {
	var file pythonFile
	file.code = commentOrString.ReplaceAllStringFunc(files.UnixLineEnds(text), func(token string) string {
		if token[0] == '#' || strings.HasPrefix(token, `"""`) || strings.HasPrefix(token, `'''`) {
			return ""
		}
		file.strings = append(file.strings, token[1:len(token)-1])
		return token
	})
	return file
}

// HasString reports whether the code of a Python file has a string literal with exactly this content.
func HasString(text, content string) bool { return slices.Contains(scanPython(text).strings, content) }

// statements splits the code into logical lines: a line break inside brackets does not end one.
func (f pythonFile) statements() (list []string) {
	blank := func(literal string) string { return strings.Repeat(" ", len(literal)) }
	withoutStrings := commentOrString.ReplaceAllStringFunc(f.code, blank)
	depth, start := 0, 0
	for i, c := range withoutStrings {
		switch {
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			depth = max(0, depth-1)
		case c == '\n' && depth == 0:
			list = append(list, strings.TrimSpace(f.code[start:i]))
			start = i + 1
		}
	}
	return append(list, strings.TrimSpace(f.code[start:]))
}
