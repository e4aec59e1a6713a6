package substitutions

import (
	"runtime"
	"strings"
)

// Marks that exist only while a line is expanded. They are Unicode noncharacters,
// which are set aside for such use and never occur in text.
const (
	hiddenPercent = "\uFDD0"
	wordStart     = "\uFDD1"
	wordEnd       = "\uFDD2"
)

const backslashEscapes = runtime.GOOS != "windows"

// Word marks text, typically a path, for use in a value. Wherever a test puts it, in quotes or
// not, [Table.Expand] writes it so that the shell reads it back unchanged and does not split it.
func Word(text string) string {
	// Within double quotes, Windows too has escapes, and \\server\$share would be changed by them.
	escapes := backslashEscapes && strings.Contains(text, `\`) ||
		strings.Contains(text, `\\`) || strings.Contains(text, `\$`)
	if !escapes && !strings.ContainsAny(text, " \t\n'\";&|<>*?[%") {
		return text
	}
	return wordStart + strings.ReplaceAll(text, "%", hiddenPercent) + wordEnd
}

// Plain returns a value without the marks of [Word], for display.
func Plain(value string) string {
	return strings.NewReplacer(wordStart, "", wordEnd, "", hiddenPercent, "%").Replace(value)
}

var (
	inSingleQuotes = strings.NewReplacer(`'`, `'"'"'`)
	inDoubleQuotes = strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`)
)

// quoteWords replaces each marked word with the spelling that suits the quotes around it.
func quoteWords(line string) string {
	if !strings.Contains(line, wordStart) {
		return line
	}
	var out strings.Builder
	var quote byte
	for line != "" {
		var before, word string
		var found bool
		before, line, found = strings.Cut(line, wordStart)
		out.WriteString(before)
		if !found {
			break
		}
		word, line, _ = strings.Cut(line, wordEnd)
		quote = openQuoteAfter(before, quote)
		switch quote {
		case '"':
			out.WriteString(inDoubleQuotes.Replace(word))
		case '\'':
			out.WriteString(inSingleQuotes.Replace(word))
		default:
			out.WriteString("'" + inSingleQuotes.Replace(word) + "'")
		}
	}
	return out.String()
}

// openQuoteAfter returns the quote that is open at the end of text, or 0, given the one open at its start.
func openQuoteAfter(text string, quote byte) byte {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && (quote == '"' || quote == 0 && backslashEscapes):
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	return quote
}
