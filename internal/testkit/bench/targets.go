//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// measureTargets times upstream's build job: build-only, for SPIR, NVIDIA and AMD.
func measureTargets(work string) {
	ourSuite := filepath.Join(work, "targets-ours")
	litSuite := filepath.Join(work, "targets-lit")
	writeVariedSuite(ourSuite, *targetTests)
	writeVariedSuite(litSuite, *targetTests)
	check(os.WriteFile(filepath.Join(litSuite, "lit.cfg.py"), syclConfig, 0o666))
	sdkFlags := fmt.Sprintf("-Dcxx_flags=--cuda-path=%s --rocm-path=%[1]s", *gpuSDKs)
	withCache := func(name string, args ...string) func() sample {
		return runner(*e2elit, append(args, "-Ddpcpp_compiler="+*toolchain+"/bin/icpx", sdkFlags,
			"-Dtest-mode=build-only",
			"-Dsycl_build_targets=spir;nvidia;amd", "--cache-dir", filepath.Join(work, name), ourSuite)...)
	}
	ours := withCache("targets-cache")
	theirs := lit("-Dtoolchain="+*toolchain, sdkFlags, "-Dbuild_three_targets=1", litSuite)

	// The cache is empty, so e2elit's time includes its probes.
	// lit has no cache, so its one run stands for a second one too.
	cold := sideBySide(1, theirs, ours)
	sameVerdicts(cold[0], cold[1])
	warm := sideBySide(*rounds, func() sample {
		s := ours()
		if !strings.Contains(s.output, fmt.Sprintf("%d hits, 0 misses", *targetTests)) {
			log.Fatalf("not every test was a hit:\n%s", s.output)
		}
		return s
	})[0]
	sameVerdicts(cold[0], warm)
	tests := fmt.Sprintf("%d varied tests built for `spir;nvidia;amd`", *targetTests)
	speedUpRow(tests+" again, nothing changed, default options", cold[0], warm, 20)
	withinRow("The same, cold, default options", "lit", cold[0], cold[1], 5)
	fast := withCache("targets-fast-cache", "--fast-compile")()
	sameVerdicts(cold[0], fast)
	allFast(fast, *targetTests)
	speedUpRow("The same, cold, `--fast-compile`", cold[0], fast, 2)
}
