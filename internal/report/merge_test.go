package report

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

// shardsOf divides tests among shards in turn. Each shard is written and read back.
func shardsOf(t rapid.TB, count int, tests ...*Test) []*Run {
	names := convert(tests, (*Test).Name)
	shards := make([]*Run, count)
	for i := range shards {
		var own []*Test
		for j := i; j < len(tests); j += count {
			own = append(own, tests[j])
		}
		r := runOf(own...)
		r.Shard = &Shard{Index: i + 1, Count: count, Total: len(tests), Digest: NamesDigest(names)}
		var written bytes.Buffer
		err := writeJSON(&written, r)
		if err == nil {
			shards[i], err = decode(&written, false)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return shards
}

func merge(runs ...*Run) (*Run, error) {
	names := make([]string, len(runs))
	for i := range runs {
		names[i] = fmt.Sprintf("%c.json", 'a'+i)
	}
	return Merge(runs, names)
}

func TestMergedShardsAreTheWholeRun(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		tests := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *Test {
			path := rapid.SampledFrom([]string{"a", "b", "c/d", "é", "\xff", "😀"}).Draw(t, "path")
			return result(path, rapid.SampledFrom(Categories).Draw(t, "category").Verdict)
		}), 0, 8).Draw(t, "tests")
		shards := shardsOf(t, rapid.IntRange(1, 4).Draw(t, "shards"), tests...)
		merged, err := merge(rapid.Permutation(shards).Draw(t, "order")...)
		if err != nil {
			t.Fatal(err)
		}
		verdict := func(t *Test) runner.Verdict { return t.Verdict }
		sameVerdicts := slices.Equal(convert(merged.Tests, verdict), convert(tests, verdict))
		if !sameVerdicts || merged.ExitStatus() != runOf(tests...).ExitStatus() {
			t.Errorf("merged to %v with status %d", convert(merged.Tests, verdict), merged.ExitStatus())
		}
	})
}

func TestMergeRefuses(t *testing.T) {
	three := func(count int, last string) []*Run {
		return shardsOf(t, count, result("x", runner.Pass), result("y", runner.Pass), result(last, runner.Pass))
	}
	edited := func(edit func(*Run)) []*Run {
		shards := three(3, "z")
		edit(shards[1])
		return shards
	}
	s := three(3, "z")
	whole := runOf(result("x", runner.Pass))
	for want, runs := range map[string][]*Run{
		"shard 2 of 3 is missing":                           {s[0], s[2]},
		"shards 1, 3 of 3 are missing":                      {s[1]},
		"shard 1 of 3 is repeated: in a.json and in d.json": {s[0], s[1], s[2], s[0]},
		"a.json is one of 3 shards, but b.json is one of 2": {s[0], three(2, "z")[1]},
		"shards of different selections":                    {s[0], s[1], three(3, "other")[2]},
		"only one of a.json and b.json is a shard":          {s[0], whole},
		"test s :: x is repeated: in a.json and in b.json":  edited(func(r *Run) { r.Tests[0].Test.Path = "x" }),
		"test s :: x is repeated":                           {whole, whole},
		"a test is missing from b.json":                     edited(func(r *Run) { r.Tests = nil }),
		"2 results are not those of the 3 selected":         edited(func(r *Run) { *r = Run{Shard: r.Shard} }),
		"b.json lists failures only":                        edited(func(r *Run) { r.FailuresOnly = true }),
		"nothing to merge":                                  nil,
	} {
		_, err := merge(runs...)
		wantError(t, err, want)
	}
}

func TestMergeAddsUpFacts(t *testing.T) {
	first, second := runOf(result("x", runner.Pass)), fullRun()
	first.Counters = []Counter{{"Compile Cache", []Part{{"misses", 1}, {"hits", 1}}}}
	second.Shard = nil
	merged, err := merge(first, second)
	check(t, err)
	last := merged.Tests[2]
	got := fmt.Sprint(merged.Counters, merged.Workers, last.Worker, last.Spans[0].Worker, last.Part,
		len(merged.LostDevices()), merged.ExitStatus())
	if want := "[Compile Cache: 1 misses, 4 hits] 4 3 -1 2 1 143"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func drawRun(t *rapid.T, tests []*Test) *Run {
	r := runOf(tests...)
	rare := func(name string) bool { return rapid.IntRange(0, 7).Draw(t, name) == 0 }
	r.Strict = rapid.Bool().Draw(t, "strict")
	r.IgnoreFail = rapid.Bool().Draw(t, "ignore")
	if rare("error") {
		r.Errors = []string{"error"}
	}
	if rare("finding") {
		r.StrictFindings = []string{"finding"}
	}
	if rare("stop") {
		r.Stop.Kind = MaxTime
	}
	return r
}

func TestNoReportIsGreenerThanItsRuns(t *testing.T) {
	reread := func(t *rapid.T, r *Run, failuresOnly bool) *Run {
		var written bytes.Buffer
		err := writeJSON(&written, r.reported(failuresOnly))
		if err == nil {
			r, err = decode(&written, false)
		}
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	testenv.Property(t, func(t *rapid.T) {
		var stored []*Run
		worst := 0
		for part := range rapid.IntRange(1, 3).Draw(t, "runs") {
			var tests []*Test
			for i := range rapid.IntRange(0, 2).Draw(t, "tests") {
				test := result(fmt.Sprint(part, "/", i), rapid.SampledFrom(Categories).Draw(t, "category").Verdict)
				test.Attempts = rapid.IntRange(0, 3).Draw(t, "attempts")
				tests = append(tests, test)
			}
			r := drawRun(t, tests)
			worst = max(worst, r.ExitStatus())
			if got := reread(t, r, true).ExitStatus(); got != r.ExitStatus() {
				t.Fatalf("status %d has become %d in a report of failures only", r.ExitStatus(), got)
			}
			old := reread(t, r, false)
			old.LeastStatus = 0 // as in a report of the first release
			stored = append(stored, old)
		}
		merged, err := merge(stored...)
		if err != nil {
			t.Fatal(err)
		}
		merged = reread(t, merged, false)
		explained := merged.HasFailures() || len(merged.Problems()) > 0
		if merged.ExitStatus() < worst || worst > 0 && !explained {
			t.Fatalf("status %d has become %d, with the problems %q", worst, merged.ExitStatus(), merged.Problems())
		}
	})
}

func TestReadingAShardKeepsOnlyItsOwnResults(t *testing.T) {
	ofOtherShard := result("other", runner.Excluded)
	ofOtherShard.Start = time.Time{}
	r := runOf(result("own", runner.Pass), ofOtherShard)
	r.Selected = 1
	r.Shard = &Shard{Index: 1, Count: 2}
	read, err := readText(t, journalOf(t, r))
	check(t, err)
	if len(read.Tests) != 1 || read.ExitStatus() != 0 {
		t.Errorf("%d results, and status %d", len(read.Tests), read.ExitStatus())
	}
}
