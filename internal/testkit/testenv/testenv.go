// Package testenv finds the real components that tests run against.
// A test without its component is skipped, except in CI, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Toolchain returns the root of a oneAPI installation, which has bin/icpx and bin/sycl-ls.
func Toolchain(t testing.TB) string {
	t.Helper()
	return filepath.Dir(filepath.Dir(Program(t, "icpx")))
}

// GPUSDKs returns the folder of scripts/gpu-sdks.sh, which is both a CUDA and a ROCm installation.
func GPUSDKs(t testing.TB) string {
	t.Helper()
	root := filepath.Join(cacheRoot, "gpu-sdks")
	if _, err := os.Stat(filepath.Join(root, "amdgcn", "bitcode")); err != nil {
		missing(t, "the CUDA and ROCm build tools", "scripts/gpu-sdks.sh")
	}
	return root
}

// Program returns the path of a program, from the project's cache folder or else from PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range cachedDirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		component, install := componentOf(name)
		missing(t, component, install)
	}
	return path
}

// Permitted ends a test unless a trial command succeeds. It is for what a container may deny, such as namespaces.
func Permitted(t testing.TB, component string, trial ...string) {
	t.Helper()
	out, err := exec.Command(Program(t, trial[0]), trial[1:]...).CombinedOutput()
	if err != nil {
		t.Logf("%s: %v: %q", trial[0], err, out)
		missing(t, component, "run as root, outside a container that forbids this")
	}
}

// cacheRoot is read at start-up, before any test points XDG_CACHE_HOME elsewhere.
var cacheRoot = func() string {
	cache, _ := os.UserCacheDir() // without one, nothing is found there
	return filepath.Join(cache, "e2elit")
}()

var cachedDirs = []string{
	filepath.Join(cacheRoot, "toolchain", "bin"),
	filepath.Join(cacheRoot, "toolchain", "libexec", "llvm"),
	filepath.Join(cacheRoot, "tools", "bin"),
}
