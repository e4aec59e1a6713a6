//go:build linux

// Command bench measures e2elit beside the real lit, and prints the table of docs/performance.md.
// It is run from the repository's root by `make bench`.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const allParts = "sycl,targets,fast,memory,start,overhead,gtest,python,triage,loop"

var parts = map[string]func(work string){
	"sycl": measureSYCL, "targets": measureTargets, "fast": measureFast, "memory": measureServerMemory,
	"start": measureStart, "overhead": measureOverhead, "gtest": measureGoogleTest, "python": measurePythonFormat,
	"triage": measureTriage, "loop": measureLoop,
}

var (
	e2elit    = flag.String("e2elit", "bin/e2elit", "the program to measure")
	toolchain = flag.String("toolchain", "", "the root that scripts/toolchain.sh prints")
	gpuSDKs   = flag.String("gpu-sdks", "", "the root that scripts/gpu-sdks.sh prints")
	only      = flag.String("only", allParts, "the parts to run")
	rounds    = flag.Int("rounds", 5, "rounds of each quick measurement")
	slow      = flag.Int("compile-rounds", 2, "rounds of each measurement that compiles the whole suite")
	workers   = flag.Int("j", 2, "workers")

	targetTests = flag.Int("target-tests", 24, "tests that are built for three targets")
	fastTests   = flag.Int("fast-tests", 120, "tests that are built with --fast-compile")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	*e2elit = must(filepath.Abs(*e2elit))
	// Beside the toolchain, so that it can be copied as hard links. A failed run leaves it for inspection.
	work := filepath.Join(filepath.Dir(*toolchain), "bench")
	check(os.RemoveAll(work))
	check(os.MkdirAll(work, 0o777))
	// Both runners evaluate their configuration with lit's own Python.
	check(os.Setenv("E2ELIT_PYTHON", filepath.Join(*toolchain, "bin", "python3")))

	fmt.Println("| Work | Beside | e2elit | Result | Target | Met |\n|---|---|---|---|---|---|")
	for _, name := range strings.Split(*only, ",") {
		if parts[name] == nil {
			log.Fatalf("-only: there is no part %q among %s", name, allParts)
		}
		parts[name](work)
	}
	check(os.RemoveAll(work))
}

func row(work, beside string, ours any, result, target string, met bool) {
	answer := "**no**"
	if met {
		answer = "yes"
	}
	fmt.Printf("| %s | %s | %v | %s | %s | %s |\n", work, beside, ours, result, target, answer)
}

func speedUpRow(work string, lit, ours sample, target float64) {
	factor := lit.seconds / ours.seconds
	result := fmt.Sprintf("%.1f times faster", factor)
	wanted := fmt.Sprintf("%g times", target)
	if target == 1 {
		wanted = "no slower"
	}
	row(work, fmt.Sprint("lit ", lit), ours, result, wanted, factor >= target)
}

func withinRow(work, name string, other, ours sample, percent float64) {
	excess := 100 * (ours.seconds/other.seconds - 1)
	result := fmt.Sprintf("%+.1f%%", excess)
	row(work, fmt.Sprint(name, " ", other), ours, result, fmt.Sprintf("within %g%%", percent), excess <= percent)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
