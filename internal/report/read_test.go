package report

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/runner"
)

func TestFullRunSetsEveryField(t *testing.T) {
	for field, value := range reflect.ValueOf(fullRun().Tests[1].Result).Fields() {
		isOfCases := strings.Contains(field.Name, "Case") // see TestCasesStandForTheirShard
		if field.IsExported() && value.IsZero() && !isOfCases {
			t.Errorf("store Result.%s in a record, and set it in fullRun", field.Name)
		}
	}
}

func journalOf(t testing.TB, r *Run) string {
	path := filepath.Join(t.TempDir(), "events")
	selected := slices.DeleteFunc(slices.Clone(r.Tests), (*Test).unselected)
	planned := convert(selected, func(t *Test) runner.Test { return t.Test })
	j, err := CreateJournal(context.Background(), path, &Run{Start: r.Start, Shard: r.Shard}, planned)
	check(t, err)
	for _, test := range r.Tests {
		j.Event(runner.Started{Test: test.Test})
		j.Event(runner.Slow{Test: test.Test})
		j.Result(test)
	}
	for _, change := range r.DeviceChanges {
		j.Event(change)
	}
	check(t, j.Close(r))
	return contents(t, path)
}

func TestReadingBackLosesNothing(t *testing.T) {
	for _, text := range []string{render(t, fullRun(), JSON), journalOf(t, fullRun())} {
		resaved := "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n")
		for _, text := range []string{text, resaved} {
			got, err := readText(t, text)
			check(t, err)
			wantSameRun(t, got, fullRun())
		}
	}
}

func TestCasesStandForTheirShard(t *testing.T) {
	shard, passed, failed := result("p/0/1", runner.Fail), result("p/S/a", runner.Pass), result("p/S/b", runner.Fail)
	shard.ReplacedByCases = true
	passed.CaseName, failed.CaseName = "S.a", "S.b"
	r := runOf(passed, failed, shard)
	r.Selected = 1
	got, err := readText(t, render(t, r, JSON))
	check(t, err)
	if len(got.Tests) != 2 || got.Tests[1].CaseName != "S.b" || got.results() != 1 || got.ExitStatus() != 1 {
		t.Errorf("got %s", render(t, got, JSON))
	}

	r.Replaced = nil
	got, err = readText(t, render(t, r, JSON))
	check(t, err)
	if got.ExitStatus() != 2 {
		t.Errorf("cases without their shard make a complete run: %s", render(t, got, JSON))
	}
}

func TestJournalCutAnywhere(t *testing.T) {
	text := journalOf(t, runOf(result("a", runner.Pass), result("a", runner.Pass), result("b", runner.Pass)))
	for end := strings.Index(text, "\n"); end < len(text)-1; end++ {
		r, err := decode(strings.NewReader(text[:end]), false)
		check(t, err)
		passed := 0
		for _, test := range r.Tests {
			if test.Verdict == runner.Pass {
				passed++
			}
		}
		whole := strings.Count(text[:end], `"output":""}}`)
		if len(r.Tests) != 3 || passed != whole || r.Stop.Kind != Truncated {
			t.Fatalf("cut at %d: %d tests, %d of %d results, stop %q", end, len(r.Tests), passed, whole, r.Stop.Kind)
		}
	}
}

func TestJournalNamesTheTestThatWasRunning(t *testing.T) {
	journal := journalOf(t, runOf(result("a", runner.Pass), result("b", runner.Pass)))
	text, _, _ := strings.Cut(journal, `{"event":"slow"`)
	r, err := readText(t, text)
	check(t, err)
	if !strings.Contains(r.Tests[0].Reason, "was running") || !strings.Contains(r.Tests[1].Reason, "before") {
		t.Errorf("the reasons are %q and %q", r.Tests[0].Reason, r.Tests[1].Reason)
	}
}

func TestReadRefuses(t *testing.T) {
	report, journal := render(t, fullRun(), JSON), journalOf(t, fullRun())
	for text, want := range map[string]string{
		"":                     "in.json: the file is cut short",
		report[:len(report)/2]: "cut short",
		report[:len(report)-2]: "cut short",
		report + report:        "more text follows",
		"<?xml":                "expected a file written by -o or --events",
		"[]":                   `"{" is missing`,
		`{"traceEvents": []}`:  `no list of "tests"`,
		`{"tests": [{"name": "s :: a", "code": "NOEXE"}]}`:           `unknown result code "NOEXE"`,
		`{"tests": [{"name": "a", "code": "PASS"}]}`:                 "suite :: path",
		`{"e2elit": {"run": {"format": 2, "workers": "many"}}}`:      "a newer e2elit",
		`{"event": "begin", "run": {"format": 2, "workers": "all"}}`: "a newer e2elit",
		strings.Replace(journal, `"slow"`, `slow`, 1):                "line 3",
		journal + journal: "a file holds one run",
		journal[:20]:      "cut short",
	} {
		_, err := readText(t, text)
		wantError(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	var report bytes.Buffer
	check(f, writeJSON(&report, fullRun()))
	f.Add(report.String())
	f.Add(journalOf(f, fullRun()))
	f.Add(`{"elapsed": 1e300, "tests": [{"code": "PASS", "elapsed": null, "name": "s :: a", "metrics": {}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := decode(strings.NewReader(text), false)
		if err != nil {
			return
		}
		defer r.Close()
		for _, format := range []Format{XUnit, ResultDB, TimeTrace} {
			check(t, format.Render(io.Discard, r))
		}
		var written bytes.Buffer
		if writeJSON(&written, r) != nil {
			return // a year that JSON cannot hold
		}
		again, err := decode(&written, false)
		check(t, err)
		if len(again.Tests) != len(r.Tests) || again.ExitStatus() != r.ExitStatus() {
			t.Errorf("%d tests and status %d became %d and %d",
				len(r.Tests), r.ExitStatus(), len(again.Tests), again.ExitStatus())
		}
	})
}
