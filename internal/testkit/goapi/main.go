// Command goapi writes the API of e2elit's public packages as Go declarations, one file for each package.
// Its test compares those of each release with today's.
//
//	go run ./internal/testkit/goapi CHECKOUT OUTPUT-FOLDER
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	modulePath = "github.com/e2elit/e2elit"
	fileSuffix = ".go.txt"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: goapi CHECKOUT OUTPUT-FOLDER")
	}
	if err := writeAll(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func writeAll(checkout, folder string) error {
	m, err := loadModule(checkout)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, name := range m.public {
		text, err := m.declarations(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, name+fileSuffix), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// A module is a compiled checkout.
type module struct {
	importer types.Importer
	public   []string // the packages that other modules can import, relative to modulePath
	folders  []string // of those packages and of the module's packages that they import
}

func loadModule(checkout string) (*module, error) {
	m := &module{}
	all, err := listPackages(checkout, "./...")
	if err != nil {
		return nil, err
	}
	args := []string{"-export", "-deps"}
	for _, p := range all {
		if p.Name != "main" && !isInternal(p.ImportPath) {
			m.public = append(m.public, strings.TrimPrefix(p.ImportPath, modulePath+"/"))
			args = append(args, p.ImportPath)
		}
	}
	compiled, err := listPackages(checkout, args...)
	if err != nil {
		return nil, err
	}
	exportFiles := map[string]string{}
	for _, p := range compiled {
		exportFiles[p.ImportPath] = p.Export
		if strings.HasPrefix(p.ImportPath, modulePath) {
			m.folders = append(m.folders, p.Dir)
		}
	}
	m.importer = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})
	return m, nil
}

func isInternal(importPath string) bool {
	return strings.HasPrefix(importPath, modulePath+"/internal/")
}

type listedPackage struct{ ImportPath, Name, Dir, Export string }

func listPackages(checkout string, args ...string) (packages []listedPackage, err error) {
	command := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Dir,Export"}, args...)...)
	command.Dir = checkout
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list in %s: %w", checkout, err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}
