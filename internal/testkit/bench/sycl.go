//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed lit.cfg.py
var syclConfig []byte

const withoutAOT = "--filter-out= AOT/"

var deviceFeatures = regexp.MustCompile(`\topencl:cpu: (.*)`)

func measureSYCL(work string) {
	// A toolchain of our own, whose runtime library can be replaced, and one copy of the suite for each runner.
	root := filepath.Join(work, "toolchain")
	ourSuite := filepath.Join(work, "ours")
	litSuite := filepath.Join(work, "lit")
	run("cp", "-al", *toolchain, root)
	for _, suite := range []string{ourSuite, litSuite} {
		run("cp", "-R", "test-e2e", suite)
		run("find", suite, "(", "-name", "Output", "-o", "-name", ".lit_test_times.txt", ")",
			"-prune", "-exec", "rm", "-r", "{}", "+")
	}
	check(os.WriteFile(filepath.Join(litSuite, "lit.cfg.py"), syclConfig, 0o666))
	cache := filepath.Join(work, "cache")
	ours := func(args ...string) func() sample {
		common := []string{"-Ddpcpp_compiler=" + root + "/bin/icpx", "-Dsycl_devices=opencl:cpu", "--cache-dir", cache}
		return runner(*e2elit, append(common, args...)...)
	}
	cacheOnlyProbes := func() sample {
		check(os.RemoveAll(cache))
		return ours("--show-tests", "-Dprint_features=1", ourSuite)()
	}
	features := deviceFeatures.FindStringSubmatch(cacheOnlyProbes().output)[1]
	theirs := func(args ...string) func() sample {
		return lit(append([]string{"-Dtoolchain=" + root, "-Dfeatures=" + features, litSuite}, args...)...)
	}

	cold := sideBySide(*slow, theirs(), func() sample {
		cacheOnlyProbes()
		return ours(ourSuite)()
	})
	sameVerdicts(cold[0], cold[1])

	ours("--fast-compile", ourSuite)() // which adds the front ends of the ahead-of-time tests to the cache
	whole := sideBySide(*rounds, ours("--fast-compile", ourSuite))[0]
	sameVerdicts(cold[0], whole)
	speedUpRow("All of `test-e2e/` again, `--fast-compile`", cold[0], whole, 10)

	litAgain := theirs(withoutAOT)()
	warm := sideBySide(*rounds, ours(withoutAOT, ourSuite))[0]
	sameVerdicts(litAgain, warm)
	speedUpRow("`test-e2e/` again, nothing changed", litAgain, warm, 10)
	patched := sideBySide(*rounds, func() sample {
		appendToCopy(root, "lib/libsycl.so")
		s := ours(withoutAOT, ourSuite)()
		if !strings.Contains(s.output, " 0 misses") {
			log.Fatalf("the changed runtime made something compile:\n%s", s.output)
		}
		return s
	})[0]
	speedUpRow("The same after the runtime's bytes change (no misses)", litAgain, patched, 10)
	withinRow("`test-e2e/` with only the probes cached", "lit", cold[0], cold[1], 5)

	one := sideBySide(3**rounds, ours(filepath.Join(ourSuite, "Basic", "buffer.cpp")), func() sample {
		listing := run(root+"/bin/sycl-ls", "--verbose")
		program := run("env", "LD_LIBRARY_PATH="+root+"/lib", "ONEAPI_DEVICE_SELECTOR=opencl:cpu",
			ourSuite+"/Basic/Output/buffer.cpp.tmp.out")
		return sample{seconds: listing.seconds + program.seconds}
	})
	extra := one[0].seconds - one[1].seconds
	row("One cached test, start to exit", fmt.Sprint("`sycl-ls` and the program ", one[1]), one[0],
		fmt.Sprintf("%+.2f s", extra), "under 0.4 s more", extra < 0.4)
}

// appendToCopy replaces a file of a copied toolchain with a longer one.
// The hard link is removed first, so the original is unchanged.
func appendToCopy(root, name string) {
	path := must(filepath.EvalSymlinks(filepath.Join(root, name)))
	if !strings.HasPrefix(path, must(filepath.EvalSymlinks(root))) {
		log.Fatalf("%s is not part of the copy", path)
	}
	data := must(os.ReadFile(path))
	check(os.Remove(path))
	check(os.WriteFile(path, append(data, "changed"...), 0o755))
}
