package triage

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// nights returns the triage of one test on one machine. Each letter is a night: . passes, r passes on a retry,
// R fails 3 of 10 rounds, a and b fail for two causes, c fails to compile, - lacks the test,
// x is XFAIL, and s is cut short before it.
// Each night has a new commit, unless its letter is followed by =.
func nights(t *testing.T, letters string) *Triage {
	var inputs []Input
	commit := 0
	for i, letter := range letters {
		if letter == '=' {
			continue
		}
		if !strings.HasPrefix(letters[i+1:], "=") {
			commit++
		}
		r := &report.Run{Start: time.Unix(int64(i+1)*86400, 0), Setup: report.Setup{Commit: fmt.Sprint(commit)}}
		test := &report.Test{Result: runner.Result{Test: runner.Test{Suite: "s", Path: "t"}, Attempts: 1}}
		test.Verdict = map[rune]runner.Verdict{
			'.': runner.Pass, 'r': runner.FlakyPass, 's': runner.Skipped, 'x': runner.XFail,
		}[letter]
		switch letter {
		case 'a', 'b', 'c':
			test.Verdict = runner.Fail
			test.Cause = &cause.Cause{Phase: runner.PhaseRun, Signature: string(letter)}
			if letter == 'c' {
				test.Cause.Phase = runner.PhaseBuild
			}
		case 'R':
			test.Verdict, test.Repeats, test.FailedRepeats = runner.Fail, 10, 3
		case 's':
			r.Stop.Kind = report.MaxTime
		}
		if letter != '-' {
			r.Add(test)
		}
		path := filepath.Join(t.TempDir(), fmt.Sprint(len(inputs)))
		report.Files{Outputs: []report.Output{{Format: report.JSON, Path: path}}}.Write(t.Context(), r, nil)
		inputs = append([]Input{{"m", path}}, inputs...) // the newest first, so that they have to be sorted
	}
	found, err := Of(t.Context(), inputs)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(found.Close)
	return found
}

func TestHistories(t *testing.T) {
	for letters, want := range map[string]string{
		"....":       "",
		"aaaa":       "", // so not new
		"..aa":       "new in 2 after 1",
		".-aa":       "new in 2 after 0",
		".a-a":       "new in 1 after 0",
		"--a":        "new in 2 after 1",
		"sa":         "",
		".aa-":       "not run",
		".aa..":      "fixed in 3",
		"..a..":      "fixed in 3",
		"..a.=.":     "flaky 1/5",
		".aa.=":      "fixed in 3",
		".a..a.":     "flaky 2/6",
		".a..a":      "flaky 2/5",
		".a..b":      "new in 4 after 3",
		".a.b.a":     "flaky 3/6",
		".a.=b":      "new in 3 after 2; flaky 2/4",
		".ax=":       "",
		".aaa..aaa.": "fixed in 9",
		".a.a.aaa":   "new in 5 after 4; flaky 5/8",
		".c.c.c.":    "fixed in 6",
		".a.a.c":     "new in 5 after 4; flaky 2/5",
		".R":         "flaky 3/11",
		"..r-.":      "flaky 1/4",
	} {
		found := nights(t, letters)
		var got []string
		for _, b := range found.New {
			got = append(got, fmt.Sprintf("new in %s after %s", filepath.Base(b.FirstFailed), filepath.Base(b.Before)))
		}
		for _, b := range found.Fixed {
			got = append(got, "fixed in "+filepath.Base(b.FixedIn))
		}
		for _, f := range found.Flaky {
			got = append(got, fmt.Sprintf("flaky %d/%d", f.Failed, f.Runs))
		}
		for range found.NotRun {
			got = append(got, "not run")
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s gives %q, want %q", letters, got, want)
		}
	}
}

func TestOddNamesStayOneQuarantineEntry(t *testing.T) {
	for _, name := range []string{"s :: a #1.cpp", "s :: [a]*{b}.cpp", "s :: a\nb?.cpp"} {
		entry := quarantineEntry(name)
		if strings.ContainsAny(entry, "#\n") || !doublestar.MatchUnvalidated(entry, name) {
			t.Errorf("%q is written as %q", name, entry)
		}
	}
}
