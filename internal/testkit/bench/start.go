//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// measureStart times a run of one empty test under a lit.cfg.py that probes as upstream's does.
func measureStart(work string) {
	suite := filepath.Join(work, "start")
	cache := filepath.Join(work, "start-cache")
	run("cp", "-R", "cmd/e2elit/testdata/upstream", suite)
	check(os.WriteFile(filepath.Join(suite, "empty.cpp"), []byte("// REQUIRES: zstd\n// RUN: true\n"), 0o666))
	start := func() sample {
		s := runner(*e2elit, "-Ddpcpp_compiler="+*toolchain+"/bin/icpx", "--cache-dir", cache, suite)()
		if strings.Contains(s.output, "cannot be evaluated") || !strings.Contains(s.output, "PASS: ") {
			log.Fatalf("lit.cfg.py was not used:\n%s", s.output)
		}
		return s
	}
	first := start()
	later := sideBySide(3**rounds, start, func() sample { return run(*toolchain+"/bin/sycl-ls", "--verbose") })
	extra := later[0].seconds - later[1].seconds
	row(fmt.Sprintf("The start with a suite's own `lit.cfg.py` (%v with an empty cache)", first),
		fmt.Sprint("`sycl-ls` ", later[1]), later[0], fmt.Sprintf("%+.2f s", extra), "under 1 s more", extra < 1)
}
