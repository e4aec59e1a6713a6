package words

import (
	"runtime"
	"strings"
)

// JoinWindows joins arguments by the rules of Microsoft's C runtime. Like lit it
// also quotes those with "[" or ";", which MSYS programs would otherwise take apart.
func JoinWindows(words []string) string { return joinWindows(words, " \t\"[;", `\"`) }

// JoinCmd is [JoinWindows] for a line that cmd.exe reads first. cmd.exe still expands %NAME%.
func JoinCmd(words []string) string { return joinWindows(words, " \t\"[;&|<>^(),=", `""`) }

// JoinForUser returns a command to paste into this system's usual shell.
func JoinForUser(words []string) string {
	if runtime.GOOS == "windows" {
		return JoinCmd(words)
	}
	return Join(words)
}

func joinWindows(words []string, special, escapedQuote string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsAny(word, special) {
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
