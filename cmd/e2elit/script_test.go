//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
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

// TestMain puts this program on PATH as e2elit, so any test of the package can run it by that name.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"e2elit": main, "llvm-lit": main})
}

// TestScripts runs testdata/script/*.txtar. Besides testscript's own commands, scripts have those of scriptCommands.
func TestScripts(t *testing.T) {
	params := scriptParams(t)
	params.Dir = "testdata/script"
	testscript.Run(t, params)
}

// A scriptSetup prepares a script's folder or environment.
type scriptSetup func(env *testscript.Env) error

// scriptParams returns what all scripts have in common. The caller says which scripts to run.
func scriptParams(t *testing.T, setups ...scriptSetup) testscript.Params {
	t.Helper()
	// Under nohup, children would inherit an ignored SIGHUP. One that is caught here has its default action in them.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	python := pythonWithoutShim(t)
	repository, err := filepath.Abs("../..")
	must(t, err)
	return testscript.Params{
		RequireExplicitExec: true,
		Cmds:                maps.Clone(scriptCommands),
		Setup: func(env *testscript.Env) error {
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("E2ELIT_PYTHON", python)
			env.Setenv("REPO", repository)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values["t"] = env.T()
			for _, setup := range setups {
				if err := setup(env); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// pythonWithoutShim returns the interpreter's own path. Wrappers such as pyenv's start slowly, and need HOME.
func pythonWithoutShim(t *testing.T) string {
	t.Helper()
	out, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	if err != nil {
		t.Fatalf("the tests need python3: %v", err)
	}
	return strings.TrimSpace(string(out))
}

var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	// toolchain SPEC... installs the stand-in in $WORK/tc, and puts it on PATH.
	"toolchain": func(ts *testscript.TestScript, _ bool, specs []string) {
		root := filepath.Join(ts.Getenv("WORK"), "tc")
		ts.Check(faketool.Install(root, specs...))
		ts.Setenv("PATH", filepath.Join(root, "bin")+":"+ts.Getenv("PATH"))
		ts.Setenv("CUDA_PATH", filepath.Join(root, "cuda"))
	},
	// listing FILE SPEC... writes what sycl-ls would print.
	"listing": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(faketool.Listing(args[1:]...)), 0o666))
	},
	// real VARIABLE PROGRAM sets a variable to a real component's path, or skips the script.
	"real": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv(args[0], testenv.Program(ts.Value("t").(testing.TB), args[1]))
	},
	// permitted COMPONENT COMMAND... skips the script unless a trial command succeeds.
	"permitted": func(ts *testscript.TestScript, _ bool, args []string) {
		testenv.Permitted(ts.Value("t").(testing.TB), args[0], args[1:]...)
	},
	// status N COMMAND... is exec that requires an exit status.
	"status": func(ts *testscript.TestScript, _ bool, args []string) {
		got := 0
		if err := ts.Exec(args[1], args[2:]...); err != nil {
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				ts.Fatalf("%v", err)
			}
			got = exit.ExitCode()
		}
		if strconv.Itoa(got) != args[0] {
			ts.Fatalf("exit status %d, want %s", got, args[0])
		}
	},
	// verdicts REPORT 'PATH=CODE'... requires exactly those tests, with those codes, in a JSON report.
	"verdicts": func(ts *testscript.TestScript, _ bool, args []string) {
		var report struct{ Tests []struct{ Name, Code string } }
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &report))
		var got []string
		for _, test := range report.Tests {
			_, path, _ := strings.Cut(test.Name, " :: ")
			got = append(got, path+"="+test.Code)
		}
		slices.Sort(got)
		if !slices.Equal(got, slices.Sorted(slices.Values(args[1:]))) {
			ts.Fatalf("the verdicts are %q", got)
		}
	},
	// includes WHOLE PART [KEY...] requires that one JSON file has all values of another, but for some top-level keys.
	"includes": includesJSON,
	// await FILE waits until a background command has written something to a file.
	"await": func(ts *testscript.TestScript, _ bool, args []string) {
		eventually(ts, args[0]+" is written", func() bool {
			info, err := os.Stat(ts.MkAbs(args[0]))
			return err == nil && info.Size() > 0
		})
	},
	// gone FILE requires that the processes whose IDs are in a file end.
	"gone": func(ts *testscript.TestScript, _ bool, args []string) {
		for _, pid := range pidsIn(ts, args[0]) {
			eventually(ts, fmt.Sprint("process ", pid, " ends"), func() bool {
				stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
				return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
			})
		}
	},
	// signal NUMBER FILE signals the processes whose IDs are in a file.
	"signal": func(ts *testscript.TestScript, _ bool, args []string) {
		number, err := strconv.Atoi(args[0])
		ts.Check(err)
		for _, pid := range pidsIn(ts, args[1]) {
			ts.Check(syscall.Kill(pid, syscall.Signal(number)))
		}
	},
}

func pidsIn(ts *testscript.TestScript, file string) (pids []int) {
	for field := range strings.FieldsSeq(ts.ReadFile(file)) {
		pid, err := strconv.Atoi(field)
		ts.Check(err)
		pids = append(pids, pid)
	}
	if len(pids) == 0 {
		ts.Fatalf("%s names no process", file)
	}
	return pids
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting until %s", what)
		}
	}
}
