package console

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

// paritySuite reaches every verdict that needs no waiting, with names and output that need escaping.
// With 11 tests, progress never lands on a step of lit's bar, where lit rounds either way.
var paritySuite = map[string]string{
	"lit.cfg.py": "import lit.formats\nconfig.name = 'my.suite'\nconfig.suffixes = ['.t']\n" +
		"config.test_format = lit.formats.ShTest()\n",
	"a.b/pass.t":     "RUN: echo 'é 😀 <&>'",
	"a/\"quoted\".t": "RUN: printf ']]> \\033[1m \\t\\n'; false",
	"a/it's \"&\".t": "RUN: true",
	"bytes.t":        "RUN: printf '\\377\\n'; false",
	"excluded.t":     "RUN: true",
	"flaky.t":        "ALLOW_RETRIES: 2\nRUN: test -e %t || not touch %t",
	"requires.t":     "REQUIRES: gpu, a && b\nRUN: true",
	"unresolved.t":   "nothing to run",
	"unsupported.t":  "UNSUPPORTED: true\nRUN: true",
	"xfail.t":        "XFAIL: *\nRUN: false",
	"xpass.t":        "XFAIL: *\nRUN: true",
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runLit runs the real lit on a fresh suite, which becomes the working directory.
// It returns the console's text, and the run as read from lit's JSON completed with what that leaves out.
func runLit(t *testing.T, args ...string) (string, *report.Run) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Chdir(dir)
	for name, text := range paritySuite {
		check(t, os.MkdirAll(filepath.Dir(name), 0o777))
		check(t, os.WriteFile(name, []byte(text), 0o666))
	}
	cmd := exec.Command(testenv.Program(t, "lit"), append(args, "-j1", "--order=lexical", "-o", "lit.json", ".")...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PYTHONUNBUFFERED=1", "PYTHONUTF8=1", "TZ=UTC"}
	text, _ := cmd.CombinedOutput() // the suite fails on purpose
	r, err := report.Read("lit.json")
	if err != nil {
		t.Fatalf("%v; lit printed:\n%s", err, text)
	}
	r.Workers = 1
	for _, test := range r.Tests {
		test.Test.File = filepath.Join(dir, test.Test.Path)
		switch test.Test.Path {
		case "flaky.t":
			test.Attempts, test.MaxAttempts = 2, 3
		case "requires.t":
			test.Unmet = []string{"gpu", "a && b"}
		}
	}
	if len(r.Tests) < len(paritySuite)-1 {
		excluded := runner.Test{Suite: "my.suite", Path: "excluded.t"}
		r.Add(&report.Test{Result: runner.Result{Test: excluded, Verdict: runner.Excluded}})
	}
	return string(text), r
}

func TestConsoleTextIsLits(t *testing.T) {
	passes := []runner.Verdict{runner.Pass, runner.XFail}
	for flags, o := range map[string]Options{
		"-a --time-tests --filter-out=excluded": {Results: All, Logs: All, TimeTests: true},
		"-sv --show-pass --show-xfail":          {Results: Failed, Logs: Failed, ProgressBar: true, Show: passes},
		"-q --ignore-fail":                      {Results: Failed, Terse: true},
		"--print-result-after=off -r":           {RelativePaths: true},
	} {
		t.Run(flags, func(t *testing.T) {
			want, r := runLit(t, strings.Fields(flags)...)
			r.IgnoreFail = strings.Contains(flags, "--ignore-fail")
			wantText(t, printRun(o, r), want)
		})
	}
}

func TestReportsAreLits(t *testing.T) {
	// Lit's JSON does not hold start times or workers, and it has more digits than a duration.
	ignoredValues := regexp.MustCompile(`("(?:elapsed|duration|start_time|dur|ts|pid)": ).*`)
	ourKeys := regexp.MustCompile(`(?m)^      "e2elit": .*\n|^  "e2elit": \{\n(    .*\n)*  \},\n`)
	compare := func(r *report.Run, format report.Format, theirs string) {
		report.Files{Outputs: []report.Output{{Format: format, Path: "ours"}}}.Write(t.Context(), r, nil)
		var texts []string
		for _, path := range []string{"ours", theirs} {
			text, err := os.ReadFile(path)
			check(t, err)
			litKeys := ourKeys.ReplaceAllString(string(text), "")
			texts = append(texts, strings.TrimSpace(ignoredValues.ReplaceAllString(litKeys, "$1")))
		}
		wantText(t, texts[0], texts[1])
	}
	// Two runs, because lit's xunit writer reorders the later reports, and it cannot trace excluded tests.
	_, r := runLit(t, "--filter-out=excluded", "--xunit-xml-output=lit.xml")
	compare(r, report.JSON, "lit.json")
	compare(r, report.XUnit, "lit.xml")
	_, r = runLit(t, "--resultdb-output=lit.db", "--time-trace-output=lit.trace")
	compare(r, report.ResultDB, "lit.db")
	compare(r, report.TimeTrace, "lit.trace")
}
