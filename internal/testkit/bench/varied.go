//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed varied.txtar
var variedParts []byte

// The lengths of these lists and the number of parts have no common factor, so the combinations do not repeat soon.
var (
	elementTypes = []string{"int", "float", "unsigned", "long long", "unsigned long long"}
	testFlags    = []string{"", "", "", " -fsycl-device-code-split=per_kernel", "", "", " -O1"}
	// As in upstream's suite, most tests begin with the same header, but not all.
	firstLines = []string{core, core, core, wholeSYCL, core, core, core, core, defineThenCore, core, core}
)

const (
	core           = "#include <sycl/detail/core.hpp>"
	wholeSYCL      = "#include <sycl/sycl.hpp>"
	defineThenCore = "#define SYCL_DISABLE_IMAGE_ASPECT_WARNING\n" + core
)

const variedTest = `// RUN: %%{build}%s -o %%t.out
// RUN: %%{run} %%t.out

%s
%s

using T = %s;
constexpr size_t N = %d;

int main() {
  sycl::queue Q;
%s}
`

// writeVariedSuite writes a suite of different tests in upstream's style, which check their own results.
// A smaller suite is the start of a larger one.
func writeVariedSuite(dir string, count int) {
	check(os.MkdirAll(dir, 0o777))
	check(os.WriteFile(filepath.Join(dir, "e2elit.toml"), []byte("name = \"SYCL\"\nprofile = \"sycl\"\n"), 0o666))
	parts := txtar.Parse(variedParts).Files
	for i := range count {
		part := nth(parts, i)
		headers, body, _ := strings.Cut(string(part.Data), "\n\n")
		size := 16 * (i + 4)
		text := fmt.Sprintf(variedTest,
			nth(testFlags, i), nth(firstLines, i), headers, nth(elementTypes, i), size, body)
		check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s_%03d.cpp", part.Name, i)), []byte(text), 0o666))
	}
}

// nth goes round the list.
func nth[T any](list []T, i int) T { return list[i%len(list)] }
