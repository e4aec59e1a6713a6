package cache

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

const kernel = `#include <sycl/detail/core.hpp>
int main() { sycl::queue().single_task([] {}).wait(); }
`

// harmless matches what the tools read without effect on their output: locale data, SPARC's start files, the
// loader's index of the folders that are recorded, and names for the distribution besides os-release.
var harmless = regexp.MustCompile(`^/(proc|sys|dev)/|/(locale|gconv|zoneinfo|sparcv8plus)/|` +
	`^/etc/(ld\.so\.cache|localtime|\w+[-_](version|release))$`)

// tracedCall matches the name, path and result of a call that strace prints.
var tracedCall = regexp.MustCompile(`(?m)^(\w+)\((?:AT_FDCWD, )?"([^"]+)".* = (-?\d+)`)

// Every file that strace sees the compiler open must be among the recorded facts. So must every link of the
// installation that it follows, and the absence of each configuration file and device library that it looks for.
func TestEveryFileOpenedIsRecorded(t *testing.T) {
	strace := testenv.Program(t, "strace")
	for _, line := range []string{
		"-fsycl m.cpp -o x",
		"-fsycl --offload-new-driver f.cpp -o x",
		"-fsycl f.o -o x",
		"-fsycl f.a -o x",
		"-fsanitize=undefined -c f.cpp -o x",
		forAllThree + "f.cpp -o x",
		forAllThree + newDriver + withSDKs + "f.cpp -o x",
		forGPUs + "-nogpulib -c f.cpp -o x",
		"-fsycl -fsycl-targets=native_cpu -fno-sycl-libspirv f.cpp -o x",
		"-fsycl -fsycl-targets=native_cpu -fno-sycl-libspirv --offload-new-driver f.cpp -o x",
	} {
		// The name becomes part of TMPDIR, where the offload tools cannot have a comma.
		t.Run(strings.ReplaceAll(line, ",", "+"), func(t *testing.T) {
			p := newProject(t, "m.cpp", kernel, "f.cpp", "int main() {}")
			p.shell(`"$T"/bin/icpx -fsycl -c f.cpp; ar rc f.a f.o`)
			p.shell(`ln -s "$T" current`)
			p.compiler = p.path("current/bin/icpx")
			if strings.HasPrefix(line, forAllThree) {
				p.linkSDKs()
				p.env = []string{"PATH=" + testenv.GPUSDKs(t) + "/bin:/usr/bin", "ROCM_PATH=" + testenv.GPUSDKs(t)}
			}
			traces := t.TempDir()
			p.exec = func(ctx context.Context, cmd proc.Command) (int, error) {
				p.exec = execute
				tracer := []string{strace, "-ff", "-e", "trace=%file", "-o", traces + "/t"}
				cmd.Path = strace
				cmd.Args = append(tracer, cmd.Args...)
				return execute(ctx, cmd)
			}
			p.expect("miss", line)
			recorded := p.recordedPaths()
			calls := tracedCall.FindAllStringSubmatch(p.shell("cat "+traces+"/*"), -1)
			problems := map[string]bool{}
			for _, call := range calls {
				path := facts.Join(p.dir, call[2])
				if !harmless.MatchString(path) && path != p.path("x") {
					problems[recorded.check(call[1], path, call[3] != "-1")] = true
				}
			}
			delete(problems, "")
			for problem := range problems {
				t.Error(problem)
			}
			if len(calls) < 10 {
				t.Errorf("the trace shows only %d calls", len(calls))
			}
		})
	}
}

// recordedPaths is what the facts of an entry cover, by real path.
type recordedPaths struct {
	read, links, absent map[string]bool
	listed              map[string][]string // the patterns of each folder
}

func (p *project) recordedPaths() recordedPaths {
	var e entry
	p.must(store.Read(p.entryPath(), &e))
	r := recordedPaths{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string][]string{}}
	programDirs, _ := environ.Lookup(p.calls[0].Env, facts.ProgramPath)
	for _, fact := range e.Facts {
		if fact.Kind == facts.FirstProgram { // it stands for that name in each folder on PATH
			for _, dir := range filepath.SplitList(programDirs) {
				path, _, exists := walk(facts.Join(dir, fact.Detail))
				r.absent[path] = !exists
			}
			continue
		}
		path, links, exists := walk(fact.Path)
		for _, link := range links {
			r.links[link] = true
		}
		switch {
		case !exists:
			r.absent[path] = true
		case fact.Kind == facts.Content || fact.Kind == facts.LinkInput:
			r.read[path] = true
		case fact.Kind == facts.Listing:
			r.listed[path] = append(r.listed[path], strings.Fields(fact.Detail)...)
		}
	}
	return r
}

var optionalInput = regexp.MustCompile(`\.(cfg|bc|spv|txt|o|a|h|hpp)$|/include(/|$)|` +
	`(ptxas|fatbinary|lld|hipVersion|hip/version)$|/(cuda|rocm|amdgcn|nvptx)`)

// check returns what the facts lack for one traced call, or "".
func (r recordedPaths) check(call, traced string, succeeded bool) string {
	path, links, exists := walk(traced)
	if !exists {
		isListed := slices.ContainsFunc(r.listed[filepath.Dir(path)], func(pattern string) bool {
			matches, _ := filepath.Match(pattern, filepath.Base(path))
			return matches
		})
		isTemporary := strings.HasPrefix(path, os.TempDir())
		if succeeded || isTemporary || isListed || r.absent[path] || !optionalInput.MatchString(traced) {
			return ""
		}
		return "absence not recorded: " + traced
	}
	info, err := os.Stat(path)
	if err != nil || info.IsDir() || !succeeded || !strings.HasPrefix(call, "open") && call != "execve" {
		return ""
	}
	for _, link := range links {
		if !r.links[link] {
			return "link not recorded: " + link
		}
	}
	if !r.read[path] {
		return "not recorded: " + traced
	}
	return ""
}

// walk resolves a path as far as its first missing step, and returns the links on the way.
func walk(path string) (end string, links []string, exists bool) {
	end = "/"
	for step := range strings.SplitSeq(path, "/") {
		end = filepath.Join(end, step)
		if target, err := os.Readlink(end); err == nil {
			links = append(links, end)
			var inner []string
			end, inner, _ = walk(facts.Join(filepath.Dir(end), target))
			links = append(links, inner...)
		}
		if _, err := os.Lstat(end); err != nil {
			return end, links, false
		}
	}
	return end, links, true
}

// BenchmarkHit is a whole run of one SYCL compile, with the records read from disk.
func BenchmarkHit(b *testing.B) {
	p := newProject(b, "m.cpp", strings.Replace(kernel, "detail/core", "sycl", 1))
	p.expectMissThenHit("-fsycl m.cpp -o x")
	for b.Loop() {
		p.expect("hit", "-fsycl m.cpp -o x")
	}
}

// BenchmarkMiss reports the time that a miss adds to the compile, once the toolchain is known.
func BenchmarkMiss(b *testing.B) {
	p := newProject(b, "m.cpp", strings.Replace(kernel, "detail/core", "sycl", 1))
	p.expect("miss", "-fsycl m.cpp -o x")
	var compiling time.Duration
	p.exec = func(ctx context.Context, cmd proc.Command) (int, error) {
		if !slices.Contains(cmd.Args, "-###") {
			defer func(start time.Time) { compiling += time.Since(start) }(time.Now())
		}
		return execute(ctx, cmd)
	}
	for b.Loop() {
		p.write("m.cpp", p.read("m.cpp")+"\n")
		p.expect("miss", "-fsycl m.cpp -o x")
	}
	added := b.Elapsed() - compiling
	b.ReportMetric(added.Seconds()*1000/float64(b.N), "added-ms/op")
	b.ReportMetric(100*added.Seconds()/compiling.Seconds(), "added-%")
}
