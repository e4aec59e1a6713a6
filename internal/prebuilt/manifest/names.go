package manifest

import (
	"encoding/hex"
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A file's name need not be UTF-8, but JSON's strings are.
// So each invalid byte is stored as NUL, which no name holds, and two hex digits.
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
		invalid, _ := hex.DecodeString(escape[1:]) // the pattern admits only digits
		return string(invalid)
	})
}

// mapPaths returns a copy in which convert has been applied to the paths of tests, files and roots.
func (m *Manifest) mapPaths(convert func(string) string) *Manifest {
	convertAll := func(names []string) (converted []string) {
		for _, name := range names {
			converted = append(converted, convert(name))
		}
		return converted
	}
	result := newEmpty(m.Latest)
	result.Version = m.Version
	maps.Copy(result.Digests, convertKeys(m.Digests, convert))
	for id, original := range m.Builds {
		build := *original
		build.SourceRoot = convert(build.SourceRoot)
		build.ExecRoot = convert(build.ExecRoot)
		result.Builds[id] = &build
	}
	for name, original := range m.Tests {
		test := *original
		test.Files = convertAll(test.Files)
		test.Uses = convertAll(test.Uses)
		test.Inputs = convertKeys(test.Inputs, convert)
		result.Tests[convert(name)] = &test
	}
	for dir, files := range m.Shared {
		result.Shared[convert(dir)] = convertAll(files)
	}
	return result
}

// convertKeys returns nil for an empty map.
func convertKeys[V any](byName map[string]V, convert func(string) string) map[string]V {
	if len(byName) == 0 {
		return nil
	}
	converted := make(map[string]V, len(byName))
	for name, value := range byName {
		converted[convert(name)] = value
	}
	return converted
}
