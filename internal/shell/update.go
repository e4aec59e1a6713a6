package shell

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/proc"
)

// update makes a diff that failed pass next time, by copying the test's output over its reference.
func (s *Shell) update(st *stage) error {
	if strings.TrimSuffix(filepath.Base(st.name()), ".exe") == "split-file" {
		s.noteSplit(operands(st.args))
	}
	names := operands(st.args)
	// A diff behind "not" wants the files to differ, so copying would not make it pass.
	if st.status == 0 || st.shown[0].Text != "diff" || len(names) != 2 {
		return nil
	}
	a, b := proc.Resolve(s.dir, names[0]), proc.Resolve(s.dir, names[1])
	isReference := []func(string) bool{
		func(path string) bool { return s.findPart(path) != nil },
		func(path string) bool { return strings.HasSuffix(path, ".expected") },
		func(path string) bool { return !strings.Contains(path, ".tmp") },
	}
	for _, test := range isReference {
		switch first, second := test(a), test(b); {
		case first && !second:
			return s.replaceReference(a, b)
		case second && !first:
			return s.replaceReference(b, a)
		}
	}
	s.Note(fmt.Sprintf("update-diff-test: could not deduce source and target from %s and %s", names[0], names[1]))
	return nil
}

func operands(args []string) []string {
	isOption := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	return slices.DeleteFunc(slices.Clone(args[min(1, len(args)):]), isOption)
}

func (s *Shell) noteSplit(names []string) {
	if len(names) >= 2 && s.splitDir == "" && files.AreSame(proc.Resolve(s.dir, names[0]), s.options.UpdateTest) {
		s.splitDir = proc.Resolve(s.dir, names[1])
	}
}

// A part is a section of the test's file that split-file extracted. It holds the text around that section.
type part struct{ before, after string }

func (s *Shell) findPart(path string) *part {
	data, err := os.ReadFile(s.options.UpdateTest)
	if s.splitDir == "" || err != nil {
		return nil
	}
	var found *part
	text := string(data)
	offset := 0
	for line := range strings.Lines(text) {
		name, starts := partName(line)
		if starts && found != nil {
			found.after = text[offset:]
			break
		}
		offset += len(line)
		if starts && files.AreSame(path, proc.Resolve(s.splitDir, name)) {
			found = &part{before: strings.TrimSuffix(text[:offset], "\n") + "\n"}
		}
	}
	return found
}

// partName reads a line such as "//--- name" or "#--- name".
func partName(line string) (string, bool) {
	rest, slashes := strings.CutPrefix(line, "//")
	if !slashes {
		rest = line[1:]
	}
	name, ok := strings.CutPrefix(rest, "--- ")
	return strings.TrimSpace(name), ok
}

func (s *Shell) replaceReference(reference, output string) error {
	data, err := os.ReadFile(output)
	if err != nil {
		return fmt.Errorf("cannot update the test: %w", err)
	}
	text := string(data)
	description := reference
	if p := s.findPart(reference); p != nil {
		if text != "" && p.after != "" && !strings.HasSuffix(text, "\n") {
			text += "\n" // or the next part's heading would be lost
		}
		text = p.before + text + p.after
		reference = s.options.UpdateTest
		description = "slice in " + reference
	}
	if err := rewriteFile(reference, text); err != nil {
		return fmt.Errorf("cannot update the test: %w", err)
	}
	s.Note(fmt.Sprintf("update-diff-test: copied %s to %s", output, description))
	return nil
}

// rewriteFile replaces a file's text atomically, and keeps its permissions and the links to it.
func rewriteFile(path, text string) error {
	fill := func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return files.WriteAtomic(path, fill)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	if err := files.WriteAtomic(path, fill); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}
