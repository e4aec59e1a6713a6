//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

var (
	stressRounds = flag.Int("stress-rounds", 1, "rounds of TestStress")
	stressTests  = flag.Int("stress-tests", 200, "tests in each round of TestStress")
)

// stressKinds lists each kind of test with its share of the suite. Those named "hang" get a short timeout.
var stressKinds = []struct {
	name, verdict, text string
	weight              int
}{
	{"pass", "PASS", "RUN: echo a > %t\nRUN: cat %t | grep a", 30},
	{"fail", "FAIL", "RUN: true | false", 15},
	{"unsupported", "UNSUPPORTED", "REQUIRES: absent\nRUN: false", 10},
	{"crash", "FAIL", `RUN: not sh -c 'kill -KILL $$'`, 10},
	{"expected-crash", "XFAIL", "XFAIL: *\nRUN: sh -c 'kill -TERM $$'", 5},
	{"temporary", "PASS", "RUN: mktemp", 8},
	{"leak", "PASS", `RUN: sh -c 'sleep 600 &'`, 6},
	{"leak-detached", "PASS", `RUN: sh -c 'setsid sleep 600 </dev/null >/dev/null 2>&1 &'`, 6},
	{"flood", "PASS", "RUN: head -c 5000000 /dev/zero", 5},
	{"hang", "TIMEOUT", "RUN: not sleep 600", 3},
	{"hang-forking", "TIMEOUT", `RUN: sh -c 'trap "" TERM; while :; do setsid sleep 600 & sleep 0.2; done'`, 1},
	{"hang-flood", "TIMEOUT", "RUN: yes | head -1", 1},
}

func writeTree(t testing.TB, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestStress(t *testing.T) {
	for round := range *stressRounds {
		t.Run(strconv.Itoa(round), func(t *testing.T) { stressOnce(t, uint64(round)) })
	}
}

func stressOnce(t *testing.T, seed uint64) {
	var lottery []int
	for kind, k := range stressKinds {
		for range k.weight {
			lottery = append(lottery, kind)
		}
	}
	root := t.TempDir()
	temp := t.TempDir()
	random := rand.New(rand.NewPCG(seed, 0))
	files := map[string]string{"e2elit.toml": `name = "s"` + "\n" + `rules = [{ paths = ["*hang*"], timeout = 1 }]`}
	want := map[string]string{}
	for i := range *stressTests {
		k := stressKinds[lottery[random.IntN(len(lottery))]]
		name := fmt.Sprintf("%d-%s.test", i, k.name)
		files[name], want["s :: "+name] = k.text, k.verdict
	}
	writeTree(t, root, files)

	// So few descriptors are allowed that leaking one in each test would show as wrong verdicts.
	cmd := exec.Command("sh", "-c", "ulimit -n 1024 && exec e2elit -j64 -q -o r.json .")
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || strings.Contains(string(out), "DATA RACE") {
		t.Fatalf("%v\n%.3000s", cmd.ProcessState, out)
	}
	results := readResults(t, filepath.Join(root, "r.json"))
	if len(results) != len(want) {
		t.Errorf("%d results for %d tests", len(results), len(want))
	}
	for _, r := range results {
		leaked := strings.Contains(r.Output, "Leaked process")
		if r.Code != want[r.Name] || r.Code != "TIMEOUT" && leaked != strings.Contains(r.Name, "leak") {
			t.Errorf("%s: %s, want %s\n%.1000s", r.Name, r.Code, want[r.Name], r.Output)
		}
	}
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("temporary files are left: %v %v", left, err)
	}
	workingDirs, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range workingDirs {
		if dir, _ := os.Readlink(link); dir == root {
			t.Errorf("a process is left: %s", link)
		}
	}
}

type jsonResult struct{ Name, Code, Output string }

func readResults(t testing.TB, path string) []jsonResult {
	t.Helper()
	var report struct{ Tests []jsonResult }
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil {
		t.Fatal(err)
	}
	return report.Tests
}

func TestConcurrentRunsKeepEachOthersHistory(t *testing.T) {
	root := t.TempDir()
	files := map[string]string{"e2elit.toml": ""}
	for i := range 8 {
		files[fmt.Sprint(i, ".test")] = "RUN: true"
	}
	writeTree(t, root, files)
	cmd := exec.Command("sh", "-c", "for test in *.test; do e2elit $test & done; wait")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	times, err := os.ReadFile(filepath.Join(root, ".lit_test_times.txt"))
	if err != nil || strings.Count(string(times), ".test\n") != 8 {
		t.Errorf("the history is %q (%v)", times, err)
	}
}

// BenchmarkFlood reports the peak memory of a run whose test prints without end.
func BenchmarkFlood(b *testing.B) {
	for name, line := range map[string]string{"1GB": "head -c 1000000000 /dev/zero", "yes": "yes | head -1"} {
		b.Run(name, func(b *testing.B) {
			root := b.TempDir()
			writeTree(b, root, map[string]string{"e2elit.toml": "timeout = 5", "a.test": "RUN: " + line})
			for b.Loop() {
				cmd := exec.Command("e2elit", "-o", filepath.Join(root, "r.json"), root)
				if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() > 1 {
					b.Fatalf("%s", out)
				}
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MB")
			}
		})
	}
}
