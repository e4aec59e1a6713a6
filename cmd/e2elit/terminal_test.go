//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// hangLimit only keeps a broken test from hanging.
const hangLimit = 2 * time.Minute

// A terminal has a command running on a pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	file   *os.File
	chunks chan string
	unread string
}

// terminalEnv returns the environment of a plain terminal with an empty cache.
func terminalEnv(t *testing.T, variables ...string) []string {
	plain := []string{"TERM=dumb", "NO_COLOR=1", "GITHUB_ACTIONS=", "XDG_CACHE_HOME=" + t.TempDir()}
	return slices.Concat(os.Environ(), plain, variables)
}

func startOnTerminal(t *testing.T, dir string, args ...string) *terminal {
	cmd := exec.Command("e2elit", args...)
	cmd.Dir, cmd.Env = dir, terminalEnv(t)
	return startCommand(t, cmd)
}

func startCommand(t *testing.T, cmd *exec.Cmd) *terminal {
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 1000, Cols: 200})
	must(t, err)
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = file.Close()
		_ = cmd.Wait()
	})
	term := &terminal{t: t, cmd: cmd, file: file, chunks: make(chan string, 1000)}
	go func() {
		defer close(term.chunks)
		buffer := make([]byte, 4096)
		for size, err := file.Read(buffer); err == nil; size, err = file.Read(buffer) {
			term.chunks <- strings.ReplaceAll(string(buffer[:size]), "\r", "")
		}
	}()
	return term
}

// await returns the output up to the next match.
func (term *terminal) await(pattern string) (text string) {
	term.t.Helper()
	expression := regexp.MustCompile(pattern)
	for timeout := time.After(hangLimit); ; {
		if match := expression.FindStringIndex(term.unread); match != nil {
			text, term.unread = term.unread[:match[1]], term.unread[match[1]:]
			return text
		}
		select {
		case chunk, isOpen := <-term.chunks:
			if term.unread += chunk; isOpen {
				continue
			}
		case <-timeout:
		}
		term.t.Fatalf("no %q in:\n%s", pattern, term.unread)
	}
}

// awaitEnd returns the rest of the output.
func (term *terminal) awaitEnd() string {
	defer time.AfterFunc(hangLimit, func() { _ = term.file.Close(); _ = term.cmd.Process.Kill() }).Stop()
	for chunk := range term.chunks {
		term.unread += chunk
	}
	_ = term.cmd.Wait()
	return term.unread
}

func (term *terminal) press(keys string) {
	_, err := term.file.WriteString(keys)
	must(term.t, err)
}

func (term *terminal) wantStatus(status int) {
	term.t.Helper()
	if _ = term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != status {
		term.t.Errorf("e2elit ended with %v, want status %d", term.cmd.ProcessState, status)
	}
}

const controlC = "\x03"

func TestDebugOnATerminal(t *testing.T) {
	t.Parallel()
	testenv.Permitted(t, "ptrace, for the debuggers", "gdb", "-batch", "-return-child-result", "-ex", "run", "true")
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{"e2elit.toml": syclConfig, "crash.cpp": `// RUN: %{build} -g -O0 -o %t.out
// RUN: %{run} %t.out | FileCheck %s
#include <sycl/detail/core.hpp>
#include <unistd.h>
volatile bool waits = true;
int main() {
  sycl::queue().single_task([] {}).wait();
  puts("waiting");
  while (waits) usleep(1000);
  int *volatile nowhere = nullptr;
  return *nowhere;
}`})
	term := startOnTerminal(t, dir, "debug", "-Ddpcpp_compiler="+testenv.Program(t, "icpx"), "crash.cpp")
	term.await(`waiting\n`)
	term.press(controlC)
	term.await(`(?s)received signal SIGINT.*\(gdb\) `)
	term.press(controlC) // at the prompt, e2elit gets the signal too
	term.await(`(?s)Quit.*\(gdb\) `)
	term.press("set var waits = 0\ncontinue\n")
	term.await(`(?s)received signal SIGSEGV.*return \*nowhere;.*\(gdb\) `)
	term.press("kill\ny\nquit 5\n")
	term.wantStatus(5)
}

var resultLine = regexp.MustCompile(`(?m)^([A-Z]+): s :: (\S+)`)

// wantRound requires the results of the next round of --watch that ends, in their order.
func (term *terminal) wantRound(want string) (output string) {
	term.t.Helper()
	output = term.await(`(?s)Total Discovered.*?Watching for changes`)
	var got []string
	for _, match := range resultLine.FindAllStringSubmatch(output, -1) {
		got = append(got, match[2]+"="+match[1])
	}
	if strings.Join(got, " ") != want {
		term.t.Fatalf("the results are %q, want %q, in:\n%s", got, want, output)
	}
	return output
}

func TestWatch(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const config = "name = \"s\"\nprofile = \"shtest\"\n"
	writeTree(t, dir, map[string]string{
		"e2elit.toml": config, "Inputs/data": "yes",
		"a.test": "RUN: grep yes %S/Inputs/data\nRUN: sleep 0.2", "z.test": "RUN: grep z %S/Inputs/data",
	})
	save := func(name, text string) { writeTree(t, dir, map[string]string{name: text}) }
	term := startOnTerminal(t, dir, "--watch", "-j1", "-o", "report.json", ".")
	term.wantRound("a.test=PASS z.test=FAIL")

	// A save by rename works each time, and failures come first.
	for _, round := range [][2]string{{"yes z", "z.test=PASS a.test=PASS"}, {"z", "a.test=FAIL z.test=PASS"}} {
		save("Inputs/data.new", round[0])
		must(t, os.Rename(filepath.Join(dir, "Inputs/data.new"), filepath.Join(dir, "Inputs/data")))
		term.wantRound(round[1])
	}
	save("notes.md", "")
	term.await("Changed: notes.md, which affects no test")
	save("new/deep/b.test", "RUN: true")
	term.wantRound("new/deep/b.test=PASS")

	// A save during a run ends it. The test that was cut short runs again, although it is not affected.
	save("slow.test", "RUN: sh -c 'echo $$ >>%t; ! mkdir %t.once || { echo >%t.began; exec sleep 600; }'")
	for deadline := time.Now().Add(hangLimit); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(dir, "Output/slow.test.tmp.began")); err == nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
	save("a.test", "RUN: true")
	term.wantRound("a.test=PASS slow.test=PASS")
	pids, err := os.ReadFile(filepath.Join(dir, "Output/slow.test.tmp"))
	must(t, err)
	if _, err := os.Stat("/proc/" + strings.Fields(string(pids))[0]); err == nil {
		t.Error("the test that was cut short is still running")
	}

	// A hidden file counts if a test names it, and so does one in a folder that is deleted and made again.
	outside := filepath.Join(t.TempDir(), "deep")
	writeTree(t, outside, map[string]string{".data": "yes"})
	save("a.test", "RUN: grep yes "+outside+"/.data")
	term.wantRound("a.test=PASS")
	must(t, os.RemoveAll(outside))
	term.wantRound("a.test=FAIL")
	writeTree(t, outside, map[string]string{".data": "yes"})
	term.wantRound("a.test=PASS")

	// A configuration with a mistake does not end it.
	save("e2elit.toml", "name = ")
	term.await("error: .*e2elit.toml")
	save("e2elit.toml", config+"suffixes = [\".none\"]\n")
	term.await("did not discover any tests")
	save("only.none", "RUN: true")
	term.wantRound("only.none=PASS")

	// Nor does a test that writes among the sources keep it running.
	save("only.none", "RUN: sh -c 'echo $$ >written.txt; echo same >same.txt; sleep 0.2'")
	term.await("note: written.txt changes during every run")
	term.await("Watching for changes")
	save("notes.md", "again")
	if text := term.await("Changed: notes.md"); strings.Contains(text, "PASS") {
		t.Errorf("it ran again by itself:\n%s", text)
	}
	term.press(controlC)
	term.wantStatus(130)
}

func TestWatchTakesEverySaveDuringARun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{
		"e2elit.toml": "name = \"s\"\nprofile = \"shtest\"\n", "data.txt": "1",
		"a.test": "RUN: not grep last %S/data.txt\nRUN: sleep 600",
	})
	term := startOnTerminal(t, dir, "--watch", ".")
	for _, text := range []string{"2", "3", "last"} {
		term.await("-- Testing")
		writeTree(t, dir, map[string]string{"data.txt": text})
	}
	term.await("FAIL: s :: a.test")
}

func TestWatchFollowsHeadersAndLibraries(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	compiler, gcc := testenv.Program(t, "icpx"), testenv.Program(t, "gcc")
	writeTree(t, dir, map[string]string{
		"suite/e2elit.toml": syclConfig, "include/value.h": "#define VALUE 0", "lib/keep": "",
		"suite/header.cpp": program("-I %S/../include", "#include <value.h>\n"+returnsIt),
		"suite/library.cpp": program("-L %S/../lib -lrun -Wl,-rpath,%S/../lib",
			"extern \"C\" int value();\nint main() { return value(); }"),
	})
	buildLibrary := func(value int) {
		cmd := exec.Command(gcc, "-shared", "-xc", "-", "-o", filepath.Join(dir, "lib/librun.so"))
		cmd.Stdin = strings.NewReader(fmt.Sprintf("int value(void) { return %d; }", value))
		must(t, cmd.Run())
	}
	buildLibrary(1)
	term := startOnTerminal(t, dir, "--watch", "-j1", "--order=lexical", "-Ddpcpp_compiler="+compiler, "suite")
	term.wantRound("header.cpp=PASS library.cpp=FAIL")
	writeTree(t, dir, map[string]string{"include/value.h": "#define VALUE 1"})
	term.wantRound("header.cpp=FAIL")
	buildLibrary(0)
	if output := term.wantRound("header.cpp=FAIL library.cpp=PASS"); !strings.Contains(output, "2 hits, 0 misses") {
		t.Errorf("a new library cost a compile:\n%s", output)
	}
}

func TestWatchExplainsTheSystemsLimit(t *testing.T) {
	t.Parallel()
	const lower = "echo 2 >/proc/sys/user/max_inotify_watches" // which holds only within the new namespace
	testenv.Permitted(t, "user namespaces", "unshare", "--map-root-user", "sh", "-c", lower)
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{
		"e2elit.toml": "name = \"s\"\nprofile = \"shtest\"\n", "a/a.test": "RUN: true", "b/b.test": "RUN: true",
	})
	cmd := exec.Command("unshare", "--map-root-user", "sh", "-c", lower+`; exec e2elit --watch "$0"`, dir)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "fs.inotify.max_user_watches") {
		t.Errorf("%v:\n%s", cmd.ProcessState, output)
	}
}
