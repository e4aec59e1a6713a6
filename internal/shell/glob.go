package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/internal/proc"
)

// expand replaces each pattern with its matches, sorted and absolute. A pattern without matches stays as it is.
// It fails only if the machine is at fault.
func expand(ctx context.Context, dir string, words []Word) (_ []string, err error) {
	args := make([]string, 0, len(words))
	for _, w := range words {
		var matches []string
		if w.isPattern() {
			matches, err = glob(ctx, dir, w)
			if err != nil {
				return nil, err
			}
		}
		if len(matches) == 0 {
			args = append(args, w.Text)
		}
		args = append(args, matches...)
	}
	return args, nil
}

// glob matches one path element at a time, so that "**" does not cross directories and ".." stays as written.
func glob(ctx context.Context, dir string, w Word) ([]string, error) {
	volume := len(filepath.VolumeName(w.Text))
	root := len(w.Text) - len(strings.TrimLeftFunc(w.Text[volume:], isSeparator))
	paths := []string{proc.Resolve(dir, w.Text[:root])}
	for start := root; start <= len(w.Text) && len(paths) > 0; {
		end := start
		for end < len(w.Text) && !os.IsPathSeparator(w.Text[end]) {
			end++
		}
		name := Word{Text: w.Text[start:end], Quoted: w.Quoted[start:end]}
		start = end + 1
		var found []string
		for _, parent := range paths {
			if ctx.Err() != nil {
				break
			}
			matches, err := matchName(parent, name)
			if proc.IsHostFault(err) { // otherwise what cannot be read has no matches
				return nil, err
			}
			found = append(found, matches...)
		}
		paths = found
	}
	slices.Sort(paths)
	return paths, nil
}

// maxPatternSize is many times the longest name that a file can have.
const maxPatternSize = 4096

func matchName(parent string, name Word) (paths []string, err error) {
	if len(name.Text) > maxPatternSize {
		return nil, nil
	}
	pattern, wild := translatePattern(name)
	if !wild {
		path := proc.Resolve(parent, name.Text)
		if _, err := os.Lstat(path); err != nil {
			return nil, err
		}
		return []string{path}, nil
	}
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		hidden := entry.Name()[0] == '.' && name.Text[0] != '.'
		if !hidden && doublestar.MatchUnvalidated(foldCase(pattern), foldCase(entry.Name())) {
			paths = append(paths, proc.Resolve(parent, entry.Name()))
		}
	}
	return paths, err
}

func foldCase(name string) string {
	if onWindows {
		return strings.ToLower(name)
	}
	return name
}

// translatePattern writes one name of a path in doublestar's syntax, and reports whether it has wildcards.
func translatePattern(name Word) (pattern string, wild bool) {
	var out []byte
	classStart, classEnd := -1, -1
	for i, c := range []byte(name.Text) {
		special := false
		switch {
		case i <= classEnd:
			special = i == classEnd || c == '!' && i == classStart+1
		case name.Quoted[i]:
		case c == '*' && i > 0 && name.Text[i-1] == '*' && !name.Quoted[i-1]:
			continue
		case c == '[':
			classStart = i
			classEnd = endOfClass(name.Text, i)
			special = classEnd > 0
		default:
			special = c == '*' || c == '?'
		}
		wild = wild || special
		if !special && strings.IndexByte(`\*?[]{}^!`, c) >= 0 {
			out = append(out, '\\')
		}
		out = append(out, c)
	}
	return string(out), wild
}

// endOfClass finds the "]" that closes the "[" at open, or returns -1. A class has at least one member.
func endOfClass(text string, open int) int {
	first := open + 1
	if strings.HasPrefix(text[first:], "!") {
		first++
	}
	if first < len(text) {
		if i := strings.IndexByte(text[first+1:], ']'); i >= 0 {
			return first + 1 + i
		}
	}
	return -1
}
