package shellquote

import (
	"runtime"
	"strings"
)

// Windows joins arguments by the rules of Microsoft's C runtime. Like lit it
// also quotes those with "[" or ";", which MSYS programs would otherwise take apart.
func Windows(words []string) string { return joinWindows(words, " \t\"[;", `\"`) }

// Cmd is [Windows] for a line that cmd.exe reads first. Nothing keeps that from expanding %NAME%.
func Cmd(words []string) string { return joinWindows(words, " \t\"[;&|<>^(),=", `""`) }

// ForUser returns a command to paste into this system's usual shell.
func ForUser(words []string) string {
	if runtime.GOOS == "windows" {
		return Cmd(words)
	}
	return Join(words)
}

func joinWindows(words []string, special, escapedQuote string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.ContainsAny(word, special) {
			quoted[i] = quoteWindows(word, escapedQuote)
		}
	}
	return strings.Join(quoted, " ")
}

// quoteWindows doubles backslashes only in front of a quote, the closing one included.
func quoteWindows(word, escapedQuote string) string {
	parts := strings.Split(word, `"`)
	for i, part := range parts {
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return `"` + strings.Join(parts, escapedQuote) + `"`
}
