package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

func TestReleasedGoAPIIsKept(t *testing.T) {
	const checkout = "../../.."
	files, err := filepath.Glob(checkout + "/cmd/e2elit/testdata/released/*/api/*" + fileSuffix)
	if err != nil || len(files) == 0 {
		t.Fatalf("no release's API was found (%v)", err)
	}
	today, err := loadModule(checkout)
	if err != nil {
		t.Fatal(err)
	}
	// `go test` reuses a result unless a file or folder that the test itself opened has changed.
	for _, folder := range today.folders {
		if _, err := os.ReadDir(folder); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range files {
		release := filepath.Base(filepath.Dir(filepath.Dir(file)))
		name := strings.TrimSuffix(filepath.Base(file), fileSuffix)
		t.Run(release+"/"+name, func(t *testing.T) {
			released, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			current, err := today.declarations(name)
			if err != nil {
				t.Fatal(err)
			}
			report := apidiff.Changes(typeCheck(t, today, name, released), typeCheck(t, today, name, current))
			for _, change := range report.Changes {
				if !change.Compatible {
					t.Error(change.Message)
				}
			}
		})
	}
}

func typeCheck(t *testing.T, m *module, name string, source []byte) *types.Package {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name+fileSuffix, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: m.importer, IgnoreFuncBodies: true}
	pkg, err := config.Check(modulePath+"/"+name, positions, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}
