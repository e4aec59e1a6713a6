package scriptcheck

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/directives"
)

var (
	// imageQuery matches a call with which a SYCL program asks whether it has code for a device.
	imageQuery       = regexp.MustCompile(`\b(is_compatible|has_kernel_bundle)\s*[<(]`)
	commentOrLiteral = regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`)
	localInclude     = regexp.MustCompile(`(?m)^\s*#\s*include\s*"([^"\n]+)"`)
)

// unlessDeliberate drops the faults of a test that looks for its images itself, and so may lack one on purpose.
func (s *Script) unlessDeliberate(faults []Fault) []Fault {
	if len(faults) > 0 && slices.ContainsFunc(s.sources(), callsImageQuery) {
		return nil
	}
	return faults
}

func callsImageQuery(source []byte) bool {
	return imageQuery.Match(commentOrLiteral.ReplaceAll(source, []byte(" ")))
}

// sources returns the text of the test, of the files that it includes, and of those under %S that it compiles.
func (s *Script) sources() [][]byte {
	own := s.Source()
	var names []string
	for _, include := range localInclude.FindAllSubmatch(own, -1) {
		names = append(names, string(include[1]))
	}
	for _, step := range s.Steps {
		for _, command := range step.Commands {
			for _, word := range command.Program {
				name, isBesideTest := strings.CutPrefix(word.Text, "%S/")
				if isBesideTest && s.compiles(command) {
					names = append(names, name)
				}
			}
		}
	}
	texts := [][]byte{own}
	for _, name := range names {
		text, _ := directives.ReadTest(filepath.Join(filepath.Dir(s.Path), name)) // the compiler reports a missing one
		texts = append(texts, text)
	}
	return texts
}
