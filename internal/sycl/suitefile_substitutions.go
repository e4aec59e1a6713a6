package sycl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/substitutions"
)

// mergeSubstitutions returns the file's entries, and those of the profile that have another key.
func (b *builder) mergeSubstitutions(ofProfile []substitutions.Entry) []substitutions.Entry {
	var pairs []string
	for _, path := range b.machine.file.unsafePaths {
		pairs = append(pairs, path, substitutions.Word(path))
	}
	quoter := strings.NewReplacer(pairs...)
	ofFile := slices.Clone(b.machine.file.Dir.Substitutions)
	for i := range ofFile {
		ofFile[i].Value = quoter.Replace(ofFile[i].Value)
	}
	var before, after []substitutions.Entry
	for _, entry := range ofProfile {
		isSame := func(other substitutions.Entry) bool { return sameKey(entry.Key, other.Key) }
		isPrefix := func(other substitutions.Entry) bool { return strings.HasPrefix(entry.Key, other.Key) }
		switch {
		case slices.ContainsFunc(ofFile, isSame):
		case slices.ContainsFunc(ofFile, isPrefix): // the file's %clang must not take a part of our %clangxx
			before = append(before, entry)
		default:
			after = append(after, entry)
		}
	}
	return slices.Concat(before, ofFile, after)
}

var toolInKey = regexp.MustCompile(`\\b([\w\\-]+)\\b`)

// sameKey also knows that lit.llvm spells the pattern of a tool's name differently.
func sameKey(a, b string) bool {
	essence := func(key string) string {
		if tool := toolInKey.FindStringSubmatch(key); tool != nil {
			key = tool[1]
		}
		return strings.ReplaceAll(key, `\`, "")
	}
	return essence(a) == essence(b)
}
