package substitutions

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
)

// Paths are what the built-in substitutions are made from.
type Paths struct {
	Source   string // the test file
	TempBase string // %t without ".tmp"
	// ExternalShell gives the paths as lit gives them to bash: with forward slashes, and not marked by [Word].
	ExternalShell bool
	// ForwardSlashes gives paths and %{fs-sep} with forward slashes on Windows too.
	ForwardSlashes bool
	// PercentT adds %T, the folder of %t, and its variants, as lit had them before version 22.
	PercentT bool
}

// pathKeys holds the spellings of %s, %S, %p, %t and %T, in lit's order.
var pathKeys = func() (keys [5][6]string) {
	for i, x := range []string{"s", "S", "p", "t", "T"} {
		keys[i] = [6]string{
			"%" + x, "%/" + x,
			"%{" + x + ":real}", "%{/" + x + ":real}",
			"%{/" + x + ":regex_replacement}", "%:" + x,
		}
	}
	return keys
}()

var forRegexReplacement = strings.NewReplacer("@", `\@`, "&", `\&`)

// Builtins returns lit's own substitutions for one test. They go after a suite's.
func Builtins(p Paths) []Entry {
	word := Word
	source := p.Source
	temp := p.TempBase + ".tmp"
	paths := []string{source, filepath.Dir(source), filepath.Dir(source), temp}
	if p.PercentT {
		paths = append(paths, filepath.Dir(temp))
	}
	if p.ExternalShell {
		word = func(path string) string { return path }
	}
	if p.ExternalShell || p.ForwardSlashes {
		temp = forwardSlashes(temp)
		for i := range paths {
			paths[i] = forwardSlashes(paths[i])
		}
	}
	separator := string(filepath.Separator)
	if p.ForwardSlashes {
		separator = "/"
	}
	stem := word(filepath.Base(p.TempBase))
	entries := append(make([]Entry, 0, 9+len(pathKeys)*len(pathKeys[0])),
		Entry{Key: "%{pathsep}", Value: string(os.PathListSeparator)},
		Entry{Key: "%basename_t", Value: stem},
		Entry{Key: "%{s:basename}", Value: word(filepath.Base(source))},
		Entry{Key: "%{s:stem}", Value: word(withoutExtension(filepath.Base(source)))},
		Entry{Key: "%{t:stem}", Value: stem},
		Entry{Key: "%{fs-src-root}", Value: filepath.VolumeName(source) + separator},
		Entry{Key: "%{fs-tmp-root}", Value: filepath.VolumeName(temp) + separator},
		Entry{Key: "%{fs-sep}", Value: separator},
		Entry{Key: "%/et", Value: word(strings.ReplaceAll(temp, `\`, strings.Repeat(`\`, 8)))},
	)
	for i, path := range paths {
		keys := &pathKeys[i]
		slashed := forwardSlashes(path)
		entries = append(entries,
			Entry{Key: keys[0], Value: word(path)},
			Entry{Key: keys[1], Value: word(slashed)},
			Entry{Key: keys[2], lazy: func() string { return word(files.RealPath(path)) }},
			Entry{Key: keys[3], lazy: func() string { return word(forwardSlashes(files.RealPath(path))) }},
			Entry{Key: keys[4], lazy: func() string { return word(forRegexReplacement.Replace(slashed)) }},
			Entry{Key: keys[5], lazy: func() string { return word(withoutRoot(slashed)) }},
		)
	}
	return entries
}

func forwardSlashes(path string) string { return strings.ReplaceAll(path, `\`, "/") }

// withoutExtension is Python's splitext, for which leading dots begin no extension.
func withoutExtension(name string) string {
	return strings.TrimSuffix(name, filepath.Ext(strings.TrimLeft(name, ".")))
}

// withoutRoot turns "/a/b" into "a/b" and "C:/a" into "C/a".
func withoutRoot(path string) string {
	if filepath.VolumeName(path) != "" {
		return strings.Replace(path, ":", "", 1)
	}
	return strings.TrimPrefix(path, "/")
}
