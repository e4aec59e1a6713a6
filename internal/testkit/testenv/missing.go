package testenv

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// LeftOut begins the message of a test that lacks a component. `make test` counts the tests of each such message.
const LeftOut = "left out: needs "

// missing ends a test that lacks a component.
func missing(t testing.TB, component, install string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %s", component, install)
	}
	t.Skipf("%s%s: %s", LeftOut, component, install)
}

const aptGet = "sudo apt-get install --no-install-recommends "

// components has those that consist of several programs, or whose Debian package has another name.
var components = []struct{ name, programs, install string }{
	{"oneAPI, lit and FileCheck", "icpx lit FileCheck", "scripts/toolchain.sh"},
	{"CMake, Ninja and actionlint", "cmake ninja actionlint", "scripts/tools.sh"},
	{"Slurm", "sbatch slurmctld", aptGet + "slurmctld slurmd slurm-client munge iproute2"},
	{"Wine and MinGW", "wine x86_64-w64-mingw32-gcc", aptGet + "wine wine64 gcc-mingw-w64-x86-64-win32"},
	{"GCC and GoogleTest", "cc gcc g++", aptGet + "gcc g++ libgtest-dev"},
	{"util-linux", "setsid unshare", aptGet + "util-linux"},
}

// componentOf returns what a program is part of, and the command that installs that.
func componentOf(program string) (name, install string) {
	if strings.HasPrefix(program, "/usr/lib/llvm-") {
		return "Debian's versions of lit", aptGet + "llvm-14-tools llvm-15-tools llvm-16-tools llvm-19-tools"
	}
	name = path.Base(program)
	for _, c := range components {
		if slices.Contains(strings.Fields(c.programs), name) {
			return c.name, c.install
		}
	}
	return name, aptGet + name
}
