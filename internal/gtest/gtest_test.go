package gtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

func TestParseList(t *testing.T) {
	const text = "Running main() from gtest_main.cc\r\n  adapter loaded\r\nPlain.\r\n  One\r\n" +
		"Typed/0.  # TypeParam = a.b\n  Two\nSome/Values.\n  Three/0  # GetParam() = \"x.\"\n  two words\n  Last"
	want := []Case{{"Plain", "One"}, {"Typed/0", "Two"}, {"Some/Values", "Three/0"}, {"Some/Values", "Last"}}
	if got := parseList(text); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestShardCount(t *testing.T) {
	for _, c := range [][3]int{{0, 4, 0}, {1, 4, 1}, {6, 2, 2}, {6, 64, 6}, {2000, 2, 4}, {2000, 16, 16}, {513, 1, 2}} {
		if got := ShardCount(c[0], c[1]); got != c[2] {
			t.Errorf("%d cases on %d cores: %d shards, want %d", c[0], c[1], got, c[2])
		}
	}
}

func TestFilterStaysWithinItsLimit(t *testing.T) {
	cases := slices.Repeat([]Case{{"Typed/std::pair-1", strings.Repeat("n", 100)}}, 1000)
	filter, count := filterFor(cases)
	hasOwnSeparators := strings.Count(filter, ":") != count-1 || strings.Contains(filter, "-")
	if len(filter) > maxFilter || count < 200 || hasOwnSeparators {
		t.Errorf("%d cases in %d bytes: %.200s", count, len(filter), filter)
	}
}

func TestTranscriptFollowsCasesHoweverTheOutputArrives(t *testing.T) {
	noise := []string{
		"", "text\n", "no line end", "[ RUN      ] Inner.Case\n[       OK ] Inner.Case\n", "\xff\r\n",
		"[       OK ] S.Case99999 (0 ms)\n", strings.Repeat("x", 3*maxLine),
	}
	ends := map[runner.Verdict]string{
		runner.Pass: "[       OK ] %s (1 ms)\n", runner.Skipped: "\x1b[0;32m[  SKIPPED ] \x1b[m%s\r\n",
		runner.Fail: "[  FAILED  ] %s, where GetParam() = 1 (1 ms)\n",
	}
	testenv.Property(t, func(r *rapid.T) {
		verdict := rapid.SampledFrom([]runner.Verdict{runner.Pass, runner.Fail, runner.Skipped})
		want := append(rapid.SliceOfN(verdict, 0, 12).Draw(r, "verdicts"), "") // the last case crashes
		text := "[----------] 2 tests from S, where TypeParam = int\n"
		for i, verdict := range want {
			name := fmt.Sprint("S.Case", i)
			text += "[ RUN      ] " + name + "\n" + noise[rapid.IntRange(0, len(noise)-1).Draw(r, "noise")]
			if verdict != "" {
				text += fmt.Sprintf(ends[verdict], name)
			}
		}
		transcript := newTranscript()
		for piece := range slices.Chunk([]byte(text), rapid.IntRange(7, 70_000).Draw(r, "size")) {
			_, _ = transcript.Write(piece)
		}
		transcript.close()
		var got []runner.Verdict
		for _, c := range transcript.cases {
			got = append(got, c.verdict)
		}
		if !slices.Equal(got, want) || transcript.suite != "S" || transcript.running != transcript.cases[len(want)-1] {
			r.Fatalf("got %q in suite %q, want %q", got, transcript.suite, want)
		}
	})
}
