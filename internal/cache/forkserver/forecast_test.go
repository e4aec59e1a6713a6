package forkserver

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSourcesShareAServerIfTheirRunLinesAndPrefixesAgree(t *testing.T) {
	const build, header = "// RUN: %{build}\n", "#include <sycl/sycl.hpp>\n"
	dir := t.TempDir()
	sources := []string{filepath.Join(dir, "missing")}
	for name, text := range map[string]string{
		"plain":         build + header + "int a;\n",
		"crlf":          "\ufeff// RUN: %{build}\r\n#include <sycl/sycl.hpp>\r\n#include <map>\r\n",
		"other options": "// RUN: %{build} -O0\n" + header,
		"other prefix":  build + "#define A\n" + header,
		"no header":     build + "int a;\n",
		"no header too": build + "int a;\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		sources = append(sources, path, path)
	}
	got := slices.Sorted(maps.Keys(sourcesThatShare(sources)))
	if want := []string{filepath.Join(dir, "crlf"), filepath.Join(dir, "plain")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
