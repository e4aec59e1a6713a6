package winetest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/e2elit/e2elit/internal/testkit/faketool"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// TestUnderWine runs testdata/*.txtar.
// The scripts' files are on drive Z:, at $WINWORK, and the toolchain on C:, at $TC.
func TestUnderWine(t *testing.T) {
	w := wine{program: testenv.Program(t, "wine")}
	testenv.Program(t, "x86_64-w64-mingw32-gcc")
	prefix := strings.TrimSpace(output(t, exec.Command("../../../scripts/wine.sh")))
	w.install(t, prefix)
	toolchain := `C:\` + filepath.Base(w.root)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"e2elit": w.run, "signalled": w.signalled, "verdicts": verdicts, "gone": gone, "git": w.installGit,
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("WINEPREFIX", prefix)
			env.Setenv("WINEDEBUG", "-all")
			env.Setenv("WINEPATH", toolchain+`\bin`)
			env.Setenv("LC_ALL", "C.UTF-8")
			env.Setenv("TMPDIR", os.TempDir()) // Debian's Wine keeps its server's socket there
			env.Setenv("TC", toolchain)
			env.Setenv("STANDIN", filepath.Join(w.root, "bin", "standin.exe"))
			env.Setenv("WINWORK", "Z:"+strings.ReplaceAll(env.WorkDir, "/", `\`))
			env.Setenv("SLASHWORK", "Z:"+env.WorkDir)
			return nil
		},
	})
}

type wine struct {
	program string
	root    string // of the toolchain, whose bin/ has e2elit too
}

// fixedAddresses returns a launcher that turns off address randomisation, if that is permitted. Once in some
// thousand starts, Debian's Wine finds an address that it needs already taken, and the process fails.
func fixedAddresses() []string {
	if exec.Command("setarch", "-R", "true").Run() != nil {
		return nil
	}
	return []string{"setarch", "-R"}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	return string(out)
}

func (w *wine) install(t *testing.T, prefix string) {
	t.Helper()
	root, err := os.MkdirTemp(filepath.Join(prefix, "drive_c"), "one API ")
	if err != nil {
		t.Fatal(err)
	}
	w.root = root
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	bin := filepath.Join(root, "bin")
	build := exec.Command("go", "build", "-trimpath", "-overlay=testdata/overlay.json",
		"-ldflags=-s -w -checklinkname=0", "-o", bin+"/", "../../../cmd/e2elit", "./standin")
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	output(t, build)
	dependOnSources(t)
	listing := faketool.Listing("level_zero:gpu,arch=intel_gpu_bmg_g21",
		"opencl:gpu,arch=intel_gpu_bmg_g21,driver=32.0.101.6078")
	err = os.WriteFile(filepath.Join(root, "listing"), []byte(listing), 0o666)
	standin, readErr := os.ReadFile(filepath.Join(bin, "standin.exe"))
	err = errors.Join(err, readErr)
	// These are copies, because Wine may name a process by any hard link to its program.
	for _, name := range []string{"clang++.exe", "clang-cl.exe", "sycl-ls.exe"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(bin, name), standin, 0o777))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// dependOnSources opens the program's folders, or `go test` would repeat its last result after they have changed.
func dependOnSources(t *testing.T) {
	t.Helper()
	folders := output(t, exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.Dir}}{{end}}",
		"../../../cmd/e2elit", "./standin"))
	for folder := range strings.Lines(folders) {
		if _, err := os.ReadDir(strings.TrimSpace(folder)); err != nil {
			t.Fatal(err)
		}
	}
}

// start returns a function that waits for e2elit, requires an exit status, and hands on both streams as stdout.
func (w *wine) start(ts *testscript.TestScript, args []string) (*os.Process, func(status string)) {
	// Wine's services would keep a pipe open after the program has ended.
	log, err := os.CreateTemp(ts.Getenv("WORK"), "output")
	ts.Check(err)
	command := append(fixedAddresses(), w.program, filepath.Join(w.root, "bin", "e2elit.exe"))
	cmd := exec.Command(command[0], append(command[1:], args...)...)
	cmd.Dir = ts.MkAbs(".")
	cmd.Stdout, cmd.Stderr = log, log
	for _, name := range []string{"PATH", "TMPDIR", "LC_ALL", "WINEPREFIX", "WINEDEBUG", "WINEPATH"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	cmd.Env = append(cmd.Env, strings.Fields(ts.Getenv("VARIABLES"))...)
	ts.Check(errors.Join(cmd.Start(), log.Close()))
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	return cmd.Process, func(status string) {
		err := cmd.Wait()
		watchdog.Stop()
		_, _ = ts.Stdout().Write([]byte(ts.ReadFile(log.Name())))
		if strconv.Itoa(cmd.ProcessState.ExitCode()) != status {
			ts.Fatalf("ended with %v, want status %s", err, status)
		}
	}
}

// run is the command `e2elit STATUS ARG...`. $VARIABLES holds additions to its environment.
func (w *wine) run(ts *testscript.TestScript, _ bool, args []string) {
	_, finish := w.start(ts, args[1:])
	finish(args[0])
}

// signalled is the command `signalled INT|KILL FILE STATUS ARG...`. It sends
// e2elit the signal once FILE exists. Wine turns SIGINT into Ctrl-C.
func (w *wine) signalled(ts *testscript.TestScript, _ bool, args []string) {
	process, finish := w.start(ts, args[3:])
	eventually(ts, args[1]+" exists", func() bool {
		_, err := os.Stat(ts.MkAbs(args[1]))
		return err == nil
	})
	ts.Check(process.Signal(map[string]syscall.Signal{"INT": syscall.SIGINT, "KILL": syscall.SIGKILL}[args[0]]))
	finish(args[2])
}

// installGit is the command `git FOLDER`: until the script ends, the registry says that Git for Windows is there.
func (w *wine) installGit(ts *testscript.TestScript, _ bool, args []string) {
	const key = `HKCU\SOFTWARE\GitForWindows`
	reg := func(args ...string) error {
		cmd := exec.Command(w.program, append([]string{"reg"}, args...)...)
		cmd.Env = append(os.Environ(), "WINEPREFIX="+ts.Getenv("WINEPREFIX"), "WINEDEBUG=-all")
		return cmd.Run()
	}
	ts.Check(reg("add", key, "/v", "InstallPath", "/d", args[0], "/f"))
	ts.Defer(func() { _ = reg("delete", key, "/f") }) // a key that stays names a folder that is gone
}

// verdicts is the command `verdicts REPORT PATH=CODE...`, which requires exactly those results.
func verdicts(ts *testscript.TestScript, _ bool, args []string) {
	var report struct{ Tests []struct{ Name, Code string } }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &report))
	var got []string
	for _, test := range report.Tests {
		_, path, _ := strings.Cut(test.Name, " :: ")
		got = append(got, path+"="+test.Code)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(args[1:]))) {
		ts.Fatalf("the verdicts are %q", got)
	}
}

// gone is the command `gone FILE`: a process wrote FILE, and none with that argument is left.
// Wine's processes are visible as Linux processes.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	ts.ReadFile(args[0])
	argument := strings.ReplaceAll(ts.MkAbs(args[0]), "/", `\`)
	eventually(ts, "the writer of "+args[0]+" has ended", func() bool {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return !slices.ContainsFunc(paths, func(path string) bool {
			line, _ := os.ReadFile(path)
			return strings.Contains(string(line), argument)
		})
	})
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting until %s", what)
		}
	}
}
