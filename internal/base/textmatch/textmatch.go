// Package textmatch compares a text with several others.
package textmatch

import (
	"slices"
	"strings"
)

// HasAnyPrefix reports whether text begins with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// ContainsAny reports whether text contains one of the pieces.
func ContainsAny(text string, pieces ...string) bool {
	return slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(text, piece) })
}
