package affected

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/base/files"
)

// A resolver finds the real paths of many files in few folders. It is safe for concurrent use.
type resolver struct{ folders sync.Map }

// forms returns the path with the links in its folder resolved and, if it is a link itself, its target too.
// The file's state is nil if it does not exist.
func (r *resolver) forms(path string) (forms []string, state fs.FileInfo) {
	dir, name := filepath.Split(path) // which does not clean, because ".." after a link is not lexical
	resolved, known := r.folders.Load(dir)
	if !known {
		target, err := filepath.EvalSymlinks(dir)
		if err != nil {
			target = files.RealPath(dir)
		}
		resolved, _ = r.folders.LoadOrStore(dir, target)
	}
	forms = []string{filepath.Join(resolved.(string), name)}
	state, err := os.Lstat(forms[0])
	if err == nil && state.Mode()&fs.ModeSymlink != 0 {
		forms = append(forms, files.RealPath(forms[0]))
		state, err = os.Stat(forms[0])
	}
	if err != nil {
		return forms, nil
	}
	return forms, state
}

// separators may end a path within an argument, as in -Wl,-rpath,DIR or in a command for `sh -c`.
const separators = " \t,;=\"'()<>|" + string(filepath.ListSeparator)

// pathsIn returns everything in a word of a command that may be a path. Most of it is not, which does no harm.
func pathsIn(word string) (paths []string) {
	add := func(text string) {
		if wildcard := strings.IndexAny(text, "*?["); wildcard >= 0 {
			paths = append(paths, text)
			text = filepath.Dir(text[:wildcard] + "x")
		}
		if text != "" && text[0] != '-' {
			paths = append(paths, text)
		}
	}
	add(word)
	for _, part := range strings.FieldsFunc(word, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		if part != word {
			add(part)
		}
	}
	// An absolute path may have spaces, and may follow an option directly.
	for i := 1; i < len(word); i++ {
		followsOption := word[0] == '-' && !strings.ContainsAny(word[:i], `/\`)
		follows := followsOption || strings.IndexByte(separators, word[i-1]) >= 0
		if rest := word[i:]; follows && filepath.IsAbs(rest) {
			add(rest)
			for end := range len(rest) {
				if strings.IndexByte(separators, rest[end]) >= 0 {
					add(rest[:end])
				}
			}
		}
	}
	return paths
}
