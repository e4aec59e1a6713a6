package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/proc"
)

func TestHitRestoresAndReplays(t *testing.T) {
	p := newProject(t, "m.c", "#warning look here\n"+v1+returnsV)
	first := p.expect("miss", "-x c m.c -o x")
	built := p.read("x")
	p.shell("chmod -x x; echo damaged >> x; ln x other")
	second := p.expect("hit", "-x c m.c -o x")
	if !strings.Contains(first.stderr, "look here") || second.stderr != first.stderr || second.stdout != "" {
		t.Errorf("diagnostics: %+v, then %+v", first, second)
	}
	if p.read("x") != built || p.read("other") == built {
		t.Error("the output was not replaced by the stored one")
	}
	p.expectExit(1)
	p.shell(`"$T"/bin/icpx -x c m.c -o x`)
	if p.read("x") != built {
		t.Error("the compiler gives another program when run alone")
	}
}

func TestStreamsKeepTheirOrder(t *testing.T) {
	p := newProject(t, "m.c", "#warning look here\n"+f1)
	c := p.open()
	merge := func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		cmd.Stderr = cmd.Stdout
		return c.Intercept(ctx, cmd, next)
	}
	cmd := p.command("-E -x c m.c", c.options.TempDir)
	plain := p.runThrough(func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		cmd.Stderr = cmd.Stdout
		status, err := next(ctx, cmd)
		return status, "", err
	}, cmd)
	for _, note := range []string{"miss", "hit"} {
		if got := p.runThrough(merge, cmd); got.note != note || got.stdout != plain.stdout {
			t.Errorf("got %+v, want a %s with %q", got, note, plain.stdout)
		}
	}
	if apart := p.expect("miss", "-E -x c m.c"); strings.Contains(apart.stdout, "look here") {
		t.Errorf("stdout has the warning: %q", apart.stdout)
	}
}

func TestCommonCommandsAreCached(t *testing.T) {
	p := newProject(t, "m.cpp", "int f(); int main() { return f(); }", "f.cpp", "int f() { return 1; }", "lib/keep", "")
	for _, step := range []struct{ line, output string }{
		{"-c m.cpp f.cpp", "f.o"},
		{"m.o f.o", "a.out"},
		{"-S f.cpp", "f.s"},
		{"-fsyntax-only f.cpp", ""},
		{"-c f.cpp -o /dev/null", ""},
		{"-fsycl -fsycl-device-only f.cpp -o f.bc", "f.bc"},
		{"-fsycl -fsycl-targets=intel_gpu_pvc -c f.cpp -o aot.o", "aot.o"},
		{"-Werror -fsycl -fsycl-targets=spir64 -g -O0 -c m.cpp -o m.o", "m.o"},
		{"-fsycl -fPIC -shared f.cpp -o lib/libf.so", "lib/libf.so"},
		{"-fsycl --offload-new-driver m.cpp f.cpp -o x", "x"},
		{"-fsycl -fsycl-device-code-split=per_kernel m.o -Llib -lf -Wl,-rpath=lib -o x", "x"},
	} {
		p.expect("miss", step.line)
		if step.output != "" {
			p.must(os.Remove(p.path(step.output)))
		}
		p.expect("hit", step.line)
		if step.output != "" && p.read(step.output) == "" {
			t.Errorf("%s: empty output", step.line)
		}
	}
	p.expectExit(1)
}

func TestClangDriver(t *testing.T) {
	p := newProject(t, "m.cpp", includesV, "v.h", v1)
	p.compiler = p.toolchain + "/bin/compiler/clang++"
	p.expectMissThenHit("m.cpp -o x")
	p.write("v.h", v2)
	p.expectMissThenHit("m.cpp -o x")
	p.expectExit(2)
}

func TestProbesHitInAnotherTemporaryFolder(t *testing.T) {
	p := newProject(t, "f.cpp", "int main() {}\n")
	for _, line := range []string{
		"-fsycl -fpreview-breaking-changes f.cpp -o TMP/x",
		"-fsycl --offload-compress -shared -fPIC f.cpp -o TMP/x",
		"-mllvm -inline-threshold=9 -x c f.cpp -S -o TMP/x",
	} {
		for _, note := range []string{"miss", "hit"} {
			c := p.open()
			got := p.runThrough(c.Uncounted(), p.command(line, c.options.TempDir))
			p.must(c.Close())
			if got.note != note || p.read(c.options.TempDir+"/x") == "" || !reflect.DeepEqual(c.Counts(), Counts{}) {
				t.Errorf("%s: %+v, %+v; want an uncounted %s", line, got, c.Counts(), note)
			}
			if left := p.shell("ls -A " + c.options.TempDir); left != "x\n" {
				t.Errorf("%s: left behind %q", line, left)
			}
		}
	}
}

func TestRestoredCacheHitsOnAFreshCheckout(t *testing.T) {
	p := newProject(t, "m.c", includesV, "v.h", v1)
	p.useOwnToolchain()
	p.expectMissThenHit("-x c m.c -o x")
	p.shell("rm x; mkdir new; cp -RP m.c v.h sdk new; rm -r m.c v.h sdk; mv new/* .")
	p.shell("cp -R " + p.options.Dir + " restored")
	p.options.Dir = p.path("restored")
	p.expect("hit", "-x c m.c -o x")
	p.expectExit(1)
}

func TestUndoneEditIsAHit(t *testing.T) {
	p := newProject(t, "m.c", includesV, "v.h", v1)
	p.expectMissThenHit("-x c m.c -o x")
	p.write("v.h", v2)
	p.expectMissThenHit("-x c m.c -o x")
	p.write("v.h", v1)
	p.expect("hit", "-x c m.c -o x")
	p.expectExit(1)
}

func TestRunsUntouched(t *testing.T) {
	p := newProject(t, "f.c", f1, "time.c", "const char *t = __TIME__;", "a.s", "",
		"probe.c", "#define HAS(x) __has_include(x)\n", "stdin.c", `#include "/dev/stdin"`)
	p.shell("ln -s elsewhere link.o")
	for _, tc := range []struct{ line, variable, reason string }{
		{line: "-x c -c - -o f.o", reason: "reads standard input"},
		{line: "-c stdin.c", reason: "the code names a file under /dev, /proc or /sys: /dev/stdin in "},
		{line: "-c f.c -MD", reason: "the effects of -MD are not known"},
		{line: "-c f.c -g -gsplit-dwarf", reason: "the effects of -gsplit-dwarf are not known"},
		{line: "-c f.c -###", reason: "asks the driver about itself"},
		{line: "-c time.c", reason: "the code names __TIME__"},
		{line: "-c probe.c", reason: "__has_include is not followed by a plain file name"},
		{line: "-c a.s", reason: "has an input of type .s"},
		{line: "-c missing.c", reason: "a source file is missing"},
		{line: "-c f.c -o link.o", reason: "the output is not a plain file"},
		{line: "-fsycl -fsycl-targets=spir64_x86_64 missing.cpp", reason: "compiles ahead of time"},
		{line: "-fsycl -fsycl-targets=spir64,intel_gpu_pvc missing.cpp", reason: "compiles ahead of time"},
		{line: "-c f.c", variable: "CCC_OVERRIDE_OPTIONS=+-O1", reason: "CCC_OVERRIDE_OPTIONS is set"},
	} {
		p.env = strings.Fields(tc.variable)
		c := p.open()
		cmd := p.command(tc.line, c.options.TempDir)
		got := p.runThrough(c.Intercept, cmd)
		if !strings.HasPrefix(got.note, "not cached: "+tc.reason) {
			t.Errorf("%s: %q, want %q", tc.line, got.note, tc.reason)
		}
		if len(p.calls) != 1 || !slices.Equal(p.calls[0].Args, cmd.Args) || !slices.Equal(p.calls[0].Env, cmd.Env) {
			t.Errorf("%s: ran %+v", tc.line, p.calls)
		}
	}
}

func TestObstaclesFoundAfterTheCompile(t *testing.T) {
	p := newProject(t, "f.c", f1, "m.c", callsF,
		"date.h", "const char *d = __DATE__;", "date.c", `#include "date.h"`,
		"pasted.c", "#define JOIN(a, b) a##b\nconst char *t = JOIN(__TI, ME__);", "m.cpp", "int main() {}", "pch.h", "",
		"tools/ld", "#!/bin/sh\nexec /usr/bin/ld \"$@\"\n")
	p.shell(cc + "-c f.c; ar rcT thin.a f.o; chmod +x tools/ld")
	p.shell(cc + "-fsycl -fsycl-targets=spir64_x86_64 --offload-new-driver -c m.cpp -o aot.o")
	const clock = ", whose value depends on the clock: "
	p.expect("not cached: the code names __DATE__"+clock+p.dir, "-x c -c date.c")
	p.expect("not cached: the code names __TIMESTAMP__"+clock+"-DWHEN=", "-x c -c f.c -DWHEN=__TIMESTAMP__")
	p.expect("not cached: the output holds the date or time", "-x c -c pasted.c")
	c := p.open()
	broken := p.command("-x c -c f.c -D", c.options.TempDir)
	broken.Args = append(broken.Args, "LINES=1\n2")
	if got := p.runThrough(c.Intercept, broken); !strings.HasPrefix(got.note, "not cached") {
		t.Errorf("with a line break in an argument: %+v", got)
	}
	p.expect("not cached: links a thin archive", "-x c m.c -x none thin.a")
	p.expect("not cached: reads from the run's temporary folder", "-x c -c f.c -ITMP")
	p.env = []string{"PATH=" + p.toolchain + "/bin:/usr/bin"}
	p.expect("not cached: compiles ahead of time", "-fsycl --offload-new-driver aot.o")
	p.env = []string{"PATH=" + p.path("tools") + ":/usr/bin"}
	p.expect("not cached: a helper of the compiler is a script", "-x c m.c f.c")
}

func TestFailureRunsOnceAndIsNotStored(t *testing.T) {
	p := newProject(t, "m.c", includesV)
	for range 2 {
		got := p.compile("-x c m.c -o x")
		hasDiagnostics := strings.Contains(got.stderr, "'v.h' file not found")
		if got.status != 1 || got.note != "not cached: the command failed" || !hasDiagnostics || len(p.calls) != 1 {
			t.Fatalf("got %+v after %d calls", got, len(p.calls))
		}
	}
	p.write("v.h", v1)
	p.expectMissThenHit("-x c m.c -o x")
}

func TestOutputThatCannotBeWrittenFailsAsWithoutTheCache(t *testing.T) {
	p := newProject(t, "m.c", f1, "out/keep", "")
	p.expectMissThenHit("-x c -c m.c -o out/m.o")
	p.shell("rm -r out")
	if got := p.compile("-x c -c m.c -o out/m.o"); got.status == 0 || !strings.Contains(got.stderr, "out/m.o") {
		t.Errorf("got %+v", got)
	}
}

func TestLinkerThatCannotListItsInputs(t *testing.T) {
	p := newProject(t, "m.c", v1+returnsV, "tools/ld", `#!/bin/sh
for arg; do case $arg in --dependency-file*) echo "ld: unrecognized option '$arg'" >&2; exit 1;; esac; done
exec /usr/bin/ld "$@"`)
	p.shell("chmod +x tools/ld")
	p.env = []string{"PATH=" + p.path("tools") + ":/usr/bin"}
	c := p.open()
	for _, calls := range []int{2, 1} {
		got := p.runThrough(c.Intercept, p.command("-x c m.c -o x", c.options.TempDir))
		want := compileResult{note: "not cached: " + errOldLinker.Error()}
		if got != want || len(p.calls) != calls {
			t.Errorf("got %+v after %d calls", got, len(p.calls))
		}
	}
	p.expectExit(1)
}

func TestCancelledCompileKeepsItsDiagnostics(t *testing.T) {
	p := newProject(t, "m.c", "#warning so far\n"+f1)
	c := p.open()
	got := p.runThrough(func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		_, _, err := c.Intercept(ctx, cmd, func(ctx context.Context, cmd proc.Command) (int, error) {
			status, _ := next(ctx, cmd)
			return status, context.Canceled
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("error %v", err)
		}
		return 0, "", nil
	}, p.command("-x c -c m.c", c.options.TempDir))
	if !strings.Contains(got.stderr, "so far") {
		t.Errorf("stderr %q", got.stderr)
	}
	p.expect("miss", "-x c -c m.c")
}

func TestUmask(t *testing.T) {
	p := newProject(t, "m.c", v1+returnsV)
	p.expect("miss", "-x c m.c -o x")
	c := p.open()
	cmd := p.command("-x c m.c -o x", c.options.TempDir)
	cmd.Umask = new(0o027)
	got := p.runThrough(c.Intercept, cmd)
	mode := p.shell("stat -c %a x")
	if got.note != "hit" || mode != "750\n" {
		t.Errorf("%+v, mode %s", got, mode)
	}
}

func TestVerify(t *testing.T) {
	const line = "-x c m.c -o x"
	p := newProject(t, "m.c", includesV, "v.h", v1)
	p.options.Verify = true
	p.expect("miss", line)
	p.expect("hit, verified", line)
	if !reflect.DeepEqual(p.counts, Counts{Hits: 1, Verified: 1}) {
		t.Errorf("counts %+v", p.counts)
	}
	forgetHeader := func(e *entry) {
		e.Facts = slices.DeleteFunc(e.Facts, func(f facts.Fact) bool {
			return filepath.Clean(f.Path) == p.path("v.h")
		})
	}
	editUnnoticed := func(header string) {
		p.alterEntry(forgetHeader)
		p.write("v.h", header)
	}
	for why, makeStale := range map[string]func(){
		"two fresh builds agree": func() { p.alterEntry(func(e *entry) { e.Outputs[0].Data[99]++ }) },
		"the command now reads":  func() { editUnnoticed(v2) },
		"the command now fails":  func() { editUnnoticed("") },
	} {
		makeStale()
		got := p.compile(line)
		if !strings.HasPrefix(got.note, "STALE entry, removed: "+why) || len(p.counts.Stale) != 1 {
			t.Fatalf("got %+v, %+v; want %q", got, p.counts, why)
		}
		p.write("v.h", v1)
		p.expect("miss", line)
	}
}

func TestVerifyTellsWhatIsNotReproducible(t *testing.T) {
	p := newProject(t, "m.cpp", "int main() {}")
	p.options.Verify = true
	p.expect("miss", "-g m.cpp -o x")
	p.expect("hit, verified", "-g m.cpp -o x")
	// The name of a temporary integration header goes into the debug information.
	p.write("m.cpp", kernel)
	p.expect("miss", "-fsycl -g -c m.cpp")
	p.expect("hit, but the build is not reproducible", "-fsycl -g -c m.cpp")
	if len(p.counts.NotReproducible) != 1 || len(p.counts.Stale) != 0 {
		t.Errorf("counts %+v", p.counts)
	}
}

func TestLongStreamsArePassedOnWhole(t *testing.T) {
	p := newProject(t, "big.h", strings.Repeat("// "+strings.Repeat("long ", 200)+"\n", 1000),
		"m.c", "#warning look here\n"+strings.Repeat("#include \"big.h\"\n", 2*maxStream/1_000_000+1))
	want := p.shell(`"$T"/bin/icpx -w -x c -E -C m.c`)
	for range 2 {
		got := p.expect("not cached: prints over 8.0 MiB", "-x c -E -C m.c")
		if got.stdout != want || strings.Count(got.stderr, "warning: look here") != 1 || len(p.calls) != 1 {
			t.Fatalf("%d bytes of %d after %d calls; stderr %q", len(got.stdout), len(want), len(p.calls), got.stderr)
		}
	}
}
