package cause

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/e2elit/e2elit/runner"
)

// step returns the log of one command.
func step(command string, status any, output string) string {
	log := "# executed command: " + command + "\n"
	if output != "" {
		log += "# .---command stderr------------\n# | " + strings.ReplaceAll(output, "\n", "\n# | ") + "\n# `---\n"
	}
	if status != 0 {
		log += fmt.Sprintf("# error: command failed with exit status: %v\n", status)
	}
	return log
}

// line returns a log in which an earlier line has printed an error, and has passed.
func line(steps ...string) string {
	return "Exit Code: 1\n\nCommand Output (stdout):\n--\n# RUN: at line 1\n" +
		step("not prog", 0, "UR_RESULT_ERROR_EXPECTED") + "# RUN: at line 2\n" + strings.Join(steps, "") + "\n--\n"
}

func program(status any, output string) string {
	return line(step("env A=b /x/Output/t.cpp.tmp.out", status, output))
}

func of(verdict runner.Verdict, log string) *Cause {
	return Of(&runner.Result{Test: runner.Test{Path: "d/t.cpp"}, Verdict: verdict, Log: log}, "")
}

const (
	thrown   = "terminate called after throwing an instance of 'sycl::_V1::exception'\n  what():  "
	notInput = "/s/t.cpp:3:11: error: CHECK-NEXT: expected string not found in input\n// CHECK-NEXT: sum 42\n"
)

// The real tools are tested by causes_real.txtar. These logs are of other systems, and of rarer shapes.
var signatures = map[string]string{
	program("0xc0000005", ""): "exception 0xc0000005, STATUS_ACCESS_VIOLATION",
	program(139, ""):          "signal SIGSEGV (segmentation fault)",
	program(-6, "free(): double free detected in tcache 2"): "signal SIGABRT (abort): " +
		"free(): double free detected in tcache N",
	program(3, `Assertion failed: n == 4, file C:\w\t.cpp, line 9`): "assertion failed: n == N",
	program(-6, "p: /b/graph.cpp:9: f(): Assertion `0' failed."):    "assertion failed: 0, in graph.cpp",
	program(1, "ok\nMismatch at [3, 14]: 1.5e-3 != -2\nbye"):        "exit status 1: Mismatch at [N]: N != N",
	program(1, "cannot open '/tmp/a b/x.bin' at 0x7ffe12"):          "exit status 1: cannot open '<path>' at N",
	program(1, "==77==ERROR: AddressSanitizer: heap-use-after-free on address 0x60"): "AddressSanitizer: " +
		"heap-use-after-free",
	program(-6, "<--- urDeviceGetInfo() -> UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;"): "signal SIGABRT (abort)",
	program(-6, "caught UR_RESULT_ERROR_A\n"+thrown+"failed: 20 (UR_RESULT_ERROR_B)"): "UR_RESULT_ERROR_B",
	program(-6, thrown+"No kernel named _ZTSZ4mainEUlvE_ was found"): "uncaught exception: " +
		"No kernel named <kernel> was found",
	program(-6, thrown+"The program was built for 1 devices\nBuild program log for 'Arc':\n"+
		"error: fp64 is not supported"): "device compiler: fp64 is not supported",
	program(127, "a.out: error while loading shared libraries: libsycl.so.9: cannot open"): "missing library " +
		"libsycl.so.9",
	program(127, "'/x/Output/t.cpp.tmp.out': command not found"): "not built",

	line(step("count 2", 127, "'count': command not found")): "count: command not found",
	line(step("diff a b", 1, "-1\n+2")):                      "diff: exit status 1",
	line(step("env A=b not prog", 1, "")):                    "a command under `not` did not fail as expected",
	line(step("clang-cl t.cpp", 1, `C:\s\h.hpp(4,2): error: no member 'x' in 'vec<int, 4>' (aka 'v')`)): "error: " +
		"no member 'x' in 'vec<>'",
	line(step("clang++ t.cpp", 1, "\x1b[1m/s/t.cpp:1:10: \x1b[0mfatal error: 'sycl/x.hpp' file not found")): "error: " +
		"'sycl/x.hpp' file not found",
	line(step("clang++ t.cpp", 1, "ptxas fatal\nerror: no such intrinsic\n"+
		"clang++: error: gen compiler command failed with exit code 245")): "error: no such intrinsic",

	// A program's own failure comes before that of the check which reads its output.
	line(step("prog", 0, ""), step("FileCheck t.cpp", 1, notInput+"<<<<<<\n  1: UR_RESULT_ERROR_A")): "FileCheck: " +
		"CHECK-NEXT: sum N",
	line(step("prog", -6, ""), step("FileCheck t", 1, notInput+"<<<<<<\n  1: UR_RESULT_ERROR_A")): "UR_RESULT_ERROR_A",

	"Attempt 1:\n" + program(-11, "") + "Attempt 2:\n" + program(-8, ""): "signal SIGFPE (arithmetic exception)",
	"Exit Code: 1\n\nCommand Output (stderr):\n--\nprog # RUN: at line 1\nerror one\n" +
		"prog # RUN: at line 2\n+ prog error\nwrong sum\n--\n": "exit status 1: wrong sum",
	"Script:\n--\np --gtest_filter=A.b\n--\n/s/a.cc:7\nExpected equality of these values:\n  f()\n    Which is: 3\n" +
		"  size\n": "Expected equality of these values: f() size",

	program(-11, "as expected: UR_RESULT_ERROR_A"):         "signal SIGSEGV (segmentation fault)",
	program(1, "as expected: UR_RESULT_ERROR_A\nMismatch"): "exit status 1: Mismatch",

	line(step("FileCheck t", 1, "t:1:1: error: CHECK: expected string not found\n// CHECK: 0 1")): "FileCheck: " +
		"CHECK: 0 1",
	line(step("c++ -Xclang -verify", 1, "error: 'expected-error' diagnostics seen but not expected: \n"+
		"  File /s/t.cpp Line 3: no 'x'")): "error: 'expected-error' diagnostics seen but not expected: no 'x'",
	"": "failed",
}

func TestSignatures(t *testing.T) {
	for log, want := range signatures {
		for _, log := range []string{log, strings.ReplaceAll(log, "\n", "\r\n")} {
			if got := of(runner.Fail, log).Signature; got != want {
				t.Errorf("got %q, want %q, for\n%s", got, want, log)
			}
		}
	}
}

func TestPhase(t *testing.T) {
	compileError := line(step("c++ t.cpp", 1, "t.cpp:1:1: error: no"))
	for _, c := range []struct {
		log, unbuilt string
		failure      *runner.Failure
		want         runner.Phase
	}{
		{compileError, "", nil, runner.PhaseBuild}, // as in lit's report
		{compileError, "", &runner.Failure{Phase: runner.PhaseRun, Device: "gpu"}, runner.PhaseRun},
		{program(1, ""), "", nil, runner.PhaseRun},
		{program(1, ""), "", &runner.Failure{Phase: runner.PhaseBuild}, runner.PhaseBuild},
		{program(1, ""), "build failed", &runner.Failure{Phase: runner.PhaseRun, Device: "gpu"}, runner.PhaseBuild},
	} {
		got := Of(&runner.Result{Verdict: runner.Fail, Log: c.log, Failure: c.failure}, c.unbuilt)
		if got.Phase != c.want {
			t.Errorf("%+v has the phase %s", c, got.Phase)
		}
	}
}

func FuzzOf(f *testing.F) {
	for log := range signatures {
		f.Add(log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		if before, failing, after := Split(log); before+failing+after != log {
			t.Errorf("the parts are %q, %q and %q", before, failing, after)
		}
		for _, verdict := range []runner.Verdict{runner.Fail, runner.Unresolved} {
			signature := of(verdict, log).Signature
			isOneLine := utf8.ValidString(signature) && !strings.ContainsFunc(signature, unicode.IsControl)
			if signature == "" || !isOneLine || utf8.RuneCountInString(signature) > maxSignature {
				t.Errorf("the signature is %q", signature)
			}
		}
	})
}
