//go:build conformance && unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestConformanceOfExplainAndMatrix runs the kit's suite on each of its machines, and compares the
// predictions with the verdicts and with what the kit's stand-in compiler and programs logged.
func TestConformanceOfExplainAndMatrix(t *testing.T) {
	kit := filepath.Join(os.Getenv("E2ELIT_SHARED"), "conformance", "sycl")
	listings, err := filepath.Glob(filepath.Join(kit, "machines", "*.txt"))
	if err != nil || len(listings) == 0 || !filepath.IsAbs(kit) {
		t.Fatalf("there is no conformance kit at %s; "+
			"set E2ELIT_SHARED to the absolute path of the folder that holds conformance/", kit)
	}
	for _, listing := range listings {
		t.Run(strings.TrimSuffix(filepath.Base(listing), ".txt"), func(t *testing.T) {
			t.Parallel()
			// A feature that a listing does not show must be undecided, whether the toolchain has it or not.
			t.Run("whole-toolchain", func(t *testing.T) { kitComparison(t, kit, listing).check() })
			t.Run("bare-toolchain", func(t *testing.T) {
				missing := []string{"level_zero", "cuda", "hip", "xpti", "jit", "preview", "zstd", "assertions"}
				kitComparison(t, kit, listing, missing...).check()
			})
		})
	}
}

// kitComparison copies the kit's suite, and installs the kit's toolchain as one machine without some components.
func kitComparison(t *testing.T, kit, listing string, missing ...string) *comparison {
	t.Helper()
	c := newComparison(t)
	c.listing = listing
	c.trace = filepath.Join(c.toolchain, "trace")
	c.traceFilter = c.suite
	must(t, os.CopyFS(c.suite, os.DirFS(filepath.Join(kit, "suite"))))
	c.output("sh", append([]string{filepath.Join(kit, "toolchain", "install"), c.toolchain, listing}, missing...)...)
	return c
}
