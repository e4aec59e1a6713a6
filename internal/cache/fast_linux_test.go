package cache

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/e2elit/e2elit/internal/base/fastbuild"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// A fastRun is one run with --fast-compile in a project.
type fastRun struct {
	*project
	cache    *Cache
	warnings []string
}

// startFast begins a run that still has to prove its compiler.
func (p *project) startFast(maxServerBytes int64) *fastRun {
	p.t.Helper()
	run := &fastRun{project: p, cache: p.open()}
	warn := func(reason string) { run.warnings = append(run.warnings, reason) }
	p.must(run.cache.EnableFast(FastOptions{MaxServerBytes: maxServerBytes, Warn: warn}))
	p.t.Cleanup(func() { _ = run.cache.Close() })
	return run
}

// startProved begins a run without the proof, which takes seconds and has its own tests.
func (p *project) startProved() *fastRun {
	run := p.startFast(8 << 30)
	run.cache.fast.proofs.Store(p.compiler, "")
	return run
}

func (r *fastRun) intercept(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
	return r.cache.Intercept(fastbuild.Allow(ctx, &fastbuild.Permit{}), cmd, next)
}

// build compiles a source of the project into the program x.
func (r *fastRun) build(options, source string) compileResult {
	r.t.Helper()
	got := r.runThrough(r.intercept, r.command(options+" "+r.path(source)+" -o x", r.cache.options.TempDir))
	got.note = strings.TrimSuffix(got.note+": "+got.why, ": ")
	return got
}

func (r *fastRun) expectBuild(inNote, options, source string) {
	r.t.Helper()
	if got := r.build(options, source); got.status != 0 || !strings.Contains(got.note, inNote) {
		r.t.Fatalf("%s: status %d, %q; want %q\n%.1000s", source, got.status, got.note, inNote, got.stderr)
	}
}

// buildByDriver is build without the cache.
func (r *fastRun) buildByDriver(options, source string) compileResult {
	r.t.Helper()
	direct := func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		status, err := next(ctx, cmd)
		return status, "", err
	}
	return r.runThrough(direct, r.command(options+" "+r.path(source)+" -o x", r.cache.options.TempDir))
}

const (
	bothForked = "0 came from the cache and 2 from a fork server"
	noneForked = "0 came from the cache and 0 from a fork server"
	equal      = "it equals a normal build"
)

// withKernel returns a program whose exit status is what the statement leaves in Value[0].
func withKernel(declarations, statement string) string {
	return "#define BEFORE_THE_HEADER 5\n#include <sycl/detail/core.hpp>\n" + declarations + `
int main() {
  int Result = 0;
  {
    sycl::buffer<int> Buffer{&Result, 1};
    sycl::queue{}.submit([&](sycl::handler &H) {
      sycl::accessor Value{Buffer, H};
      H.single_task([=](sycl::kernel_handler Kernel) { ` + statement + ` });
    });
  }
  return Result;
}
`
}

func TestFastBuildsOfRealTests(t *testing.T) {
	t.Parallel()
	p := newProject(t, "first.cpp", withKernel("", ""), "Inputs/name.hpp", "const char Name[] = __FILE__;\n")
	p.options.Verify = true
	run := p.startProved()
	const options = "-Werror -Wunused-const-variable -fsycl"
	run.expectBuild(noneForked, options, "first.cpp")

	for _, c := range []struct {
		name, declarations, statement string
		status                        int
	}{
		{
			"specialization constant",
			"#include <sycl/specialization_id.hpp>\nconstexpr sycl::specialization_id<int> Id{7};",
			"Value[0] = Kernel.get_specialization_constant<Id>();", 7,
		},
		{
			"device_global", "#include <sycl/ext/oneapi/device_global/device_global.hpp>\n" +
				"static sycl::ext::oneapi::experimental::device_global<int> Global;",
			"Global = 9; Value[0] = Global;", 9,
		},
		{
			"__FILE__, __LINE__, __COUNTER__ and a leading #define", `#include "../Inputs/name.hpp"` +
				"\nconstexpr int Counted = __COUNTER__, Line = __LINE__;",
			"Value[0] = sizeof __FILE__ - sizeof Name + 100 + Line + __COUNTER__ - Counted + BEFORE_THE_HEADER;",
			len("tests/a.cpp") - len("tests/../Inputs/name.hpp") + 100 + 4 + 1 + 5,
		},
	} {
		t.Log(c.name)
		p.write("tests/a.cpp", withKernel(c.declarations, c.statement))
		run.expectBuild(bothForked+"; "+equal, options, "tests/a.cpp")
		p.expectExit(c.status)
	}

	for _, c := range []struct{ declarations, statement, message string }{
		{"static const int Unused = 1;", "", "unused-const-variable"}, // which only a main file gets
		{
			"struct S { S() {} S(const S &) {} };\nvoid f(sycl::handler &H) { H.single_task([s = S{}] {}); }",
			"", "copyable",
		},
		{"int f(int N) { return N ? f(N - 1) : 0; }", "Value[0] = f(Value[0]);", "recursive"},
	} {
		p.write("tests/a.cpp", withKernel(c.declarations, c.statement))
		got, want := run.build(options, "tests/a.cpp"), run.buildByDriver(options, "tests/a.cpp")
		// The compiler itself reports recursive calls in an order that varies.
		lines := func(text string) []string { return slices.Sorted(strings.Lines(text)) }
		isSame := slices.Equal(lines(got.stderr), lines(want.stderr))
		if got.status == 0 || !isSame || !strings.Contains(got.stderr, c.message) {
			t.Errorf("%s: status %d, %q\n%.1000s\nwant:\n%.1000s",
				c.message, got.status, got.note, got.stderr, want.stderr)
		}
	}
}

// newSmallProject has a header in place of SYCL's that takes no time to parse.
func newSmallProject(t *testing.T) *project {
	t.Helper()
	return newProject(t,
		"system/sycl/small.hpp", "#pragma once\n#include <value.h>\n", "system/value.h", "#define V 1\n",
		"a.cpp", smallSource("V"), "b.cpp", smallSource("V + 10"), "c.cpp", smallSource("V + 20"))
}

func smallSource(value string) string {
	return "#include <sycl/small.hpp>\nint main() { return " + value + "; }\n"
}

func (p *project) smallOptions() string {
	return "-fsycl -isystem " + p.path("early") + " -isystem " + p.path("system")
}

func TestFastBuildsOfOtherKinds(t *testing.T) {
	t.Parallel()
	sdks := testenv.GPUSDKs(t)
	for name, options := range map[string]string{
		"new driver":    "--offload-new-driver",
		"ahead of time": "-fsycl-targets=spir64_x86_64",
		"three targets": "-fsycl-targets=spir64,nvptx64-nvidia-cuda,amdgcn-amd-amdhsa --cuda-path=" + sdks +
			" --rocm-path=" + sdks + " -Xsycl-target-backend=amdgcn-amd-amdhsa --offload-arch=gfx1030",
	} {
		t.Run(name, func(t *testing.T) {
			p := newSmallProject(t)
			p.compiler = p.toolchain + "/bin/compiler/clang++"
			p.env = []string{"PATH=/usr/bin:/bin:" + p.toolchain + "/bin"}
			p.options.Verify = true
			run := p.startProved()
			run.expectBuild(noneForked, p.smallOptions()+" "+options, "a.cpp")
			run.expectBuild("from a fork server; "+equal, p.smallOptions()+" "+options, "b.cpp")
			p.expectExit(11)
		})
	}
}

func TestOnlyFastRunsTakeFastBuilds(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	line := p.smallOptions() + " " + p.path("a.cpp") + " -o x"
	p.startProved().expectBuild(noneForked, p.smallOptions(), "a.cpp")
	p.startProved().expectBuild("hit; fast build: from the cache", p.smallOptions(), "a.cpp")
	if got := p.expect("miss", line); !strings.Contains(got.why, "--fast-compile") {
		t.Errorf("the miss is put down to %q", got.why)
	}
	if got := p.startProved().build(p.smallOptions(), "a.cpp"); got.note != "hit" {
		t.Errorf("a fast run does not take the driver's build: %q", got.note)
	}
}

func TestFrontEndsOutliveTheToolsAfterThem(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	p.useOwnToolchain()
	p.startProved().expectBuild(noneForked, p.smallOptions(), "a.cpp")
	p.appendByte("sdk/bin/compiler/sycl-post-link")
	p.startProved().expectBuild("2 came from the cache", p.smallOptions(), "a.cpp")
	p.expectExit(1)
	p.appendByte("sdk/bin/compiler/clang")
	p.startProved().expectBuild(noneForked, p.smallOptions(), "a.cpp")
}

func TestSourcesOfOneProcessGetTheirOwnNames(t *testing.T) {
	t.Parallel()
	const unit = "#include <sycl/small.hpp>\nstatic int V1;\n" +
		"const char *%s() { return __builtin_sycl_unique_stable_id(V1); }\n"
	p := newSmallProject(t)
	p.write("one.cpp", fmt.Sprintf(unit, "one"), "two.cpp", fmt.Sprintf(unit, "two")+
		"const char *one();\nint main() { return __builtin_strcmp(one(), two()) == 0; }\n")
	p.startProved().expectBuild("only a program with one source", p.smallOptions()+" "+p.path("one.cpp"), "two.cpp")
	p.expectExit(0)
}

// serversUnder returns the processes whose directory is below dir, by the name of that directory.
func serversUnder(dir string) map[int]string {
	found := map[int]string{}
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil && strings.HasPrefix(target, dir+"/fast") {
			pid, _ := strconv.Atoi(strings.Split(link, "/")[2])
			found[pid] = filepath.Base(target)
		}
	}
	return found
}

func TestKilledServerCostsOnlyTime(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	run := p.startProved()
	run.expectBuild(noneForked, p.smallOptions(), "a.cpp")
	run.expectBuild(bothForked, p.smallOptions(), "b.cpp")

	// The forked compiler waits at a named pipe until its server has been killed.
	p.must(syscall.Mkfifo(p.path("wait.h"), 0o666))
	p.write("c.cpp", "#include <sycl/small.hpp>\n#include <outer.h>\nint main() { return V + 20; }\n",
		"system/outer.h", `#include "../wait.h"`+"\n")
	var killer sync.WaitGroup
	killer.Go(func() {
		pipe, err := os.OpenFile(p.path("wait.h"), os.O_WRONLY, 0)
		if err != nil {
			t.Error(err)
			return
		}
		_ = os.WriteFile(p.path("system/outer.h"), nil, 0o666)
		for pid, dir := range serversUnder(run.cache.options.TempDir) {
			if strings.HasPrefix(dir, "server") {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		t.Cleanup(func() { _ = pipe.Close() })
	})
	run.expectBuild("its fork server has ended", p.smallOptions(), "c.cpp")
	killer.Wait()
	p.expectExit(21)
	p.write("c.cpp", smallSource("V + 30"))
	run.expectBuild(bothForked, p.smallOptions(), "c.cpp")

	p.must(run.cache.Close())
	if left := serversUnder(run.cache.options.TempDir); len(left) > 0 {
		t.Errorf("these outlive the run: %v", left)
	}
}

func TestServersStayWithinTheirMemory(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	const limit = 700 << 20
	run := p.startFast(limit)
	run.cache.fast.proofs.Store(p.compiler, "")
	var builds sync.WaitGroup
	notes := make([]string, 24)
	// A server is refused if the folder of its headers changes while it starts.
	for i := range notes {
		p.write(fmt.Sprintf("tests/%d.cpp", i), fmt.Sprintf("#define PREFIX %d\n", i/3)+smallSource("V"))
	}
	run.expectBuild(noneForked, p.smallOptions(), "a.cpp")
	for i := range notes {
		name := fmt.Sprint("tests/", i)
		builds.Go(func() {
			cmd := p.command(p.smallOptions()+" "+p.path(name+".cpp")+" -o "+name, run.cache.options.TempDir)
			status, note, err := run.intercept(t.Context(), cmd, execute)
			if notes[i] = note; status != 0 || err != nil {
				t.Errorf("%s: status %d, %v", name, status, err)
			}
		})
	}
	builds.Wait()
	var resident int64
	for pid := range serversUnder(run.cache.options.TempDir) {
		var size, pages int64
		_, _ = fmt.Sscan(p.read(fmt.Sprintf("/proc/%d/statm", pid)), &size, &pages)
		resident += pages * int64(os.Getpagesize())
	}
	wasRefused := slices.ContainsFunc(notes, func(note string) bool {
		return strings.Contains(note, "limit of memory")
	})
	if resident == 0 || resident > limit || !wasRefused {
		t.Errorf("the servers hold %d MB; the notes are %q", resident>>20, notes)
	}
}

func TestRandomEditsGiveTheSameFastResults(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	p.write("early/keep", "", "local.h", "#define L 0\n")
	for i, name := range []string{"a.cpp", "b.cpp", "c.cpp"} {
		p.write(name, "#include <sycl/small.hpp>\n#include \"local.h\"\n#if __has_include(<probed.h>)\n#define P 40\n"+
			fmt.Sprintf("#else\n#define P 0\n#endif\nint main() { return V + 4 * L + P + %d; }\n", 80*i))
	}
	state := map[string]int{"system/value.h": 1, "local.h": 0}
	edits := map[string]string{
		"system/value.h": "#define V %d\n", "early/value.h": "#define V %d\n", "local.h": "#define L %d\n",
		"early/probed.h": "// %d\n",
	}
	names := []string{"system/value.h", "early/value.h", "local.h", "early/probed.h"}
	random := rand.New(rand.NewPCG(14, 1))
	run := p.startProved()
	seen := map[string]int{}
	for step := range 60 {
		switch name := names[random.IntN(len(names))]; random.IntN(4) {
		case 0:
			state[name] = random.IntN(4)
			p.write(name, fmt.Sprintf(edits[name], state[name]))
		case 1:
			if strings.HasPrefix(name, "early/") {
				delete(state, name)
				_ = os.Remove(p.path(name)) // it may be gone already
			}
		}
		if step%20 == 19 { // a group of servers that keeps going out of date is given up
			run = p.startProved()
		}
		which := random.IntN(3)
		got := run.build(p.smallOptions(), string(rune('a'+which))+".cpp")
		value, isShadowed := state["early/value.h"]
		if !isShadowed {
			value = state["system/value.h"]
		}
		if _, isThere := state["early/probed.h"]; isThere {
			value += 40
		}
		if want := value + 4*state["local.h"] + 80*which; got.status != 0 || p.runProgram() != want {
			t.Fatalf("step %d: %q; the program exits with %d, want %d", step, got.note, p.runProgram(), want)
		}
		for _, kind := range []string{bothForked, "hit;", "has changed since"} {
			seen[kind] += strings.Count(got.note, kind)
		}
	}
	if min(seen[bothForked], seen["hit;"], seen["has changed since"]) < 2 {
		t.Errorf("too few of a kind to prove anything: %v", seen)
	}
}

func TestVerifyFindsAWrongFastBuild(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	run := p.startProved()
	run.expectBuild(noneForked, p.smallOptions(), "b.cpp")
	other := []byte(p.read("x"))
	run.expectBuild(bothForked, p.smallOptions(), "a.cpp")

	cmd := p.command(p.smallOptions()+" "+p.path("a.cpp")+" -o x", run.cache.options.TempDir)
	r := &request{cache: run.cache, cmd: cmd}
	p.must(r.analyze())
	r.command.Fast = true
	r.key = r.command.key()
	found := r.lookUp(t.Context())
	found.entry.Outputs[0].Data = other
	_, err := store.Write(found.path, found.entry)
	p.must(err)

	p.options.Verify = true
	run = p.startProved()
	run.expectBuild("the fast build was WRONG", p.smallOptions(), "a.cpp")
	p.expectExit(1)
	if counts := run.cache.Counts(); len(counts.Stale) != 1 {
		t.Errorf("the counts are %+v", counts)
	}
	run.expectBuild("0 came from the cache", p.smallOptions()+" -lm", "a.cpp")
}

func TestProofThatIsCutShortIsNotRepeated(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	run := p.startFast(8 << 30)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := p.command(p.smallOptions()+" "+p.path("a.cpp")+" -o x", run.cache.options.TempDir)
	_, _, _ = run.intercept(ctx, cmd, func(context.Context, proc.Command) (int, error) {
		cancel()
		return 0, ctx.Err()
	})
	run.expectBuild("no fast build: fast builds are off", p.smallOptions(), "a.cpp")
	if len(run.warnings) != 1 || !strings.Contains(run.warnings[0], "time limit") {
		t.Errorf("the warnings are %q", run.warnings)
	}
}

func TestCompilerThatFailsTheProofBuildsNormally(t *testing.T) {
	t.Parallel()
	p := newSmallProject(t)
	p.useOwnToolchain()
	p.must(os.Remove(p.path("sdk/include")))
	p.write("sdk/include/sycl/detail/core.hpp", "#error no SYCL here\n")
	run := p.startFast(8 << 30)
	run.expectBuild("no fast build: fast builds are off", p.smallOptions(), "a.cpp")
	run.expectBuild("no fast build: fast builds are off", p.smallOptions(), "b.cpp")
	p.expectExit(11)
	if len(run.warnings) != 1 || !strings.Contains(run.warnings[0], "no SYCL here") {
		t.Errorf("the warnings are %q", run.warnings)
	}
}
