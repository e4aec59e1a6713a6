package cache

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
)

const (
	returnsV     = "int main(void) { return V; }\n"
	includesV    = "#include \"v.h\"\n" + returnsV
	callsF       = "int f(void);\nint main(void) { return f(); }\n"
	v1, v2       = "#define V 1\n", "#define V 2\n"
	f1, f2       = "int f(void) { return 1; }\n", "int f(void) { return 2; }\n"
	cc           = `"$T"/bin/icx -fPIC `
	probesV      = "#if __has_include(NAME)\n#define V 2\n#else\n#define V 1\n#endif\n" + returnsV
	includesTwo  = "#include \"a.h\"\n#include \"b.h\"\n" + returnsV
	countsV      = "#ifdef V\n#undef V\n" + v2 + "#else\n" + v1 + "#endif\n"
	returnsDigit = "extern const char v[]; int main(void) { return v[0] - '0'; }"
	embedsV      = "const char v[] = {\n#embed \"v.txt\"\n};\nint main(void) { return v[0] - '0'; }\n"
)

// In each case the program exits with 1 before the change and 2 after it.
var changes = []struct {
	name          string
	files         []string
	setup, change string
	args          string
	env           []string
}{
	{
		name:   "source",
		files:  []string{"m.c", v1 + returnsV},
		change: "sed -i s/1/2/ m.c",
	},
	{
		name:   "header",
		files:  []string{"m.c", includesV, "v.h", v1},
		change: "sed -i s/1/2/ v.h",
	},
	{
		name:   "header of the first of two sources",
		args:   "last.c",
		files:  []string{"m.c", includesV, "v.h", v1, "last.c", f1},
		change: "sed -i s/1/2/ v.h",
	},
	{
		name:   "same size, mtime and inode",
		files:  []string{"m.c", includesV, "v.h", v1},
		change: "touch -r v.h old; echo '#define V 2' > v.h; touch -r old v.h",
	},
	{
		name:   "spaces, accents and CRLF",
		args:   "-I é~b",
		files:  []string{"m.c", "\uFEFF" + strings.ReplaceAll(includesV, "\n", "\r\n"), "é b/v.h", v1},
		change: "echo '#define V 2' > v.h",
	},
	{
		name:   "shadow in an earlier folder",
		args:   "-Ia -Ib",
		files:  []string{"m.c", includesV, "a/other.h", "", "b/v.h", v1},
		change: "echo '#define V 2' > a/v.h",
	},
	{
		name:   "shadow in a new folder",
		args:   "-Ia -Ib",
		files:  []string{"m.c", includesV, "b/v.h", v1},
		change: "mkdir a; echo '#define V 2' > a/v.h",
	},
	{
		name:   "shadow in a new subfolder",
		args:   "-Ia -Ib",
		files:  []string{"m.c", "#include <s/v.h>\n" + returnsV, "a/other.h", "", "b/s/v.h", v1},
		change: "mkdir a/s; echo '#define V 2' > a/s/v.h",
	},
	{
		name:   "shadow beside the including header",
		args:   "-Ib",
		files:  []string{"m.c", "#include \"a/w.h\"\n", "a/w.h", includesV, "b/v.h", v1},
		change: "echo '#define V 2' > a/v.h",
	},
	{
		name: "shadow of a header skipped by its guard",
		args: "-Ib",
		files: []string{
			"m.c", "#include <v.h>\n#include \"a/w.h\"\n",
			"a/w.h", includesV,
			"b/v.h", "#pragma once\n" + v1,
		},
		change: "printf '#undef V\\n#define V 2' > a/v.h",
	},
	{
		name:   "skipped link becomes another header",
		files:  []string{"m.c", includesTwo, "a.h", "#pragma once\n" + v1, "new.h", "#undef V\n" + v2},
		setup:  "ln -s a.h b.h",
		change: "mv new.h b.h",
	},
	{
		name:   "guarded hard link becomes another header",
		files:  []string{"m.c", includesTwo, "a.h", "#ifndef V\n" + v1 + "#endif\n", "new.h", "#undef V\n" + v2},
		setup:  "ln a.h b.h",
		change: "mv new.h b.h",
	},
	{
		name:   "skipped link becomes a copy",
		files:  []string{"m.c", includesTwo, "a.h", "#pragma once\n" + countsV},
		setup:  "ln -s a.h b.h",
		change: "rm b.h; cp a.h b.h",
	},
	{
		name: "copy becomes a skipped link",
		files: []string{
			"m.c", strings.Replace(includesTwo, "return V", "return 3 - V", 1),
			"a.h", "#pragma once\n" + countsV,
		},
		setup:  "cp a.h b.h",
		change: "ln -sf a.h b.h",
	},
	{
		name:   "shadow of a system header",
		args:   "-Ia",
		files:  []string{"m.c", "#include <stdlib.h>\nint main(void) { return EXIT_FAILURE; }\n"},
		change: "mkdir a; echo '#define EXIT_FAILURE 2' > a/stdlib.h",
	},
	{
		name:   "shadow of a computed include",
		args:   `-I./b/ -DNAME="v.h"`,
		files:  []string{"m.c", "#include NAME\n" + returnsV, "b/v.h", v1},
		change: "echo '#define V 2' > v.h",
	},
	{
		name: "shadow of a computed include that was skipped",
		args: `-Ia -Ib -DNAME=<s/w.h>`,
		files: []string{
			"m.c", "#include \"v.h\"\n#include NAME\n" + returnsV, "v.h", "#pragma once\n" + v1, "a/s/keep", "",
		},
		setup:  "mkdir -p b/s; ln -s ../../v.h b/s/w.h",
		change: "printf '#undef V\\n#define V 2' > a/s/w.h",
	},
	{
		name:   "skipped link of a computed include becomes another header",
		args:   `-DNAME="w.h"`,
		files:  []string{"m.c", "#include \"v.h\"\n#include NAME\n" + returnsV, "v.h", "#pragma once\n" + v1},
		setup:  "ln -s v.h w.h",
		change: "rm w.h; printf '#undef V\\n#define V 2' > w.h",
	},
	{
		name:   "header above a link",
		args:   "-Il/..",
		files:  []string{"m.c", "#include <v.h>\n" + returnsV, "v.h", v1, "a/v.h", v1, "b/v.h", v2},
		setup:  "mkdir a/s b/s; ln -s a/s l",
		change: "ln -sfn b/s l",
	},
	{
		name:   "configuration file through a link",
		args:   "--config=l/../my.cfg",
		files:  []string{"m.c", returnsV, "my.cfg", "-DV=1\n", "a/my.cfg", "-DV=1\n", "b/my.cfg", "-DV=2\n"},
		setup:  "mkdir a/s b/s; ln -s a/s l",
		change: "ln -sfn b/s l",
	},
	{
		name:   "archive above a link, with lld",
		args:   "-fuse-ld=lld -Ll/.. -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2},
		setup:  cc + "-c 1.c 2.c; mkdir -p a/s; ln -s a/s l; ar rc a/libf.a 1.o; cp a/libf.a .",
		change: "rm a/libf.a; ar rc a/libf.a 2.o",
	},
	{
		name:   "member of a linker script above a link, with lld",
		args:   "-fuse-ld=lld -L. -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2, "libf.so", "/* why */ INPUT(l/../f.o)\n"},
		setup:  cc + "-c 1.c -o f.o; mkdir -p a/s; ln -s a/s l; cp f.o a",
		change: cc + "-c 2.c -o a/f.o",
	},
	{
		name:   "shadow of a linker script's member in a subfolder",
		args:   "-La -Lb -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2, "a/libf.so", "INPUT(s/f.o)\n"},
		setup:  "mkdir a/s b b/s; " + cc + "-c 1.c -o b/s/f.o",
		change: cc + "-c 2.c -o a/s/f.o",
	},
	{
		name:   "shadow for include_next",
		args:   "-Ia -Ib -Ic",
		files:  []string{"m.c", includesV, "a/v.h", "#include_next <v.h>\n", "c/v.h", v1},
		change: "mkdir b; echo '#define V 2' > b/v.h",
	},
	{
		name:   "shadow on CPATH",
		env:    []string{"CPATH=a:b"},
		files:  []string{"m.c", includesV, "b/v.h", v1},
		change: "mkdir a; echo '#define V 2' > a/v.h",
	},
	{
		name:   "shadow removed",
		args:   "-Ib",
		files:  []string{"m.c", includesV, "v.h", v1, "b/v.h", v2},
		change: "rm v.h",
	},
	{
		name:   "forced include",
		args:   "-include v.h",
		files:  []string{"m.c", returnsV, "v.h", v1},
		change: "sed -i s/1/2/ v.h",
	},
	{
		name:   "forced macros",
		args:   "-imacros v.h",
		files:  []string{"m.c", returnsV, "v.h", v1},
		change: "sed -i s/1/2/ v.h",
	},
	{
		name:   "shadow of a forced include",
		args:   "-Ib -include v.h",
		files:  []string{"m.c", returnsV, "b/v.h", v1},
		change: "echo '#define V 2' > v.h",
	},
	{
		name:   "link to a folder",
		args:   "-Il",
		files:  []string{"m.c", includesV, "a/v.h", v1, "b/v.h", v2},
		setup:  "ln -s a l",
		change: "ln -sfn b l",
	},
	{
		name:   "has_include, quoted",
		files:  []string{"m.c", strings.Replace(probesV, "NAME", `"p.h"`, 1)},
		change: "touch p.h",
	},
	{
		name:   "has_include, angled",
		args:   "-I.",
		files:  []string{"m.c", strings.Replace(probesV, "NAME", `<s/p.h>`, 1)},
		change: "mkdir s; touch s/p.h",
	},
	{
		name:   "has_embed",
		files:  []string{"m.c", strings.Replace(probesV, "include(NAME", `embed("p.txt"`, 1)},
		change: "echo > p.txt",
	},
	{
		name:   "embed",
		files:  []string{"m.c", embedsV, "v.txt", "1"},
		change: "printf 2 > v.txt",
	},
	{
		name:   "shadow of an embed",
		args:   "--embed-dir=b",
		files:  []string{"m.c", embedsV, "b/v.txt", "1"},
		change: "printf 2 > v.txt",
	},
	{
		name: "incbin",
		args: "-Ib",
		files: []string{
			"m.c", `__asm__("v: .inc" "bin \"v.txt\""); ` + returnsDigit,
			"b/v.txt", "1",
		},
		change: "printf 2 > b/v.txt",
	},
	{
		name:   "response file",
		args:   "@flags",
		files:  []string{"m.c", returnsV, "flags", "-DV=1\n"},
		change: "echo -DV=2 > flags",
	},
	{
		name:   "configuration file",
		args:   "--config=./my.cfg",
		files:  []string{"m.c", returnsV, "my.cfg", "# why\n-DV=1\n"},
		change: "echo -DV=2 > my.cfg",
	},
	{
		name:   "ICPXCFG",
		env:    []string{"ICPXCFG=my.cfg"},
		files:  []string{"m.c", returnsV, "my.cfg", "-DV=1\n"},
		change: "echo -DV=2 > my.cfg",
	},
	{
		name:   "object",
		args:   "-x none f.o",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2},
		setup:  cc + "-c 1.c -o f.o",
		change: cc + "-c 2.c -o f.o",
	},
	{
		name:   "archive",
		args:   "-La~b -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2},
		setup:  cc + "-c 1.c 2.c; mkdir 'a b'; ar rc 'a b/libf.a' 1.o",
		change: "rm 'a b/libf.a'; ar rc 'a b/libf.a' 2.o",
	},
	{
		name:   "archive, with lld",
		args:   "-fuse-ld=lld -La~b -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2},
		setup:  cc + "-c 1.c 2.c; mkdir 'a b'; ar rc 'a b/libf.a' 1.o",
		change: "rm 'a b/libf.a'; ar rc 'a b/libf.a' 2.o",
	},
	{
		name:   "shadow of a library",
		args:   "-La -Lb -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2},
		setup:  cc + "-c 1.c 2.c; mkdir a b; ar rc b/libf.a 1.o",
		change: "ar rc a/libf.a 2.o",
	},
	{
		name:   "shared library beside an archive",
		args:   "-Llib -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2},
		setup:  cc + "-c 1.c; mkdir lib; ar rc lib/libf.a 1.o",
		change: cc + "-shared 2.c -o lib/libf.so",
	},
	{
		name:   "member of a linker script",
		args:   "-L. -lf",
		files:  []string{"m.c", callsF, "1.c", f1, "2.c", f2, "libf.so", "INPUT(f.o)\n"},
		setup:  cc + "-c 1.c -o f.o",
		change: cc + "-c 2.c -o f.o",
	},
	{
		name:  "soname",
		args:  "-Llib -lf",
		files: []string{"m.c", callsF, "1.c", f1, "2.c", f2},
		setup: "mkdir lib; for n in 1 2; do " + cc + "-shared $n.c -Wl,-soname,libf.so.$n -o lib/libf.so.$n; done; " +
			"ln -s libf.so.1 lib/libf.so",
		change: "ln -sf libf.so.2 lib/libf.so",
	},
	{
		name: "default version of a symbol",
		args: "-Llib -lf",
		files: []string{
			"m.c", callsF,
			"map", "A {}; B {};",
			"f.c", `int a(void) { return 1; } int b(void) { return 2; } __asm__(".symver a, f@@A\n.symver b, f@B");`,
		},
		setup:  "mkdir lib; " + cc + "-shared f.c -Wl,--version-script=map -o lib/libf.so",
		change: "sed -i 's/@@A/@A/; s/@B/@@B/' f.c; " + cc + "-shared f.c -Wl,--version-script=map -o lib/libf.so",
	},
	{
		name: "size of a copied variable",
		args: "-Llib -lf",
		files: []string{
			"m.c", "extern char v[]; int main(void) { return v[0] + v[2]; }",
			"1.c", "char v[1] = {1};",
			"2.c", "char v[3] = {1, 0, 1};",
		},
		setup:  "mkdir lib; " + cc + "-shared 1.c -o lib/libf.so",
		change: cc + "-shared 2.c -o lib/libf.so",
	},
}

func TestChangeIsAMiss(t *testing.T) {
	for _, tc := range changes {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tc.files...)
			p.env = tc.env
			p.shell(tc.setup)
			line := "-w -x c m.c -o x " + tc.args
			p.expect("miss", line)
			p.must(os.Remove(p.path("x")))
			p.expect("hit", line)
			p.expectExit(1)
			p.shell(tc.change)
			p.expectMissThenHit(line)
			p.expectExit(2)
		})
	}
}

func TestKey(t *testing.T) {
	p := newProject(t, "m.c", returnsV, "other/m.c", returnsV)
	p.expectMissThenHit("-x c m.c -c -DV=1")
	p.expectMissThenHit("-x c m.c -c -DV=2")
	p.env = []string{"A=1", "B=2"}
	p.expectMissThenHit("-x c m.c -c -DV=1")
	p.env = []string{"B=2", "A=1"}
	p.expect("hit", "-x c m.c -c -DV=1")
	p.dir = p.path("other")
	p.expectMissThenHit("-x c m.c -c -DV=1")
}

// The stamps of recently written files are never trusted, so this waits until they are.
func TestEditOfARememberedFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, "m.c", includesV, "v.h", v1)
	time.Sleep(3100 * time.Millisecond)
	p.expectMissThenHit("-x c m.c -o x")
	p.shell("touch -r v.h old; echo '#define V 2' > v.h; touch -r old v.h")
	time.Sleep(3100 * time.Millisecond)
	p.expectMissThenHit("-x c m.c -o x")
	p.expectExit(2)
}

func TestEditDuringTheCompile(t *testing.T) {
	probing := strings.Replace(strings.Replace(probesV, "NAME", `"p.h"`, 1), "#if ", "#if !", 1)
	for name, tc := range map[string]struct{ source, edit string }{
		"source":           {v1 + returnsV, "sed -i s/1/2/ m.c"},
		"header":           {includesV, "touch -r a/v.h old; echo '#define V 2' > a/v.h; touch -r old a/v.h"},
		"new shadow":       {includesV, "echo '#define V 2' > v.h"},
		"link retargeted":  {includesV, "ln -sfn b l"},
		"folders swapped":  {includesV, "mv a c; mv b a"},
		"embedded file":    {embedsV, "printf 2 > v.txt"},
		"probed file gone": {probing, "rm p.h"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "m.c", tc.source, "a/v.h", v1, "b/v.h", v2, "v.txt", "1", "p.h", "")
			p.shell("ln -s a l")
			p.afterCompile(func() { p.shell(tc.edit) })
			p.expect("not cached: an input changed during the compile", "-w -x c m.c -Il -o x")
			p.expectExit(1)
			p.expectMissThenHit("-w -x c m.c -Il -o x")
			p.expectExit(2)
		})
	}
}

func TestSourceSwappedAsTheCompilerStarts(t *testing.T) {
	p := newProject(t, "1.c", v1+returnsV, "2.c", v2+returnsV)
	p.shell("ln -s 1.c m.c")
	p.exec = func(ctx context.Context, cmd proc.Command) (int, error) {
		p.exec = execute
		p.shell("ln -sf 2.c m.c")
		return execute(ctx, cmd)
	}
	p.expect("not cached: an input changed during the compile", "-x c m.c -o x")
	p.shell("ln -sf 1.c m.c")
	p.expectMissThenHit("-x c m.c -o x")
	p.expectExit(1)
}

func TestHeadersOfBothPasses(t *testing.T) {
	p := newProject(t, "device.h", "", "host.h", "",
		"m.cpp", "#ifdef __SYCL_DEVICE_ONLY__\n#include \"device.h\"\n#else\n#include \"host.h\"\n#endif\n"+
			"int main() {}\n")
	const line = "-fsycl -Werror -c m.cpp -o m.o"
	p.expectMissThenHit(line)
	for _, header := range []string{"device.h", "host.h"} {
		p.write(header, "int declared();\n")
		p.expectMissThenHit(line)
	}
}

func TestToolchainChangeIsAMiss(t *testing.T) {
	p := newProject(t, "m.cpp", "int main() {}\n", "m.c", "#ifndef V\n#define V 1\n#endif\n"+returnsV)
	p.useOwnToolchain()
	p.env = []string{"PATH=" + p.path("tools") + ":/usr/bin:/bin", "LD_LIBRARY_PATH=" + p.path("libs")}
	const plain = "-x c m.c -o x"
	const sycl = "-fsycl m.cpp -o x"
	shell := func(script string) func() { return func() { p.shell(script) } }
	appendByte := func(name string) func() { return func() { p.appendByte("sdk/" + name) } }
	p.expectMissThenHit(sycl)
	for _, step := range []struct {
		name, line string
		change     func()
	}{
		{"helper", sycl, appendByte("bin/compiler/sycl-post-link")},
		{"helper run by llvm-foreach", sycl, appendByte("bin/compiler/llvm-spirv")},
		{"helper that no job names", sycl, appendByte("bin/compiler/yaml2obj")},
		{"device library", sycl, shell(`ln -sf "$T"/lib/libsycl-itt-stubs.bc sdk/lib/libsycl-crt.bc`)},
		{"device library that no job names", sycl, appendByte("lib/libsycl-fallback-bfloat16.spv")},
		{"another command", plain, func() {}},
		{"driver", plain, appendByte("bin/icpx")},
		{"compiler behind the driver", plain, appendByte("bin/compiler/clang")},
		{"library of the compiler", plain, appendByte("lib/libz.so.1")},
		{"new library of the compiler", plain, shell(`mkdir libs; cp "$T"/lib/libz.so.1 libs`)},
		{"new linker on PATH", plain, shell("mkdir tools; cp /usr/bin/ld tools")},
		{"linker", plain, func() { p.appendByte("tools/ld") }},
		{"new GCC", plain, shell("mkdir -p sdk/bin/lib/gcc/x86_64-linux-gnu/99")},
		{"configuration", plain, shell("echo -DV=2 > sdk/bin/icpx.cfg")},
		{"new configuration", plain, shell("echo -DV=3 > sdk/bin/compiler/clang++.cfg")},
	} {
		step.change()
		if got := p.compile(step.line); got.note != "miss" {
			t.Fatalf("after a change of %s: %+v", step.name, got)
		}
	}
	p.expect("hit", plain)
	p.write("sdk/bin/icpx.cfg", "-save-temps\n")
	p.expect("not cached: the effects of -save-temps are not known", plain)
}

func TestRuntimeLibraryAloneCompilesNothing(t *testing.T) {
	p := newProject(t, "m.cpp", "#include <sycl/exception.hpp>\n"+
		"int main() { return sycl::make_error_code(sycl::errc::runtime).value(); }\n")
	p.shell(`mkdir lib; cp -P "$T"/lib/libsycl.so* lib; chmod -R u+w lib`)
	const line = "-fsycl m.cpp -Llib -o x"
	p.expectMissThenHit(line)
	library := p.read("lib/libsycl.so")
	const message = "No device of requested type"
	if !strings.Contains(library, message) {
		t.Fatalf("libsycl.so lacks the text %q", message)
	}
	p.write("lib/libsycl.so", strings.ReplaceAll(library, message, strings.ToUpper(message)))
	p.expect("hit", line)
	p.expectExit(1)
	p.options.Verify = true
	p.expect("hit, verified", line)
	p.write("lib/libsycl.so", strings.ReplaceAll(library, "5queue", "5QUEUE"))
	p.expect("miss", line)
}

func TestRebuiltLibraryWithTheSameSymbols(t *testing.T) {
	p := newProject(t, "m.c", callsF, "f.c", "int v = 1; int f(void) { return v; }")
	const build = "mkdir -p lib; " + cc + "-O0 -shared f.c -o lib/libf.so"
	p.shell(build)
	p.expectMissThenHit("-x c m.c -Llib -lf -Wl,-rpath,$ORIGIN/lib -o x")
	p.write("f.c", "static int w = 3; int v = 1; static int g(void) { return w; } int f(void) { return g() - v; }")
	p.shell(build)
	p.expect("hit", "-x c m.c -Llib -lf -Wl,-rpath,$ORIGIN/lib -o x")
	p.expectExit(2)
}

func TestAlignmentOfACopiedVariable(t *testing.T) {
	p := newProject(t, "m.c", "extern char v; int main(void) { return v; }", "f.c", "_Alignas(N) char v = 1;")
	p.shell("mkdir lib; " + cc + "-DN=1 -shared f.c -o lib/libf.so")
	p.expectMissThenHit("-x c m.c -Llib -lf -o x")
	p.shell(cc + "-DN=4096 -shared f.c -o lib/libf.so")
	p.expectMissThenHit("-x c m.c -Llib -lf -o x")
}

// An entry from a machine with another processor is made by altering the stored fact.
func TestHostCPU(t *testing.T) {
	for option, want := range map[string]string{"-march=native": "miss", "-xHost": "miss", "-march=x86-64": "hit"} {
		p := newProject(t, "m.c", f1)
		p.expectMissThenHit("-x c -c m.c " + option)
		p.alterEntry(func(e *entry) {
			for i := range e.Facts {
				if e.Facts[i].Kind == facts.Processor {
					e.Facts[i].Answer = "another"
				}
			}
		})
		p.expect(want, "-x c -c m.c "+option)
	}
}

// entryPath returns the file of the only entry.
func (p *project) entryPath() string {
	p.t.Helper()
	paths := strings.Fields(p.shell("find " + p.options.Dir + " -name '*.entry'"))
	if len(paths) != 1 {
		p.t.Fatalf("entries: %v", paths)
	}
	return paths[0]
}

func (p *project) alterEntry(alter func(*entry)) {
	p.t.Helper()
	var e entry
	p.must(store.Read(p.entryPath(), &e))
	alter(&e)
	_, err := store.Write(p.entryPath(), e)
	p.must(err)
}

func TestQueriesBuiltByMacrosRunUncached(t *testing.T) {
	p := newProject(t, "v.txt", "1", "sycl.cpp", "#include <sycl/sycl.hpp>\n",
		"paste.h", "#define CAT(a, b) a##b\n#define HAS(x) CAT(__ha, x)\n",
		"paste.c", "#include \"paste.h\"\n"+strings.Replace(probesV, "__has_include(NAME)", `HAS(s_include)("p.h")`, 1),
		"incbin.c", "#define DIRECTIVE(x) \".\" #x\n"+
			`__asm__("v: " DIRECTIVE(incbin) " \"v.txt\""); `+returnsDigit)
	for _, want := range []int{1, 2} {
		for source, reason := range map[string]string{
			"paste.c":  "macros could paste words into __has_include: __ha in " + p.dir,
			"incbin.c": "the code has the word incbin, which a macro could make into .incbin: " + p.path("incbin.c"),
		} {
			p.expect("not cached: "+reason, "-x c -o x "+source)
			p.expectExit(want)
		}
		p.write("p.h", "", "v.txt", "2")
	}
	p.expectMissThenHit("-fsycl -E sycl.cpp -o sycl.ii")
}

// The driver links twice when an archive holds device code.
func TestArchiveWithDeviceCode(t *testing.T) {
	p := newProject(t, "m.cpp", callsF, "1.cpp", f1, "2.cpp", f2)
	p.shell(cc + "-fsycl -c 1.cpp 2.cpp; mkdir a b")
	for _, line := range []string{"-fsycl m.cpp b/libf.a -o x", "-fsycl m.cpp -La -Lb -lf -o x"} {
		for i, object := range []string{"1.o", "2.o"} {
			p.shell("rm -f b/libf.a; ar rc b/libf.a " + object)
			p.expectMissThenHit(line)
			p.expectExit(i + 1)
		}
	}
	p.shell("ar rc a/libf.a 1.o")
	p.expectMissThenHit("-fsycl m.cpp -La -Lb -lf -o x")
	p.expectExit(1)
}
