package report

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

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
			shards[i], err = decode(&written)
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
