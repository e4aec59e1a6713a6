package cause

import (
	"regexp"
	"strings"
	"unicode"
)

// The limits are in characters.
const (
	maxSignature = 200
	maxMessage   = 400
)

// particulars are the parts of a message that differ between tests, machines and runs with one cause.
var particulars = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(` \(aka '[^']*'\)`), ""},
	// A relative path stays, because it names what is missing in "'sycl/x.hpp' file not found".
	{regexp.MustCompile(`(['"` + "`" + `])(?:/|[A-Za-z]:[/\\])[^'"` + "`" + `]+`), "$1<path>"},
	{regexp.MustCompile(`(^|[\s(=\[,])(?:\.{0,2}/|[A-Za-z]:[/\\])[^\s'"(),:;\]]+`), "$1<path>"},
	{regexp.MustCompile(`\b_ZTS\w+`), "<kernel>"},
	{regexp.MustCompile(`\b0[xX][0-9a-fA-F]+\b|\b[0-9a-fA-F]{8,}\b`), "N"},
	{regexp.MustCompile(`(^|[^\w.])-?\d+(?:\.\d+)*(?:[eE][-+]?\d+)?[a-zA-Z]{0,3}\b`), "${1}N"},
	{regexp.MustCompile(`\bN(?:,? +N\b|,N\b)+`), "N"}, // a list of any length
}

// generalize turns a message into a signature.
func (r reader) generalize(message string) string {
	message = withoutTemplateArguments(message)
	for _, particular := range particulars {
		message = particular.pattern.ReplaceAllString(message, particular.replacement)
	}
	words := strings.Fields(message)
	for i, word := range words {
		if strings.Contains(r.testFile, ".") && strings.Contains(word, r.testFile) { // a bare name could be any word
			words[i] = "<test>"
		}
	}
	return strings.Join(words, " ")
}

// withoutTemplateArguments empties the angle brackets of C++ types: each test instantiates a faulty template
// with types of its own. A "<" that is never closed is a comparison.
func withoutTemplateArguments(message string) string {
	var kept []byte
	var open []int // for each "<" after a name, the length of kept
	for i := range len(message) {
		c := message[i]
		closes := c == '>' && len(open) > 0 && message[i-1] != '-' && message[i-1] != ' '
		if closes {
			kept = kept[:open[len(open)-1]]
			open = open[:len(open)-1]
		}
		kept = append(kept, c)
		if c == '<' && i > 0 && isNameByte(message[i-1]) {
			open = append(open, len(kept))
		}
	}
	return string(kept)
}

func isNameByte(c byte) bool {
	return c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

var place = regexp.MustCompile(`^(?:[A-Za-z]:)?[^:]*\.\w+:\d+(?::\d+)?: `)

// withoutPlace removes the "file:line: " that a message begins with.
func withoutPlace(message string) string { return place.ReplaceAllString(message, "") }

// shorten returns one printable line of valid UTF-8, with at most limit characters.
func shorten(text string, limit int) string {
	characters := []rune(text)
	if len(characters) > limit {
		characters = append(characters[:limit-1], '…')
	}
	for i, c := range characters {
		if unicode.IsControl(c) {
			characters[i] = ' '
		}
	}
	return string(characters)
}
