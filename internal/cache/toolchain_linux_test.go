package cache

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/e2elit/e2elit/internal/proc"
)

// Two builds differ only in a header. Wherever the link to them is, switching it is a miss, and switching back a hit.
func TestSwitchedLinkToAToolchain(t *testing.T) {
	p := newProject(t, "m.c", "#include <v.h>\n"+returnsV)
	p.useOwnToolchain()
	p.shell("rm sdk/include; mkdir sdk/include; cp -al sdk v1; cp -al sdk v2; mkdir links; rm -r sdk/bin/compiler")
	p.write("v1/include/v.h", v1, "v2/include/v.h", v2)
	for _, tc := range []struct{ compiler, link string }{
		{"current/bin/icpx", "ln -sfn v%d current"},
		{"bin/icpx", "ln -sfn v%d/bin bin"},
		{"links/icpx", "ln -sf ../v%d/bin/icpx links"},
		{"links/clang++", "ln -sf ../v%d/bin/compiler/clang++ links"},
		{"sdk/bin/icpx", "ln -sfn ../../v%d/bin/compiler sdk/bin/compiler"},
	} {
		t.Log(tc.link)
		p.compiler = p.path(tc.compiler)
		for i, note := range []string{"miss", "miss", "hit", "hit"} {
			p.shell(fmt.Sprintf(tc.link, i%2+1))
			p.expect(note, "-fsycl -fsyntax-only -x c++ m.c")
		}
	}
}

func TestFileThatAppearsInTheToolchain(t *testing.T) {
	p := newProject(t, "m.c", f1)
	p.useOwnToolchain()
	p.shell(`rm sdk/lib/clang; cp -Rs "$T"/lib/clang sdk/lib; mkdir -p sdk/lib/dpcpp-98/sycl
		ln -s "$PWD"/later.cfg sdk/bin/compiler/clang++.cfg; ln -s "$PWD"/later.bc sdk/lib/libsycl-later.bc`)
	const line = "-x c -c m.c"
	p.expectMissThenHit(line)
	for _, change := range []string{
		"touch later.cfg",
		"touch later.bc",
		"touch sdk/lib/dpcpp-98/sycl/libsycl-crt.bc",
		"mkdir -p sdk/lib/dpcpp-99/sycl",
		"mkdir -p sdk/bin/opt/compiler/lib; touch sdk/bin/opt/compiler/lib/libsycl-crt.bc",
		"mkdir -p sdk/bin/include/sycl",
		"cd sdk/lib/clang/*/share; touch new_ignorelist.txt",
	} {
		t.Log(change)
		p.shell(change)
		p.expectMissThenHit(line)
	}
}

func TestDeviceLibraryInAVersionedFolder(t *testing.T) {
	const library = "sdk/lib/dpcpp-98/sycl/libsycl-fallback-bfloat16.spv"
	p := newProject(t, "m.cpp", "int main() {}")
	p.useOwnToolchain()
	p.write(library, "old")
	p.expectMissThenHit("-fsycl m.cpp -o x")
	p.write(library, "new")
	p.expectMissThenHit("-fsycl m.cpp -o x")
}

// The folders are fixed when clang is built, and icpx has none, so the test adds them to each call.
func TestNewFileInAConfigurationFolder(t *testing.T) {
	p := newProject(t, "m.c", "#ifndef V\n"+v1+"#endif\n"+returnsV)
	p.compiler = p.toolchain + "/bin/compiler/clang"
	p.exec = func(ctx context.Context, cmd proc.Command) (int, error) {
		folders := []string{"--config-system-dir=" + p.path("system"), "--config-user-dir=" + p.path("user")}
		cmd.Args = slices.Concat(cmd.Args, folders)
		return execute(ctx, cmd)
	}
	for i, change := range []string{
		"", "mkdir system; echo -DV=2 > system/clang.cfg", "mkdir user; echo -DV=3 > user/clang.cfg",
	} {
		p.shell(change)
		p.expectMissThenHit("m.c -o x")
		p.expectExit(i + 1)
	}
}

// A helper that is a link loads its libraries from where it really is.
func TestSwitchedLinkToALinker(t *testing.T) {
	p := newProject(t, "m.c", v1+returnsV)
	p.env = []string{"PATH=" + p.path("tools") + ":/usr/bin:/bin"}
	p.shell("mkdir tools a b; cp /usr/bin/ld a; cp /usr/bin/ld b")
	for _, dir := range []string{"a", "b"} {
		p.shell("ln -sf ../" + dir + "/ld tools")
		p.expectMissThenHit("-x c m.c -o x")
	}
}

// dpllvmSource does what intel/llvm's dpllvm does: called as dpNAME, it starts the NAME beside its real file.
const dpllvmSource = `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
	char driver[4096], *self = realpath("/proc/self/exe", 0);
	*strrchr(self, '/') = 0;
	snprintf(driver, sizeof driver, "%s/%s", self, strrchr(argv[0], '/') + 3);
	argv[0] = driver;
	return execv(driver, argv);
}`

// The wrapper has a folder of its own, so that only the cache's knowledge of it leads to the clang++ link there.
func TestDriverBehindDpclang(t *testing.T) {
	p := newProject(t, "m.c", "#ifndef V\n"+v1+"#endif\n"+returnsV, "dpllvm.c", dpllvmSource)
	p.useOwnToolchain()
	p.shell(`mkdir -p a/bin usr; "$T"/bin/compiler/clang dpllvm.c -o a/bin/dpllvm; ln -s dpllvm a/bin/dpclang++
		ln -s "$PWD"/sdk/bin/compiler/clang++ a/bin; cp -a a b; ln -s ../a/bin/dpclang++ usr`)
	p.compiler = p.path("usr/dpclang++")
	const line = "-x c m.c -o x"
	p.expectMissThenHit(line)
	p.expectExit(1)
	for _, change := range []string{
		"printf x >> a/bin/dpllvm",
		"ln -sf ../b/bin/dpclang++ usr",
		`ln -sf "$T"/bin/compiler/clang++ b/bin`,
		"cd b/bin; rm dpclang++; cp dpllvm dpclang++; printf xy >> dpclang++",
		"ln -sf ../a/bin/dpclang++ usr; echo -DV=2 > sdk/bin/compiler/clang++.cfg",
	} {
		t.Log(change)
		p.shell(change)
		p.expectMissThenHit(line)
	}
	p.expectExit(2)
	p.shell(`rm a/bin/clang++; printf '#!/bin/sh\n%s "$@"' "$T"/bin/compiler/clang++ > a/bin/clang++
		chmod +x a/bin/clang++`)
	p.expect("not cached: the compiler is a script", line)
}
