package affected

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// addMentionsBySupport counts a support file as changed if it has the name of a changed one, since it may read that.
func (q *query) addMentionsBySupport() {
	for _, s := range q.index.suites {
		// A configuration names tests only to leave them out, and the record knows better what includes what.
		q.addMentions(slices.DeleteFunc(slices.Clone(s.support), isDocument), func(c *change) bool {
			return !c.isTest && (!IsSource(c.path) || s.Machine == nil)
		})
	}
}

// addMentionsOfTests finds the tests that may include a changed test, unless the record tells.
func (q *query) addMentionsOfTests() {
	var readers []string
	for _, t := range q.index.tests {
		if t.executes && t.compiled == nil {
			readers = append(readers, t.source[0])
		}
	}
	q.addMentions(readers, func(c *change) bool { return c.isTest })
}

// wordsOf returns the paths of the wanted changes, by the words that a text would have for them.
func wordsOf(changes []*change, isWanted func(*change) bool) map[string]string {
	words := map[string]string{}
	for _, c := range changes {
		if word := mentionOf(c.path); word != "" && !isDocument(c.path) && !isConfig(c.path) && isWanted(c) {
			words[word] = c.path
		}
	}
	return words
}

// addMentions adds the readers that have the name of a wanted change, and then those that have theirs.
func (q *query) addMentions(readers []string, isWanted func(*change) bool) {
	for searched := 0; searched < len(q.changes); {
		words := wordsOf(q.changes[searched:], isWanted)
		searched = len(q.changes)
		mentioned := make([]string, len(readers))
		inParallel(len(readers), func(i int) {
			if q.byPath[readers[i]] == nil {
				mentioned[i] = firstMention(readers[i], words, func(string) bool { return true })
			}
		})
		for i, path := range mentioned {
			if path != "" {
				q.add(readers[i], q.byPath[path])
			}
		}
	}
}

// isNameByte reports whether a byte may be part of a file's name, as text mentions it.
func isNameByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c >= 0x80 ||
		c == '_' || c == '-' || c == '.' || c == '+'
}

// mentionOf returns the word by which a text refers to a file: the last of its name, or a Python module's name.
func mentionOf(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".py")
	start := len(name)
	for start > 0 && isNameByte(name[start-1]) {
		start--
	}
	return name[start:]
}

// maxText is the size above which a file is taken for data, which mentions no other file.
const maxText = 1 << 20

// firstMention returns the file that the first word of a text stands for, of those that accept is true for.
func firstMention(path string, filesByWord map[string]string, accept func(file string) bool) string {
	if len(filesByWord) == 0 {
		return ""
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return ""
	}
	text, _ := os.ReadFile(path) // a file that cannot be read leads nowhere
	var lengths uint64           // of the words, so that most of the text needs no look-up
	for word := range filesByWord {
		lengths |= 1<<(len(word)%64) | 1<<((len(word)+len(".py"))%64)
	}
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isNameByte(text[end]); {
			end++
		}
		if end == start || lengths&(1<<((end-start)%64)) == 0 {
			continue
		}
		if file := filesByWord[strings.TrimSuffix(string(text[start:end]), ".py")]; file != "" && accept(file) {
			return file
		}
	}
	return ""
}
