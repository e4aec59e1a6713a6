package github

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

func failure(path, log string) *report.Test {
	test := runner.Test{Suite: "s", Path: path}
	return &report.Test{Result: runner.Result{Test: test, Verdict: runner.Fail, Log: log}}
}

// commandLines counts the lines that the Actions runner would try to read as commands.
func commandLines(text string) (count int) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			count++
		}
	}
	return count
}

func FuzzTextIsNeverACommand(f *testing.F) {
	for _, seed := range []string{
		"::error::x", "a\r \u00a0\u2028::endgroup::\n\n::::", "a ###[error]x ##[[", "%0A::error::x", "\u0085::x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for output, want := range map[string]int{
			Defuse(text): 0, Fold(text, text+"\n"): 2, new(Annotator).Annotate(failure(text, text)): 1,
		} {
			if got := commandLines(output); got != want {
				t.Errorf("%q holds %d commands, want %d", output, got, want)
			}
		}
	})
}

func TestDefuseLeavesOrdinaryTextAlone(t *testing.T) {
	const text = "FAIL: s :: a.cpp\n# | sycl::queue ## [x]\n"
	if got := Defuse(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestAnnotation(t *testing.T) {
	workspace := t.TempDir()
	t.Setenv("GITHUB_WORKSPACE", workspace)
	test := failure("a,b.cpp", "100%\nwrong\n")
	test.Test.File = filepath.Join(workspace, "e2e", "a,b.cpp")
	test.Failure = &runner.Failure{Line: 7, Device: "opencl:cpu"}
	var a Annotator
	want := "::error title=FAIL%3A s %3A%3A a%2Cb.cpp,file=e2e/a%2Cb.cpp,line=7::" +
		"s :: a,b.cpp failed at line 7 on opencl:cpu%0A100%25%0Awrong\n"
	for range annotationsPerLevel {
		if got := a.Annotate(test); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	if got := a.Annotate(test); got != "" {
		t.Errorf("past GitHub's limit: %q", got)
	}
	test.Quarantined = true
	test.Test.File = filepath.Join(workspace, "..", "outside.cpp")
	if got := a.Annotate(test); !strings.HasPrefix(got, "::warning ") || strings.Contains(got, "file=") {
		t.Errorf("in quarantine and outside the workspace: %q", got)
	}
}

func TestSummaryKeepsTextInsideHTMLBlocks(t *testing.T) {
	const markup = "</pre></details>\n\n# heading\r\r[link](x) <img src=x>"
	r := &report.Run{StrictFindings: []string{markup}, Tests: []*report.Test{failure(markup, markup)}}
	r.Tests[0].Rerun = markup
	got := summary(r, summaryLimit)
	hasOverview := strings.Contains(got, "### e2elit: failed") && strings.Contains(got, "| Failed | 1 |")
	if !hasOverview || strings.Count(got, "[link]") != 4 {
		t.Errorf("something is missing from %s", got)
	}
	for line := range strings.Lines(got) {
		inBlock := strings.HasPrefix(line, "<p>") || strings.HasPrefix(line, "<details>")
		unescaped := strings.Contains(line, "<img") || strings.Contains(line, "\r")
		if unescaped || strings.Contains(line, "heading") && !inBlock {
			t.Errorf("markup got out in %q", line)
		}
	}
}

func TestSummaryFitsWhatIsLeftOfTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary.md")
	t.Setenv("GITHUB_STEP_SUMMARY", path)
	earlier := strings.Repeat("x", summaryLimit-100_000)
	log := strings.Repeat("<", 20_000) + "end"
	for failures, want := range map[int]string{20: "end</pre>", 1000: "s :: 999<", 5000: cutNotice} {
		r := &report.Run{}
		for i := range failures {
			r.Tests = append(r.Tests, failure(fmt.Sprint(i), log))
		}
		if err := os.WriteFile(path, []byte(earlier), 0o666); err != nil {
			t.Fatal(err)
		}
		if err := AppendSummary(r); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(path)
		added, kept := strings.CutPrefix(string(got), earlier)
		if !kept || len(got) > summaryLimit || !strings.Contains(added, want) {
			t.Errorf("%d failures: %d bytes, which should keep the earlier text and have %q", failures, len(got), want)
		}
	}
}
