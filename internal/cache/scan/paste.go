package scan

import (
	"slices"
	"strings"
)

// queries are the operators that look for a file which the compiler does not report.
var queries = []string{"__has_include", "__has_include_next", "__has_embed"}

// notePiece keeps a word that could be pasted into one of the queries. They work only in
// conditions, so each piece must be written in a condition or in the body of a macro.
func (s *scanner) notePiece(token string) {
	switch {
	case !slices.Contains([]string{"if", "elif", "embed", "define"}, s.directive):
	case s.previous == [2]string{"#", "\n"}: // the directive's name
	case s.previous == [2]string{"define", "#"}:
		s.inParameters = strings.HasPrefix(s.lexer.rest, "(")
	case s.inParameters:
		s.parameters = append(s.parameters, token)
		s.inParameters = token != ")"
	case s.previous[0] == "struct": // libstdc++ has struct __has_##NAME, which is no condition
	case slices.Contains(queries, token) || slices.Contains(s.parameters, token):
	case slices.ContainsFunc(queries, func(query string) bool { return strings.Contains(query, token) }):
		if !slices.Contains(s.result.Pieces, token) {
			s.result.Pieces = append(s.result.Pieces, strings.Clone(token))
		}
	}
}

// MayPasteQuery reports whether the Pieces of all the files of a compile can spell __has_include or __has_embed.
func MayPasteQuery(pieces []string) bool {
	return slices.ContainsFunc(queries, func(query string) bool {
		spelled := make([]bool, len(query)+1) // by the length of a prefix
		spelled[0] = true
		for at := range len(query) {
			for _, piece := range pieces {
				if spelled[at] && strings.HasPrefix(query[at:], piece) {
					spelled[at+len(piece)] = true
				}
			}
		}
		return spelled[len(query)]
	})
}
