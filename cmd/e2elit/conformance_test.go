//go:build conformance && unix

package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// TestConformanceOfExplainAndMatrix runs the kit's suite on each of its machines, and compares the
// predictions with the verdicts and with what the kit's stand-in compiler and programs logged.
func TestConformanceOfExplainAndMatrix(t *testing.T) {
	kit, listings := kitMachines(t)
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

// TestConformanceOfSplitJobs plays upstream's pipeline: one build for three targets, and then run-only on one device
// at a time. The manifest may explain a verdict, but it must not change one.
func TestConformanceOfSplitJobs(t *testing.T) {
	kit, listings := kitMachines(t)
	builder := kitComparison(t, kit, filepath.Join(kit, "machines", "epyc-cpu.txt"))
	builder.e2elit("--no-cache", "-j2", "-Dtest-mode=build-only", "-Dsycl_build_targets=spir;nvidia;amd")
	built := filepath.Join(t.TempDir(), "built")
	must(t, os.CopyFS(built, os.DirFS(builder.suite)))

	// As upstream's runners do, each job gets a fresh copy of the build at the path where it was made.
	runOnly := func(t *testing.T, selector string, withManifest bool) map[string]runner.Verdict {
		job := *builder
		job.T = t
		must(t, os.RemoveAll(job.suite))
		must(t, os.CopyFS(job.suite, os.DirFS(built)))
		if !withManifest {
			must(t, os.Remove(filepath.Join(job.suite, ".e2elit-manifest.json")))
		}
		return job.verdicts("--no-cache", "-j2", "-Dtest-mode=run-only", "-Dsycl_devices="+selector)
	}
	for _, listing := range listings {
		text, err := os.ReadFile(listing)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(builder.toolchain, "machine.txt"), text, 0o666))
		for _, selector := range singleSelectors(t, listing) {
			t.Run(strings.TrimSuffix(filepath.Base(listing), ".txt")+"/"+selector, func(t *testing.T) {
				got := runOnly(t, selector, true)
				want := runOnly(t, selector, false)
				if len(got) != len(want) || !slices.Contains(slices.Collect(maps.Values(want)), runner.XFail) {
					t.Fatalf("%d results with the manifest, and %d without, of which one must be XFAIL",
						len(got), len(want))
				}
				for name, verdict := range want {
					if got[name] != verdict {
						t.Errorf("%s is %s with the manifest, and %s without", name, got[name], verdict)
					}
				}
			})
		}
	}
}

// singleSelectors returns each backend and type of a listing that tests can run on.
func singleSelectors(t *testing.T, listing string) (selectors []string) {
	t.Helper()
	listed, err := sycl.ReadListing(listing)
	must(t, err)
	for _, d := range listed {
		selector := d.Backend + ":" + d.Type
		if _, err := devices.ParseSelectors(selector); err == nil && !slices.Contains(selectors, selector) {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// verdicts runs the suite, and returns the verdict of each test by its name.
func (c *comparison) verdicts(args ...string) map[string]runner.Verdict {
	c.Helper()
	results := filepath.Join(c.toolchain, "results.json")
	c.e2elit(append(args, "-o", results)...)
	ran, err := report.Read(results)
	must(c.T, err)
	defer ran.Close()
	verdicts := map[string]runner.Verdict{}
	for _, result := range ran.Tests {
		verdicts[result.Name()] = result.Verdict
	}
	return verdicts
}

// kitMachines returns the kit's folder, and the listings of its machines.
func kitMachines(t *testing.T) (kit string, listings []string) {
	t.Helper()
	kit = filepath.Join(os.Getenv("E2ELIT_SHARED"), "conformance", "sycl")
	listings, err := filepath.Glob(filepath.Join(kit, "machines", "*.txt"))
	if err != nil || len(listings) == 0 || !filepath.IsAbs(kit) {
		t.Fatalf("there is no conformance kit at %s; "+
			"set E2ELIT_SHARED to the absolute path of the folder that holds conformance/", kit)
	}
	return kit, listings
}
