//go:build unix

package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func wantTrace(t *testing.T, r result, verdict string, pieces ...string) {
	t.Helper()
	if r.verdict() != verdict {
		t.Errorf("want %s, got %s (%v):\n%.2000s", verdict, r.verdict(), r.err, r.trace)
	}
	for _, piece := range pieces {
		if !strings.Contains(r.trace, piece) {
			t.Errorf("%q is not in the trace:\n%.2000s", piece, r.trace)
		}
	}
}

func TestTimeoutIsNotCaught(t *testing.T) {
	for _, script := range []string{
		"! sleep 60", "not --crash sleep 60", "sleep 60; touch late", "sleep 60 | sort || touch late",
		"yes | head -1", "cat /dev/zero", "cat /dev/zero | cat | true", "diff /dev/zero /dev/zero",
		"sleep 60 | cat", "sleep 60 | diff - /dev/null", "cat /dev/zero | sleep 60",
		"mkfifo p && cat p", "mkfifo p && sort < p", "mkfifo p && echo a > p", "mkfifo p && true %{readfile:p}",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			options := inDir(tempDir(t))
			r := runScript(ctx, options, script)
			if !errors.Is(r.err, context.DeadlineExceeded) || len(r.leaked) > 0 || len(r.trace) > 1100<<10 {
				t.Errorf("error %v, leaked %q, %d bytes of trace", r.err, r.leaked, len(r.trace))
			}
			if _, err := os.Stat(filepath.Join(options.Dir, "late")); err == nil {
				t.Error("a command ran after the timeout")
			}
		})
	}
}

func TestTraceWithTimeLimit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := inDir(tempDir(t))
	options.HasTimeout = true
	options.Intercept = func(ctx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
		cancel()
		status, err := next(ctx, cmd)
		return status, "", err
	}
	const silent = "# note: command had no output on stdout or stderr\n"
	want := "# RUN: at line 1 has no command after substitutions\n# RUN: at line 2\n: && sleep 60\n" +
		"# executed command: :\n" + silent + "# executed command: sleep 60\n" + silent +
		"# error: command failed with exit status: -9\n# error: command reached timeout: True\n"
	if r := runScript(ctx, options, "\n: && sleep 60"); r.trace != want {
		t.Errorf("got\n%s\nwant\n%s", r.trace, want)
	}
}

func TestWithoutPipefailTheLastCommandDecides(t *testing.T) {
	options := inDir(tempDir(t))
	options.Pipefail = false
	wantTrace(t, runScript(t.Context(), options, "false | true"), pass)
	wantTrace(t, runScript(t.Context(), options, "true | false"), fail)
}

func TestStandardStreamsByName(t *testing.T) {
	wantTrace(t, run(t, "seq 1 > /dev/stderr | not grep 1"), pass, "stderr------------\n# | 1\n")
	wantTrace(t, run(t, "seq 1 > /dev/stdout | grep 1 < /dev/stdin"), pass)
}

func TestLargeStreams(t *testing.T) {
	const noisy = "sh -c 'seq 100000 >&2; cat'"
	for script, shows := range map[string]string{
		"seq 1000000 | head -1":                                       "| 1000000\n",
		"seq 1000000 > f\ncat f | true":                               "bytes cut",
		"seq 1000000 | cat | cat > f\nseq 1000000 | cmp - f":          "",
		"seq 100000 | " + noisy + " | " + noisy + " | wc -l":          "100000\n",
		"seq 100000 > f\ncat f >> f\nwc -l f":                         "200000 f",
		"seq 500000 > f\nseq 500000 | sed 400000d | not diff -U1 f -": "@@ -399999,3 +399999,2 @@",
	} {
		wantTrace(t, run(t, script), pass, shows)
	}
}

func TestLogKeepsTheFailingCommand(t *testing.T) {
	script := strings.Repeat("seq 200000\n", 6) +
		"sh -c 'echo first >&2; seq 300000 >&2; echo last >&2; exit 3' | seq 400000"
	r := run(t, script)
	wantTrace(t, r, fail, "# RUN: at line 1\n", "# RUN: at line 7\n",
		"| first\n", "| last\n", "exit status: 3", "| 400000\n")
	if len(r.trace) > 1<<20+100 {
		t.Errorf("the trace has %d bytes", len(r.trace))
	}
}

func TestLogSaysHowMuchWasCut(t *testing.T) {
	const total = 5_000_000
	r := run(t, fmt.Sprintf("sh -c 'yes Z | head -c %d'", total))
	match := regexp.MustCompile(`\[\.\.\. (\d+) bytes cut`).FindAllStringSubmatch(r.trace, -1)
	if len(match) != 1 {
		t.Fatalf("cuts: %q", match)
	}
	if cut, _ := strconv.Atoi(match[0][1]); cut+2*strings.Count(r.trace, "# | Z\n") != total {
		t.Errorf("%d bytes cut and %d lines kept", cut, strings.Count(r.trace, "# | Z\n"))
	}
}

func TestBackgroundProcessLivesUntilTheEnd(t *testing.T) {
	r := run(t, "mkfifo go done\n"+
		"sh -c '(read x < go; seq 100000; echo > done; exec sleep 60) & echo started'\n"+
		"echo > go\ncat done")
	wantTrace(t, r, pass, "| started\n", "background output", "| 100000\n")
	if len(r.leaked) != 1 {
		t.Errorf("leaked: %q", r.leaked)
	}
}

func TestPipelineEndsWhenAProgramCannotStart(t *testing.T) {
	wantTrace(t, run(t, "touch x\nyes | ./x"), fail, "Permission denied", "exit status: 127")
	wantTrace(t, run(t, "touch x\numask 022\nnot ./x"), fail, "Permission denied", "exit status: 127")
	wantTrace(t, run(t, "ulimit -n 99999999999\nnot true"), fail, "ulimit: ", "exit status: 127")
}

func TestNotCrash(t *testing.T) {
	for script, verdict := range map[string]string{
		"not --crash true": fail, "not --crash false": fail, "not --crash absent": fail, "not --crash cat absent": fail,
		"not --crash sh -c 'kill -INT $$'":                                           pass,
		"not --crash env A=1 sh -c 'test $A`ulimit -c` = 10 && kill -ABRT $$' | cat": pass,
		"not not --crash " + die:                                                     fail,
	} {
		wantTrace(t, run(t, script), verdict)
	}
}

// The commands are joined by ";" or "|" only, so a run reaches each of them.
func TestCheckRefusesWhatARunRefuses(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"true", "true", "echo", "@echo", ":", "env", "A=1", "not", "!", "--crash",
		"|", ";", "&", ">", "2>", "3>", "2>&1", "1>&2", "<&", "'", `"`,
	})
	dir := tempDir(t)
	testenv.Property(t, func(t *rapid.T) {
		text := "true ; " + strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "pieces"), " ")
		options := inDir(dir)
		missingProgram := false
		options.NotFound = func(string) string {
			missingProgram = true
			return ""
		}
		r := runScript(t.Context(), options, text)
		refused := r.err != nil || r.status == statusHardError
		if err := Check(text); !missingProgram && (err != nil) != refused {
			t.Fatalf("%s: Check gives %v, and a run %v with the trace\n%s", text, err, r.err, r.trace)
		}
	})
}

func TestFullDiskIsNoVerdict(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	for _, command := range []string{"echo a", "not cat f", "not diff f /dev/null", "env", "true | echo a"} {
		if r := run(t, "echo a > f\n"+command+" > /dev/full"); !errors.Is(r.err, syscall.ENOSPC) {
			t.Errorf("%s: %v", command, r.err)
		}
	}
}

func TestInterceptorAndAdvice(t *testing.T) {
	options := inDir(tempDir(t))
	options.NotFound = func(name string) string { return "install " + name }
	options.Intercept = func(_ context.Context, cmd proc.Command, _ proc.Exec) (int, string, error) {
		_, err := fmt.Fprintln(cmd.Stdout, "replayed", cmd.Args[1])
		return 0, "cache hit", err
	}
	wantTrace(t, runScript(t.Context(), options, "false x | cat\nabsent"), fail,
		"false x\n# cache hit\n", "| replayed x\n", "command not found\n# | install absent\n")
}

func TestNoDescriptorIsLeft(t *testing.T) {
	count := func() int {
		proc.Shutdown()
		entries, err := os.ReadDir("/dev/fd")
		must(t, err)
		return len(entries)
	}
	run(t, "true")
	before := count()
	for _, script := range []string{
		"seq 9 2> e | cat | head -1 > f", "true > f | absent", "true > f < absent", "echo > f 2> g",
		"sh -c 'sleep 60 &'", "touch x\nyes | ./x", "umask 0\ntrue",
	} {
		run(t, script)
	}
	if after := count(); after > before {
		t.Errorf("%d descriptors before, %d after", before, after)
	}
}

func TestUpdate(t *testing.T) {
	const parts = "head\n//--- one\nold\n#--- two\nkept\n"
	for _, c := range []struct{ script, file, want, note string }{
		{"diff -u out ref.expected", "ref.expected", "new", "copied"},
		{"diff a.tmp ref", "ref", "new", "copied"},
		{"diff out ref", "ref", "old\n", "could not deduce"},
		{"not diff a.tmp a.tmp", "ref", "old\n", ""},
		{"./split-file test parts\ndiff parts/one out", "test", strings.Replace(parts, "old", "new", 1), "to slice in"},
	} {
		options := inDir(tempDir(t))
		options.UpdateTest = filepath.Join(options.Dir, "test")
		for name, text := range map[string]string{
			"test": parts, "parts/one": "old\n", "ref": "old\n", "ref.expected": "old\n", "out": "new", "a.tmp": "new",
			"split-file": "#!/bin/sh\n",
		} {
			writeFile(t, filepath.Join(options.Dir, name), text)
		}
		wantTrace(t, runScript(t.Context(), options, "chmod +x split-file\n"+c.script), fail, c.note)
		if got, _ := os.ReadFile(filepath.Join(options.Dir, c.file)); string(got) != c.want {
			t.Errorf("%s: %s holds %q, want %q", c.script, c.file, got, c.want)
		}
	}
}

var externalExamples = []example{
	{"x='a b'\necho $x $((1+2))", pass, "a b 3\n"},
	{"false; true\nfalse\necho never", fail, "false # RUN: at line 2\n"},
	{"(exit 3) | cat 2>/dev/null", fail, ""},
	{"exit 0\nfalse", pass, ""},
	{"echo a b > f\ntest \"%{readfile:f}\" = 'a b'\necho %{readfile:absent}", fail, "+ test -e absent"},
}

func (e example) runExternal(t *testing.T, dir string) (log string, status int) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o777))
	var lines []ScriptLine
	for i, command := range strings.Split(e.script, "\n") {
		lines = append(lines, ScriptLine{fmt.Sprintf("RUN: at line %d", i+1), command})
	}
	options := inDir(dir)
	options.Tree = proc.NewTree()
	defer options.Tree.Close()
	bash := []string{testenv.Program(t, "bash")}
	stdout, stderr, status, err := RunExternal(t.Context(), options, bash, filepath.Join(dir, "script"), lines)
	must(t, err)
	return formatLog(status, stdout, stderr), status
}

func TestExternalShell(t *testing.T) {
	for _, e := range externalExamples {
		log, status := e.runExternal(t, tempDir(t))
		wantTrace(t, result{status: status, trace: log}, e.verdict, e.shows)
	}
}

func TestExternalShellAgreesWithLit(t *testing.T) {
	root := tempDir(t)
	for i, lit := range runLit(t, root, externalExamples, "config.test_format = lit.formats.ShTest(True)") {
		e := externalExamples[i]
		log, status := e.runExternal(t, filepath.Join(root, fmt.Sprint(i)))
		racy := strings.Contains(e.script, "|") // bash traces the commands of a pipeline in any order
		if lit.Code != (result{status: status}).verdict() || log != lit.Output && !racy {
			t.Errorf("lit's log:\n%s\nours:\n%s", lit.Output, log)
		}
	}
}

func TestRunProgram(t *testing.T) {
	options := inDir(tempDir(t))
	options.Tree = proc.NewTree()
	defer options.Tree.Close()
	path := filepath.Join(options.Dir, "a test")
	must(t, os.WriteFile(path, []byte("#!/bin/sh\nsleep 60 &\nseq 1000000\necho $KEPT >&2\nexit 4\n"), 0o777))
	stdout, stderr, status, err := RunProgram(t.Context(), options, path)
	if err != nil || status != 4 || stderr != "yes\n" || len(stdout) > 1<<20 ||
		!strings.HasSuffix(stdout, "\n1000000\n") {
		t.Errorf("status %d, error %v, stderr %q, %d bytes of stdout", status, err, stderr, len(stdout))
	}
}
