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

	"github.com/e2elit/e2elit/internal/cache/facts"
	"github.com/e2elit/e2elit/internal/cache/store"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

const kernel = `#include <sycl/detail/core.hpp>
int main() { sycl::queue().single_task([] {}).wait(); }
`

// harmless matches what the tools read without effect on their output: locale data, the
// loader's index of the folders that are recorded, and names for the distribution besides os-release.
var harmless = regexp.MustCompile(
	`^/(proc|sys|dev)/|/locale/|/gconv/|/zoneinfo/|^/etc/(ld\.so\.cache|localtime|\w+[-_](version|release))$`)

// tracedPath matches the path in a line that strace prints.
var tracedPath = regexp.MustCompile(`(?m)^\w+\((?:AT_FDCWD, )?"([^"]+)"`)

// Every file that strace sees the compiler open must be among the recorded facts.
func TestEveryFileOpenedIsRecorded(t *testing.T) {
	strace := testenv.Program(t, "strace")
	for _, line := range []string{
		"-fsycl m.cpp -o x",
		"-fsycl --offload-new-driver f.cpp -o x",
		"-fsycl f.o -o x",
		"-fsycl f.a -o x",
		"-fsanitize=undefined -c f.cpp -o x",
	} {
		t.Run(line, func(t *testing.T) {
			p := newProject(t, "m.cpp", kernel, "f.cpp", "int main() {}")
			p.shell(`"$T"/bin/icpx -fsycl -c f.cpp; ar rc f.a f.o`)
			traces := t.TempDir()
			p.exec = func(ctx context.Context, cmd proc.Command) (int, error) {
				p.exec = execute
				tracer := []string{strace, "-ff", "-z", "-e", "trace=open,openat,execve", "-o", traces + "/t"}
				cmd.Path = strace
				cmd.Args = append(tracer, cmd.Args...)
				return execute(ctx, cmd)
			}
			p.expect("miss", line)
			recorded := p.recordedFiles()
			opened := tracedPath.FindAllStringSubmatch(p.shell("cat "+traces+"/*"), -1)
			for _, match := range opened {
				path, err := filepath.EvalSymlinks(facts.Join(p.dir, match[1]))
				if err != nil || recorded[path] || harmless.MatchString(match[1]) || path == p.path("x") {
					continue
				}
				if info, err := os.Stat(path); err == nil && !info.IsDir() {
					t.Errorf("not recorded: %s", match[1])
					recorded[path] = true
				}
			}
			if len(opened) < 10 {
				t.Errorf("the trace shows only %d files", len(opened))
			}
		})
	}
}

func (p *project) recordedFiles() map[string]bool {
	var e entry
	p.must(store.Read(p.entryPath(), &e))
	recorded := map[string]bool{}
	for _, fact := range e.Facts {
		path, err := filepath.EvalSymlinks(fact.Path)
		if err == nil && (fact.Kind == facts.Content || fact.Kind == facts.LinkInput) {
			recorded[path] = true
		}
	}
	return recorded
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
