package manifest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
)

// Sources identifies the source files that tests are built from. It reads a file again only if that has changed,
// and is safe for concurrent use. Files are named by their slash-separated paths from Root.
type Sources struct {
	Root     string   // the suite's source root
	files    sync.Map // by name, a sourceFile
	shortage shortage
}

type sourceFile struct {
	info     fs.FileInfo
	hash     string   // empty if it is not a regular file that can be read
	includes []string // the names in its #include and #embed lines
}

var includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(?:include|include_next|embed)[ \t]*["<]([^">\r\n]+)[">]`)

func (s *Sources) file(name string) (file sourceFile) {
	location := filepath.Join(s.Root, filepath.FromSlash(name))
	info, err := os.Stat(location)
	if err != nil {
		return file
	}
	if known, ok := s.files.Load(name); ok && !changed(known.(sourceFile).info, info) {
		return known.(sourceFile)
	}
	text, err := directives.ReadTest(location)
	if err != nil {
		s.shortage.note(err)
		return file
	}
	file.info = info
	// A checkout on another system may have other line ends.
	file.hash = fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
	for _, match := range includeLine.FindAllSubmatch(bytes.TrimPrefix(text, []byte("\uFEFF")), -1) {
		file.includes = append(file.includes, string(match[1]))
	}
	s.files.Store(name, file)
	return file
}

// Hash identifies the text of a file. It is empty if the file cannot be read.
func (s *Sources) Hash(name string) string { return s.file(name).hash }

// Changed returns the sources of a test that are not the ones in its record. A source outside the suite may be
// absent, because a machine that only runs tests need not have it.
func (s *Sources) Changed(test string, record *Test) (names []string) {
	if record.Source != "" && s.Hash(test) != record.Source {
		names = append(names, test)
	}
	for _, name := range slices.Sorted(maps.Keys(record.Inputs)) {
		if hash := s.Hash(name); hash != record.Inputs[name] && (hash != "" || filepath.IsLocal(name)) {
			names = append(names, name)
		}
	}
	return names
}

// InputsOf returns the hashes of a test and of the other files that it is built from: those of the suite that its
// build lines name, and those that any of them includes. It follows every #include, whatever #if surrounds it.
// The commands begin in workDir.
func (s *Sources) InputsOf(test string, commands []string, workDir string) map[string]string {
	pending, folders := s.namedIn(commands, workDir)
	pending = append(pending, test)
	inputs := map[string]string{}
	for len(pending) > 0 {
		name := pending[0]
		pending = pending[1:]
		file := s.file(name)
		if inputs[name] != "" || file.hash == "" || InOutput(name) {
			continue
		}
		inputs[name] = file.hash
		for _, included := range file.includes {
			found, absent := s.search(included, append([]string{path.Dir(name)}, folders...))
			pending = append(pending, found...)
			for _, name := range absent {
				inputs[name] = ""
			}
		}
	}
	return inputs
}

// search looks for an included file in each folder. If it is in any, absent lists the places that lack it.
func (s *Sources) search(included string, folders []string) (found, absent []string) {
	for _, folder := range folders {
		if name := path.Join(folder, included); s.Hash(name) != "" {
			found = append(found, name)
		} else if !InOutput(name) {
			absent = append(absent, name)
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found, absent
}

// optionBeforePath matches what an argument may have in front of a path, as in -I../include or --config=x.cfg.
var optionBeforePath = regexp.MustCompile(`^(@|-I|-isystem|-iquote|-include|-[-\w]+=)`)

// namedIn returns the source files and the folders of the suite that commands have as arguments.
func (s *Sources) namedIn(commands []string, workDir string) (names, folders []string) {
	for _, command := range commands {
		line, err := shell.Parse(command)
		if err != nil {
			continue // so it is not executed
		}
		for _, args := range line.Commands() {
			if len(args) == 2 && args[0] == "cd" {
				workDir = proc.Resolve(workDir, args[1])
			}
			for _, arg := range args {
				moreNames, moreFolders := s.namedBy(optionBeforePath.ReplaceAllString(arg, ""), workDir)
				names = append(names, moreNames...)
				folders = append(folders, moreFolders...)
			}
		}
	}
	return names, distinct(folders)
}

// namedBy returns what one argument, which may be a glob, names in the suite. Where tests run among their sources,
// a relative name may be something that a run has left there, so such a name must look like a source.
func (s *Sources) namedBy(arg, workDir string) (names, folders []string) {
	matches := []string{proc.Resolve(workDir, arg)}
	if strings.ContainsAny(arg, "*?") {
		globbed, _ := filepath.Glob(matches[0]) // a bad pattern names nothing more
		matches = append(matches, globbed...)
	}
	for _, match := range matches {
		name, err := filepath.Rel(s.Root, match)
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		name = filepath.ToSlash(name)
		if info, err := os.Stat(match); err == nil && info.IsDir() {
			folders = append(folders, name)
		} else if err == nil && (filepath.IsAbs(arg) || looksLikeSource(name)) {
			names = append(names, name)
		}
	}
	return names, folders
}
