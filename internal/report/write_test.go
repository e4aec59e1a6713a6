package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/runner"
)

func TestLargeLogsLeaveMemoryAndComeBack(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	logOf := func(i int) string { return strings.Repeat(fmt.Sprint(i), 1<<20) }
	r := &Run{}
	held := 0
	for i := range 8 {
		test := result(fmt.Sprint(i), runner.Fail)
		test.Log = logOf(i)
		r.Add(test)
		held += len(test.Log)
	}
	if held > logMemory {
		t.Errorf("%d bytes of logs are in memory", held)
	}
	for i, test := range r.Tests {
		if log, err := test.Output(); err != nil || log != logOf(i) {
			t.Errorf("log %d came back changed, with the error %v", i, err)
		}
	}
	r.Close()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestLogsAreKeptWithoutATemporaryDirectory(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	test := result("a", runner.Fail)
	test.Log = strings.Repeat("x", logMemory+1)
	defer runOf(test).Close()
	if log, err := test.Output(); err != nil || len(log) != logMemory+1 {
		t.Errorf("got %d bytes and %v", len(log), err)
	}
}

func FuzzXUnitIsValid(f *testing.F) {
	for _, seed := range []string{"]]>", "]]\x1b>", "\x00\xff\xed\xa0\x80\uFFFE", `"'<&`, "a/b.c\t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		failed, skipped := result(text, runner.Fail), result(text, runner.Skipped)
		failed.Log, skipped.Reason = text, text
		var out bytes.Buffer
		r := runOf(failed, skipped)
		r.Stop.Kind = MaxFailures
		check(t, writeXUnit(&out, r))
		var parsed struct {
			Failures []string `xml:"testsuite>testcase>failure"`
		}
		check(t, xml.Unmarshal(out.Bytes(), &parsed))
		// Every XML parser normalises line ends.
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(xmlCharacters(text))
		if len(parsed.Failures) != 1 || parsed.Failures[0] != want {
			t.Errorf("got %q, want %q", parsed.Failures, want)
		}
	})
}

func TestWhichTestsAreReported(t *testing.T) {
	unselected := result("unselected", runner.Excluded)
	unselected.Start = runner.Result{}.Start
	r := runOf(result("failed", runner.Fail), result("passed", runner.Pass),
		result("xfail", runner.Excluded), unselected)
	names := func(failuresOnly bool) string {
		path := filepath.Join(t.TempDir(), "report")
		write(t, Files{Outputs: []Output{{XUnit, path}}, FailuresOnly: failuresOnly}, r)
		return fmt.Sprint(regexp.MustCompile(`\w*(failed|passed|xfail|unselected)\b`).FindAllString(
			regexp.MustCompile(`message="[^"]*"`).ReplaceAllString(contents(t, path), ""), -1))
	}
	got := names(false) + names(true)
	r.Shard = &Shard{Index: 1, Count: 2}
	got += names(false)
	if got != "[failed passed unselected xfail][failed][failed passed xfail]" {
		t.Errorf("all, failures only, and in a shard: %s", got)
	}
}

func TestOneFailingReportDoesNotStopTheOthers(t *testing.T) {
	dir := t.TempDir()
	outputs := []Output{{JSON, filepath.Join(dir, "absent", "a.json")}, {XUnit, filepath.Join(dir, "b.xml")}}
	slices.Reverse(outputs) // so that the good one is written before the error is known
	r := runOf(result("a", runner.Pass))
	Files{Outputs: outputs, UniqueNames: true}.Write(t.Context(), r, nil)
	found, _ := filepath.Glob(filepath.Join(dir, "b.????????.xml"))
	if len(found) != 1 || r.ExitStatus() != 2 {
		t.Fatalf("found %v with status %d, want one xunit report with a unique name", found, r.ExitStatus())
	}
	if text := contents(t, found[0]); !strings.Contains(text, "cannot write the JSON report") {
		t.Errorf("the other report hides the error: %s", text)
	}
}

func TestCheckWritable(t *testing.T) {
	dir := t.TempDir()
	check(t, CheckWritable(filepath.Join(dir, "new.json")))
	wantError(t, CheckWritable(dir), "it is a directory")
	wantError(t, CheckWritable(filepath.Join(dir, "absent", "a.json")), "create its directory")
	wantError(t, CheckWritable(filepath.Join(dir, strings.Repeat("n", 300))), "cannot write")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, size := range []int{24_000, 240_000} {
		r := &Run{}
		for i := range size {
			t := result(fmt.Sprintf("dir%d/test%d.cpp", i%100, i), runner.Unsupported)
			t.Order = i
			t.Log = "Test requires the following unavailable features: gpu"
			t.Unmet = []string{"gpu"}
			r.Add(t)
		}
		for _, format := range []Format{JSON, XUnit} {
			b.Run(fmt.Sprint(format.Name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					check(b, format.Render(io.Discard, r.reported(false)))
				}
			})
		}
		r.Close()
	}
}
