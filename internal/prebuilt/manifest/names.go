package manifest

import (
	"encoding/hex"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/e2elit/e2elit/internal/sycl"
)

// A file's name need not be UTF-8, but JSON's strings are. So each stray byte is stored as NUL, which no name holds, and two hex digits.
var escapedByte = regexp.MustCompile("\x00[89a-f][0-9a-f]")

func escapeName(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	var escaped strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && size == 1 {
			escaped.WriteString("\x00" + hex.EncodeToString([]byte{name[0]}))
		} else {
			escaped.WriteString(name[:size])
		}
		name = name[size:]
	}
	return escaped.String()
}

func unescapeName(name string) string {
	return escapedByte.ReplaceAllStringFunc(name, func(escape string) string {
		stray, _ := hex.DecodeString(escape[1:]) // the pattern admits only digits
		return string(stray)
	})
}

// respelled returns a copy in which the paths of tests, files and roots have been through spell.
func (m *Manifest) respelled(spell func(string) string) *Manifest {
	spellAll := func(names []string) (spelled []string) {
		for _, name := range names {
			spelled = append(spelled, spell(name))
		}
		return spelled
	}
	to := &Manifest{Version: m.Version, Latest: m.Latest, Builds: map[string]*sycl.Build{}, Tests: map[string]*Test{}, Shared: map[string][]string{}}
	for id, original := range m.Builds {
		build := *original
		build.SourceRoot, build.ExecRoot = spell(build.SourceRoot), spell(build.ExecRoot)
		to.Builds[id] = &build
	}
	for name, original := range m.Tests {
		test := *original
		test.Files = spellAll(test.Files)
		to.Tests[spell(name)] = &test
	}
	for dir, files := range m.Shared {
		to.Shared[spell(dir)] = spellAll(files)
	}
	return to
}
