package lint

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/suite"
)

func lintPath(t testing.TB, path string) *Result {
	t.Helper()
	quiet := suite.Options{Log: diag.Discard(), Printed: io.Discard}
	result, err := Run(t.Context(), Options{Paths: []string{path}, Suite: quiet})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// In testdata, a line ends in "  <= RULE: PIECE OF THE MESSAGE" for each finding that it should have.
var expectation = regexp.MustCompile(`^([-\w]+): (.*)$`)

type expected struct{ place, rule, piece string }

func unpack(t *testing.T, archive, root, ending string) (wants []expected) {
	t.Helper()
	files, err := txtar.ParseFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files.Files {
		lines := strings.Split(strings.TrimSuffix(string(file.Data), "\n"), "\n")
		for i, line := range lines {
			pieces := strings.Split(line, "  <= ")
			lines[i] = pieces[0]
			for _, piece := range pieces[1:] {
				m := expectation.FindStringSubmatch(piece)
				wants = append(wants, expected{fmt.Sprint(file.Name, ":", i+1), m[1], m[2]})
			}
		}
		text := strings.Join(lines, ending)
		if ending == "\r\n" && !strings.Contains(file.Name, "lit.") {
			text = "\uFEFF" + text
		}
		writeFile(t, filepath.Join(root, file.Name), text)
	}
	return wants
}

func TestRules(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	tested := map[string]bool{}
	for _, archive := range archives {
		for name, ending := range map[string]string{"LF": "\n", "CRLF and BOM": "\r\n"} {
			t.Run(filepath.Base(archive)+"/"+name, func(t *testing.T) {
				root := filepath.Join(t.TempDir(), "suite é")
				wants := unpack(t, archive, root, ending)
				for _, f := range lintPath(t, root).Findings {
					tested[f.Rule] = true
					file, _ := filepath.Rel(files.RealPath(root), f.File)
					place := fmt.Sprint(filepath.ToSlash(file), ":", f.Line)
					at := slices.IndexFunc(wants, func(w expected) bool {
						return w.place == place && w.rule == f.Rule && strings.Contains(f.Message, w.piece)
					})
					if at < 0 {
						t.Errorf("unexpected: %s: %s [%s]", place, f.Message, f.Rule)
					} else {
						wants = slices.Delete(wants, at, at+1)
					}
				}
				for _, w := range wants {
					t.Errorf("missing: %v", w)
				}
			})
		}
	}
	manual, err := os.ReadFile("../../docs/reference/lint.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range Rules {
		if !tested[rule.Name] || !strings.Contains(string(manual), "| `"+rule.Name+"` |") {
			t.Errorf("%s needs a case in testdata and a row in docs/reference/lint.md", rule.Name)
		}
	}
}

func TestOwnSuiteIsClean(t *testing.T) {
	result := lintPath(t, "../../test-e2e")
	if result.Tests < 30 {
		t.Errorf("only %d tests were linted", result.Tests)
	}
	for _, f := range result.Findings {
		t.Errorf("%s: %s [%s]", f.Position(), f.Message, f.Rule)
	}
}

// FuzzLint requires that any file is linted without a panic, with lines that it has, and that a fix is final.
func FuzzLint(f *testing.F) {
	files, err := txtar.ParseFile("testdata/commands.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range files.Files {
		f.Add(regexp.MustCompile(`  <= .*`).ReplaceAll(file.Data, nil))
	}
	root := f.TempDir()
	writeFile(f, filepath.Join(root, "e2elit.toml"), `profile = "sycl"`)
	writeFile(f, filepath.Join(root, "a.cpp"), "")
	l := lintPath(f, root).suites[0]
	source := &suite.Test{Suite: l.suite, Dir: l.suite.Root, Path: "a.cpp"}
	read := func(data []byte) *test { return readTest(l.folders[source.Dir], source, data) }
	f.Fuzz(func(t *testing.T, data []byte) {
		subject := read(data)
		for _, rule := range Rules {
			rule.check(subject, reporter{subject, rule.Name})
		}
		for _, finding := range subject.findings {
			if finding.Line > 1+strings.Count(string(data), "\n") {
				t.Errorf("%+v is past the end", finding)
			}
		}
		if change, _ := subject.migrate(); change != nil {
			fixed := read(change.after)
			if again, _ := fixed.migrate(); again != nil || len(fixed.faults) > len(subject.faults) {
				t.Errorf("the fix gives %q, with the faults %v and the further change %q",
					change.after, fixed.faults, again)
			}
		}
	})
}
