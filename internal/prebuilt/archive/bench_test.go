//go:build linux

package archive_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/prebuilt/archive"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

const (
	benchTests = 2400
	benchBytes = 2 << 30
	// childVariable makes the test program do one job and exit, so that its peak memory is that job's.
	childVariable = "E2ELIT_ARCHIVE_BENCHMARK"
)

func TestMain(m *testing.M) {
	jobs := map[string]func(root, file string) error{"pack": packRoot, "unpack": unpackRoot}
	job := jobs[os.Getenv(childVariable)]
	if job == nil {
		os.Exit(m.Run())
	}
	if err := job(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The peak in rusage would include what the parent held when it forked.
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	fmt.Print(strings.Fields(peak)[0])
}

func packRoot(root, name string) error {
	m, err := manifest.Read(root)
	if err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	if _, err := archive.Pack(context.Background(), out, root, m); err != nil {
		return err
	}
	return out.Flush()
}

func unpackRoot(root, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return unpack(file, root)
}

// fillRoot writes programs of 0.1 to 1.7 MB. They are cut from a real one,
// so they compress as machine code does, and no two are the same.
func fillRoot(b *testing.B, root string) {
	code, err := os.ReadFile("/proc/self/exe")
	must(b, err)
	random := rand.New(rand.NewPCG(1, 2))
	m := manifest.New(&sycl.Build{})
	const mean = benchBytes / benchTests
	spread := 0
	for i := range benchTests {
		spread = -spread
		if i%2 == 0 {
			spread = random.IntN(mean * 9 / 10)
		}
		var program []byte
		for len(program) < mean+spread {
			program = append(program, code[random.IntN(len(code)-64<<10):][:64<<10]...)
		}
		name := fmt.Sprintf("dir%d/Output/test%d.cpp.tmp.out", i%80, i)
		write(b, root, name, string(program[:mean+spread]), 0o755)
		source := fmt.Sprintf("dir%d/test%d.cpp", i%80, i)
		m.Tests[source] = &manifest.Test{Build: m.Latest, Outcome: manifest.Built, Files: []string{name}}
	}
	_, err = manifest.Update(root, m)
	must(b, err)
}

// BenchmarkAgainstTar packs and unpacks 2,400 tests and 2 GiB, by turns with tar and zstd at their defaults.
// It needs 6 GB in TMPDIR. Times are the best of the rounds, and memory the worst.
func BenchmarkAgainstTar(b *testing.B) {
	tar, zstd := testenv.Program(b, "tar"), testenv.Program(b, "zstd")
	dir := b.TempDir()
	root, target := filepath.Join(dir, "root"), filepath.Join(dir, "target")
	ours, theirs := filepath.Join(dir, "ours"), filepath.Join(dir, "theirs")
	fillRoot(b, root)
	best, cpu := map[string]time.Duration{}, map[string]time.Duration{}
	peak := map[string]int{}
	timed := func(name string, args ...string) {
		must(b, os.RemoveAll(target))
		must(b, os.Mkdir(target, 0o777))
		syscall.Sync()
		command := exec.Command(args[0], args[1:]...)
		command.Env = append(os.Environ(), childVariable+"="+name)
		command.Stderr = os.Stderr
		start := time.Now()
		out, err := command.Output()
		must(b, err)
		if elapsed := time.Since(start); best[name] == 0 || elapsed < best[name] {
			best[name] = elapsed
			cpu[name] = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		}
		kilobytes, _ := strconv.Atoi(string(out)) // only our own jobs print it
		peak[name] = max(peak[name], kilobytes)
	}
	for b.Loop() {
		must(b, os.RemoveAll(ours))
		must(b, os.RemoveAll(theirs))
		timed("tar-pack", "sh", "-c", `"$0" -cf - -C "$2" . | "$1" -q -o "$3"`, tar, zstd, root, theirs)
		timed("pack", os.Args[0], root, ours)
		timed("tar-unpack", "sh", "-c", `"$1" -dc "$3" | "$0" -xf - -C "$2"`, tar, zstd, target, theirs)
		timed("unpack", os.Args[0], target, ours)
	}
	for _, job := range []string{"pack", "unpack"} {
		b.ReportMetric(best[job].Seconds(), job+"-s")
		b.ReportMetric(best["tar-"+job].Seconds(), "tar-"+job+"-s")
		b.ReportMetric(float64(best[job])/float64(best["tar-"+job]), job+"-ratio")
		b.ReportMetric(float64(cpu[job])/float64(cpu["tar-"+job]), job+"-cpu-ratio")
		b.ReportMetric(float64(peak[job])*1024/1e6, job+"-peak-MB")
	}
	for unit, name := range map[string]string{"archive-MB": ours, "tar-archive-MB": theirs} {
		info, err := os.Stat(name)
		must(b, err)
		b.ReportMetric(float64(info.Size())/1e6, unit)
	}
}
