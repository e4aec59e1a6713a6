package pyregex

import (
	"regexp"
	"strings"
)

var (
	namedBackreference = regexp.MustCompile(`^\(\?P=(\w+)\)`)
	leadingFlags       = regexp.MustCompile(`^(?:\(\?[aimsux]+\))+`)
	repeatCount        = regexp.MustCompile(`^\{(\d+|\d*,\d*)\}`)
)

// translate rewrites what Python spells differently from regexp2.
func translate(source string) string {
	var out strings.Builder
	flags := leadingFlags.FindString(source)
	for _, flag := range "imsx" {
		if strings.ContainsRune(flags, flag) {
			out.WriteString("(?" + string(flag) + ")")
		}
	}
	ascii := strings.Contains(flags, "a")
	verbose := strings.Contains(flags, "x")
	for rest := source[len(flags):]; rest != ""; {
		if verbose && rest[0] == '#' { // a comment may hold a bracket that begins no class
			_, rest, _ = strings.Cut(rest, "\n")
			out.WriteByte('\n')
			continue
		}
		text, length := translateNext(rest, ascii)
		out.WriteString(text)
		rest = rest[length:]
	}
	return out.String()
}

// asciiClasses holds what each escape stands for under Python's flag re.ASCII, as the inside of a class.
var asciiClasses = map[byte]string{
	'd': `0-9`, 'D': `\x00-/:-` + lastRune,
	's': `\t-\r `, 'S': `\x00-\x08\x0e-\x1f!-` + lastRune,
	'w': `0-9A-Z_a-z`, 'W': `\x00-/:-@\[-\^\x60{-` + lastRune,
}

const (
	lastRune      = "\U0010FFFF"
	asciiWord     = `[0-9A-Z_a-z]`
	asciiBoundary = `(?:(?<=` + asciiWord + `)(?!` + asciiWord + `)|(?<!` + asciiWord + `)(?=` + asciiWord + `))`
)

func translateNext(rest string, ascii bool) (text string, length int) {
	switch {
	case ascii && strings.HasPrefix(rest, `\b`):
		return asciiBoundary, 2
	case ascii && strings.HasPrefix(rest, `\B`):
		return "(?!" + asciiBoundary + ")", 2
	case ascii && rest[0] == '\\' && len(rest) > 1 && asciiClasses[rest[1]] != "":
		return "(?-i:[" + asciiClasses[rest[1]] + "])", 2
	case strings.HasPrefix(rest, "(?#") && strings.Contains(rest, ")"):
		return "", strings.Index(rest, ")") + 1
	case strings.HasPrefix(rest, `\Z`):
		return `\z`, 2
	case strings.HasPrefix(rest, `\_`):
		return "_", 2
	case rest[0] == '\\' && len(rest) > 1:
		return rest[:2], 2
	case rest[0] == '[':
		return translateClass(rest, ascii)
	case strings.HasPrefix(rest, "(?P<"):
		return "(?<", 4
	case strings.HasPrefix(rest, "{,") && repeatCount.MatchString(rest):
		return "{0,", 2
	case strings.HasPrefix(rest, "(?P="):
		if m := namedBackreference.FindStringSubmatch(rest); m != nil {
			return `\k<` + m[1] + ">", len(m[0])
		}
	}
	return rest[:1], 1
}

// translateClass escapes the brackets inside a class, which regexp2 would take for a subtraction.
func translateClass(rest string, ascii bool) (text string, length int) {
	first := 1
	if strings.HasPrefix(rest, "[^") {
		first = 2
	}
	out := []byte(rest[:first])
	for i := first; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\\' && i+1 < len(rest) && ascii && asciiClasses[rest[i+1]] != "":
			i++
			out = append(out, asciiClasses[rest[i]]...)
		case c == '\\' && i+1 < len(rest):
			i++
			out = append(out, c, rest[i])
		case c == ']' && i > first:
			return string(out) + "]", i + 1
		case c == '[' || c == ']':
			out = append(out, '\\', c)
		default:
			out = append(out, c)
		}
	}
	return string(out), len(rest)
}

// Literal returns the one text that a pattern matches, if it has no special meaning at all.
// Most substitution keys are like that, "%{build}" included, and need no regular expression.
func Literal(source string) (string, bool) {
	if strings.ContainsAny(source, `\.^$*+?()[|`) || source == "" {
		return "", false
	}
	for i := range len(source) {
		if source[i] == '{' && repeatCount.MatchString(source[i:]) {
			return "", false
		}
	}
	return source, true
}

// RequiredWord returns "opt" for a pattern of lit's tool form, `(?<!...)\bopt\b(?!...)`, and otherwise "".
// Text without that word cannot match, so callers can skip the regular expression for it.
func RequiredWord(source string) string {
	if m := toolForm.FindStringSubmatch(source); m != nil {
		return m[1]
	}
	return ""
}

const lookaroundBody = `(?:\((?:\\.|[^\\()])*\)|\[(?:\\.|[^\\\]])*\])`

var toolForm = regexp.MustCompile(
	`^(?:\(\?<!` + lookaroundBody + `\))?(?:%|\\\| )?\\b([\w-]+)\\b(?:\(\?!` + lookaroundBody + `\))?$`)
