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
	case s.mayBePasted(token):
		if !slices.Contains(s.result.Pieces, token) {
			s.result.Pieces = append(s.result.Pieces, strings.Clone(token))
		}
	}
}

// separators are punctuation that no macro can take away from a word, unlike a comma or a parenthesis.
const separators = "=&*+-./<>[]{};!~?|^"

// mayBePasted reports whether the current token fits into one of the queries. Only
// the first piece may follow a separator, and only the last may stand before one.
func (s *scanner) mayBePasted(token string) bool {
	s.lexer.skipBlanks()
	mustStart := strings.ContainsAny(s.previous[0][:1], separators)
	mustEnd := s.lexer.rest != "" && strings.ContainsAny(s.lexer.rest[:1], separators)
	return slices.ContainsFunc(queries, func(query string) bool {
		return strings.Contains(query, token) &&
			(!mustStart || strings.HasPrefix(query, token)) && (!mustEnd || strings.HasSuffix(query, token))
	})
}

// SpellQuery returns pieces that together spell __has_include or __has_embed, in order, or nil if none do.
// It takes the Pieces of all the files of a compile.
func SpellQuery(pieces []string) []string {
	for _, query := range queries {
		spellings := map[int][]string{0: {}} // by the length of a prefix
		for at := range len(query) {
			for _, piece := range pieces {
				end := at + len(piece)
				if spellings[at] != nil && spellings[end] == nil && strings.HasPrefix(query[at:], piece) {
					spellings[end] = append(slices.Clone(spellings[at]), piece)
				}
			}
		}
		if spelling := spellings[len(query)]; spelling != nil {
			return spelling
		}
	}
	return nil
}
