package manifest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/shell"
)

// Sources identifies the source files that tests are built from. It reads each file once, and is safe for
// concurrent use.
type Sources struct {
	Root     string   // the suite's source root
	files    sync.Map // by path in the suite, a func() sourceFile
	shortage shortage
}

type sourceFile struct {
	hash     string   // empty if it is not a regular file that can be read
	includes []string // the names in its #include and #embed lines
}

var includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(?:include|include_next|embed)[ \t]*["<]([^">\r\n]+)[">]`)

func (s *Sources) file(name string) sourceFile {
	read, _ := s.files.LoadOrStore(name, sync.OnceValue(func() (file sourceFile) {
		text, err := directives.ReadTest(filepath.Join(s.Root, filepath.FromSlash(name)))
		if err != nil {
			s.shortage.note(err)
			return file
		}
		// A checkout on another system may have other line ends.
		file.hash = fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
		for _, match := range includeLine.FindAllSubmatch(bytes.TrimPrefix(text, []byte("\uFEFF")), -1) {
			file.includes = append(file.includes, string(match[1]))
		}
		return file
	}))
	return read.(func() sourceFile)()
}

// Hash identifies the text of a file, by its path in the suite. It is empty if the file cannot be read.
func (s *Sources) Hash(name string) string { return s.file(name).hash }

// InputsOf returns the hashes of the other files of the suite that a test is built from: those that its build
// lines name, and those that any of them includes. It follows every #include, whatever #if surrounds it.
// The commands run in workDir.
func (s *Sources) InputsOf(test string, commands []string, workDir string) map[string]string {
	pending, folders := s.namedIn(commands, workDir)
	pending = append(pending, test)
	inputs := map[string]string{}
	for len(pending) > 0 {
		name := pending[0]
		pending = pending[1:]
		if inputs[name] != "" || !filepath.IsLocal(name) || InOutput(name) || s.Hash(name) == "" {
			continue
		}
		inputs[name] = s.Hash(name)
		for _, included := range s.file(name).includes {
			pending = append(pending, path.Join(path.Dir(name), included))
			for _, folder := range folders {
				pending = append(pending, path.Join(folder, included))
			}
		}
	}
	delete(inputs, test)
	return inputs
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
		for _, arg := range slices.Concat(line.Commands()...) {
			file := optionBeforePath.ReplaceAllString(arg, "")
			if !filepath.IsAbs(file) {
				file = filepath.Join(workDir, file)
			}
			name, err := filepath.Rel(s.Root, file)
			if err != nil || !filepath.IsLocal(name) {
				continue
			}
			name = filepath.ToSlash(name)
			if info, err := os.Stat(file); err == nil && info.IsDir() {
				folders = append(folders, name)
			} else if err == nil && looksLikeSource(name) {
				names = append(names, name)
			}
		}
	}
	return names, distinct(folders)
}
