package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const modulePath = "github.com/e2elit/e2elit/"

// layers lists the folders from the top down. A folder may import itself and those below it.
var layers = []string{
	"cmd", "packaging",
	"internal/cli", "internal/run", "internal/inspect", "internal/lint", "internal/workspace", "internal/prebuilt",
	"internal/affected", "internal/plan", "internal/gtest", "internal/suite", "internal/sycl",
	"internal/report", "runner", "internal/config", "internal/directives", "devices", "substitutions",
	"features", "internal/cache", "internal/shell", "internal/proc", "internal/base",
}

// testkit is outside the layers: it may import anything, and only tests may import it.
const testkit = "internal/testkit"

func isIn(folder, name string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(folder string) bool { return isIn(folder, name) })
}

// importFault says what is wrong with an import of one of our packages, or returns "".
func importFault(file, imported string) string {
	switch {
	case isIn(testkit, file):
		return ""
	case isIn(testkit, imported) && strings.HasSuffix(file, "_test.go"):
		return ""
	case isIn(testkit, imported):
		return "only tests may import it"
	case layerOf(imported) < layerOf(file):
		return "that is a higher layer"
	}
	return ""
}

func TestImportRule(t *testing.T) {
	for _, c := range []struct {
		file, imported string
		allowed        bool
	}{
		{"internal/plan/plan.go", "internal/sycl/vocabulary", true},
		{"internal/report/console/a.go", "internal/report", true},
		{"internal/sycl/a.go", "internal/prebuilt/manifest", false},
		{"internal/sycl/a_test.go", "internal/plan", false},
		{"runner/a.go", "internal/run/testrun", false},
		{"runner/a.go", "internal/testkit/testenv", false},
		{"runner/a_test.go", "internal/testkit/testenv", true},
	} {
		if fault := importFault(c.file, c.imported); (fault == "") != c.allowed {
			t.Errorf("%s imports %s: %q", c.file, c.imported, fault)
		}
	}
}

// TestImportsPointDown reads the files themselves, so it also covers those for other systems.
func TestImportsPointDown(t *testing.T) {
	repository, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(file) != ".go":
			return nil
		case layerOf(file) < 0 && !isIn(testkit, file):
			t.Errorf("%s is in no layer; add its folder here and to docs/contributing/architecture.md", file)
		}
		for _, imported := range ownImports(t, file) {
			checked++
			if fault := importFault(file, imported); fault != "" {
				t.Errorf("%s imports %s, but %s", file, imported, fault)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

// ownImports returns the packages of this module that a file imports.
func ownImports(t *testing.T, file string) (names []string) {
	parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range parsed.Imports {
		full, _ := strconv.Unquote(spec.Path.Value) // the parser has checked the quotes
		if name, own := strings.CutPrefix(full, modulePath); own {
			names = append(names, name)
		}
	}
	return names
}

func TestArchitecturePageListsTheLayersInOrder(t *testing.T) {
	page, err := os.ReadFile("../../docs/contributing/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rest := string(page)
	for _, folder := range layers[2:] {
		var found bool
		if _, rest, found = strings.Cut(rest, "\n| `"+folder+"` |"); !found {
			t.Fatalf("the table of layers lacks %s, or has it out of order", folder)
		}
	}
}
