package revision

import (
	"regexp"
	"strings"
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
	file.code = commentOrString.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '#' || strings.HasPrefix(token, `"""`) || strings.HasPrefix(token, `'''`) {
			return ""
		}
		file.strings = append(file.strings, token[1:len(token)-1])
		return token
	})
	return file
}
