//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/hostinfo"
)

// The header is a light one, so that 64 compilers fit beside the servers.
const prefixTest = `// RUN: %%{build} -o %%t.out
#define PREFIX %d
#include <sycl/range.hpp>
int main() { return sycl::range<1>{%d}.size() == 0; }
`

// measureServerMemory follows the fork servers of a run with more prefixes than their bound has room for.
func measureServerMemory(work string) {
	const prefixes, testsPerPrefix, manyWorkers = 40, 3, 64
	suite := filepath.Join(work, "prefixes")
	writeVariedSuite(suite, 0)
	for i := range prefixes * testsPerPrefix {
		text := fmt.Sprintf(prefixTest, i%prefixes, i+1)
		check(os.WriteFile(filepath.Join(suite, fmt.Sprintf("t%03d.cpp", i)), []byte(text), 0o666))
	}
	temp := filepath.Join(work, "prefixes-temp")
	check(os.Mkdir(temp, 0o777))
	bound := min(8<<30, int64(hostinfo.FreeMemory()/4))

	finished := make(chan sample)
	go func() {
		finished <- run("env", "TMPDIR="+temp, *e2elit, fmt.Sprint("-j", manyWorkers), "--fast-compile",
			"-Ddpcpp_compiler="+*toolchain+"/bin/icpx", "-Dtest-mode=build-only", "-Dsycl_build_targets=spir",
			"--cache-dir", filepath.Join(work, "prefixes-cache"), suite)
	}()
	var peak int64
	for {
		select {
		case <-time.After(200 * time.Millisecond):
			peak = max(peak, serverBytes(temp))
		case s := <-finished:
			allFast(s, prefixes*testsPerPrefix)
			title := fmt.Sprintf("The fork servers' peak memory with %d workers and %d prefixes", manyWorkers, prefixes)
			row(title, "", fmt.Sprintf("%d MB", peak>>20), fmt.Sprintf("%d%% of the bound", 100*peak/bound),
				fmt.Sprintf("within their bound, here %d MB", bound>>20), peak > 0 && peak <= bound)
			return
		}
	}
}

// serverBytes adds up the resident memory of the servers under a temporary folder, which it knows by their own folders.
func serverBytes(temp string) (total int64) {
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		dir, _ := os.Readlink(process + "/cwd") // a process may end at any time, and then counts for nothing
		if !strings.HasPrefix(dir, temp) || !strings.HasPrefix(filepath.Base(dir), "server") {
			continue
		}
		var pages, residentPages int64
		statm, _ := os.ReadFile(process + "/statm")
		_, _ = fmt.Sscan(string(statm), &pages, &residentPages)
		total += residentPages * int64(os.Getpagesize())
	}
	return total
}
