package cache

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func TestRuntimeVariablesReachNeitherKeyNorCompiler(t *testing.T) {
	const line = "-fsycl m.cpp -o x"
	p := newProject(t, "m.cpp", "int main() {}\n")
	unrelated := strings.Fields(`SYCL_UR_TRACE=2 UR_LOG_LOADER=level:debug ZE_AFFINITY_MASK=1 OCL_ICD_FILENAMES=a.so
		ONEAPI_DEVICE_SELECTOR=opencl:cpu CUDA_VISIBLE_DEVICES=1 SYCL_CACHE_DIR=a XDG_CACHE_HOME=/a
		TERM=vt100 FILECHECK_OPTS=-vv SSH_AUTH_SOCK=none GITHUB_RUN_ID=1 SLURM_JOB_ID=1`)
	p.env = unrelated
	p.expect("miss", line)
	for _, call := range p.calls {
		if slices.ContainsFunc(call.Env, func(variable string) bool { return slices.Contains(unrelated, variable) }) {
			t.Errorf("the compiler saw %q", call.Env)
		}
	}
	for _, env := range []string{
		"", "ZE_AFFINITY_MASK=2", "HOME=/a", "ASAN_OPTIONS=a", "LLVM_PROFILE_FILE=a", "LLVM_SYMBOLIZER_PATH=a",
	} {
		p.env = strings.Fields(env)
		p.expect("hit", line)
	}
	for _, variable := range []string{"SYCL_OTHER=1", "CUDA_PATH=/a", "HIP_PATH=/a"} {
		p.env = []string{variable}
		p.expect("miss", line)
	}
}

// A library of the compiler stands in for a compiler that was built with a sanitizer.
func TestInstrumentedCompilerDependsOnItsOptions(t *testing.T) {
	const line = "-x c -c m.c"
	p := newProject(t, "m.c", f1, "z.c", `const char *name = "ASAN_OPTIONS";`)
	p.shell("mkdir libs;" + cc + "-shared -fPIC z.c -o libs/librt.so.1")
	for _, options := range []string{"a", "b"} {
		p.env = []string{"LD_LIBRARY_PATH=" + p.path("libs"), "ASAN_OPTIONS=" + options}
		p.expectMissThenHit(line)
	}
}

func TestHomeCountsWhenClangHasAConfigurationFolder(t *testing.T) {
	p := newProject(t, "m.c", returnsV, "1/c/clang++.cfg", "-DV=1", "2/c/clang++.cfg", "-DV=2")
	p.compiler = p.toolchain + "/bin/compiler/clang++"
	p.exec = func(ctx context.Context, cmd proc.Command) (int, error) { // as CLANG_CONFIG_FILE_USER_DIR would
		cmd.Args = append(slices.Clone(cmd.Args), "--config-user-dir=~/c")
		return execute(ctx, cmd)
	}
	for _, home := range []int{1, 2} {
		p.env = []string{"HOME=" + p.path(strconv.Itoa(home))}
		p.expectMissThenHit("-x c m.c -o x")
		p.expectExit(home)
	}
}

func TestSearchFoldersCountByWhatTheyHold(t *testing.T) {
	const line = "-x c m.c -o x"
	p := newProject(t, "m.c", v1+returnsV, "job/unrelated", "", "job/ld", "not executable")
	p.shell("mkdir shadow; cp /usr/bin/ld shadow; mkdir -p tuned/tls; cp $T/lib/libz.so.1 tuned/tls")
	libraries := "LD_LIBRARY_PATH=" + p.toolchain + "/lib"
	p.expect("miss", line)
	for _, variable := range []string{
		"PATH=/usr/bin:/bin:" + p.path("missing"),
		"PATH=" + p.path("job") + ":/usr/bin:/bin:/usr/bin",
		"PATH=/usr/bin:/bin:" + p.path("shadow"),
		libraries + ":" + p.path("job") + ":missing",
	} {
		p.env = []string{variable}
		p.expect("hit", line)
	}
	for _, variable := range []string{"PATH=shadow:/usr/bin:/bin", libraries + ":tuned", libraries + ":$ORIGIN"} {
		p.env = []string{variable}
		p.expectMissThenHit(line)
	}
}

// Every name that strace sees a tool look for in a folder of PATH or LD_LIBRARY_PATH must be among the facts.
func TestEverySearchOfAVariableIsRecorded(t *testing.T) {
	strace := testenv.Program(t, "strace")
	for _, line := range []string{"-fsycl m.cpp", "-fsycl --offload-new-driver m.cpp", "-fuse-ld=lld m.cpp"} {
		p := newProject(t, "m.cpp", "int main() {}", "PATH/keep", "", "LD_LIBRARY_PATH/keep", "")
		p.env = []string{"PATH=PATH:/usr/bin:/bin", "LD_LIBRARY_PATH=LD_LIBRARY_PATH:" + p.toolchain + "/lib"}
		trace := t.TempDir() + "/trace"
		p.exec = func(ctx context.Context, cmd proc.Command) (int, error) {
			p.exec = execute
			cmd.Path = strace
			cmd.Args = append([]string{strace, "-f", "-e", "trace=%file", "-o", trace}, cmd.Args...)
			return execute(ctx, cmd)
		}
		p.expect("miss", line)
		var stored entry
		p.must(store.Read(p.entryPath(), &stored))
		recorded := map[string]bool{}
		for _, fact := range stored.Facts {
			recorded[fact.Path+"/"+fact.Detail] = true
		}
		searches := regexp.MustCompile(`"(\w*PATH/[^/"]+)"`).FindAllStringSubmatch(p.read(trace), -1)
		for _, search := range searches {
			if !recorded[search[1]] && !slices.Contains(facts.HwcapsDirs, filepath.Base(search[1])) {
				recorded[search[1]] = true
				t.Errorf("%s: not recorded: %s", line, search[1])
			}
		}
		if len(searches) < 10 {
			t.Errorf("%s: the trace shows only %d searches", line, len(searches))
		}
	}
}

func TestScriptThatNeedsAWithheldVariableGetsIt(t *testing.T) {
	p := newProject(t, "m.c", v1+returnsV, "wrong.c", "wrong",
		"tools/ld", "#!/bin/sh\necho \"ld sees $CI\"\n[ \"$CI$LENIENT\" ] && exec /usr/bin/ld \"$@\"\n")
	p.shell("chmod +x tools/ld")
	for _, lenient := range []string{"", "1"} {
		p.env = []string{"PATH=tools:/usr/bin", "CI=true", "LENIENT=" + lenient}
		if got := p.expect("not cached", "-x c m.c -o x"); got.stdout != "ld sees true\n" {
			t.Errorf("got %+v", got)
		}
	}
	// With known programs, a failure is not compiled again.
	p.env = []string{"CI=true"}
	got := p.compile("-x c wrong.c")
	if last := p.calls[len(p.calls)-1]; got.status != 1 || !slices.Contains(last.Args, "-###") {
		t.Errorf("got %+v after %q", got, last.Args)
	}
}

func TestAheadOfTimeLinkKeepsRuntimeVariables(t *testing.T) {
	p := newProject(t, "m.cpp", "int main() {}\n")
	p.shell(cc + "-fsycl -fsycl-targets=spir64_x86_64 --offload-new-driver -c m.cpp -o aot.o")
	p.env = []string{"PATH=" + p.toolchain + "/bin:/usr/bin", "ZE_AFFINITY_MASK=1"}
	for _, line := range []string{"-fsycl --offload-new-driver aot.o", "-fsycl -fsycl-targets=spir64_x86_64 m.cpp"} {
		p.expect("not cached: compiles ahead of time", line)
		if last := p.calls[len(p.calls)-1]; !slices.Contains(last.Env, "ZE_AFFINITY_MASK=1") {
			t.Errorf("%s: ran with %q", line, last.Env)
		}
	}
}
