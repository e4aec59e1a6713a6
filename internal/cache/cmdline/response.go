package cmdline

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/refusal"
)

const (
	maxResponseDepth = 8
	maxResponseFiles = 64
)

// expand replaces each @file with its words.
func (p *parser) expand(dir string, args []string, depth int) ([]string, error) {
	var expanded []string
	for _, arg := range args {
		name, ok := strings.CutPrefix(arg, "@")
		if !ok {
			expanded = append(expanded, arg)
			continue
		}
		// Drivers disagree on what a nested relative name is relative to.
		if depth > maxResponseDepth || len(p.line.Files) > maxResponseFiles || depth > 0 && !filepath.IsAbs(name) {
			return nil, refusal.New("response files are too many, or nested too deeply or by a relative name", name)
		}
		text, err := readResponse(dir, name)
		if err != nil {
			return nil, err
		}
		p.line.Files = append(p.line.Files, name)
		words, err := p.expand(dir, Split(text), depth+1)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, words...)
	}
	return expanded, nil
}

func readResponse(dir, name string) (string, error) {
	path := name
	if !filepath.IsAbs(name) {
		path = dir + "/" + name
	}
	// Reading a pipe would take its contents away from the compiler.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/") {
		if data, err := os.ReadFile(path); err == nil && !strings.Contains(string(data), "\x00") {
			return string(data), nil
		}
	}
	return "", refusal.New("cannot read a response file", name)
}

// Split divides text into words as LLVM does for response files and for the output of -###:
// either kind of quote groups, and a backslash protects the next character everywhere.
func Split(text string) []string {
	text = strings.TrimPrefix(text, "\uFEFF")
	var words []string
	var word strings.Builder
	var quote byte
	flush := func() {
		if word.Len() > 0 {
			words = append(words, word.String())
			word.Reset()
		}
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			word.WriteByte(text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t' || c == '\r' || c == '\n'):
			flush()
		default:
			word.WriteByte(c)
		}
	}
	flush()
	return words
}
