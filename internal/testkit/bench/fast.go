//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// measureFast times --fast-compile in a cold build-only job with each driver, and after a change of sycl-post-link.
// Each of e2elit's times includes its probes, and the cold ones the proof and the start of the servers.
func measureFast(work string) {
	// A toolchain of our own, in which sycl-post-link can be replaced.
	root := filepath.Join(work, "fast-toolchain")
	run("cp", "-al", *toolchain, root)
	ourSuite := filepath.Join(work, "fast-ours")
	litSuite := filepath.Join(work, "fast-lit")
	writeVariedSuite(ourSuite, *fastTests)
	writeVariedSuite(litSuite, *fastTests)
	check(os.WriteFile(filepath.Join(litSuite, "lit.cfg.py"), syclConfig, 0o666))
	tests := fmt.Sprintf("%d varied tests, cold, `--fast-compile`", *fastTests)
	for _, driver := range []struct {
		name, path string
		target     float64
	}{{"clang++", "/bin/compiler/clang++", 2.5}, {"icpx", "/bin/icpx", 2}} {
		ours := runner(*e2elit, "--fast-compile", "-Ddpcpp_compiler="+root+driver.path, "-Ddpcpp_root_dir="+root,
			"-Dtest-mode=build-only", "-Dsycl_build_targets=spir", "--cache-dir",
			filepath.Join(work, "fast-cache-"+driver.name), ourSuite)
		theirs := lit("-Dtoolchain="+root, "-Dcompiler="+root+driver.path, "-Dbuild_only=1", litSuite)
		cold := sideBySide(1, theirs, ours)
		sameVerdicts(cold[0], cold[1])
		allFast(cold[1], *fastTests)
		speedUpRow(fmt.Sprintf("%s, with `%s`", tests, driver.name), cold[0], cold[1], driver.target)
		if driver.name == "clang++" {
			appendToCopy(root, "bin/compiler/sycl-post-link")
			relinked := ours()
			allFast(relinked, *fastTests)
			speedUpRow("The same after only `sycl-post-link` changes", cold[0], relinked, 8)
		}
	}
}

func allFast(s sample, tests int) {
	if !strings.Contains(s.output, fmt.Sprintf("Fast Builds: %d tests, 0 differed", tests)) {
		log.Fatalf("not every test had a fast build:\n%s", s.output)
	}
}
