package selection

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

// Each shard runs on a machine with a history, an order and a directory listing of its own.
func TestShardsCoverEachTestExactlyOnce(t *testing.T) {
	root := t.TempDir()
	s, dir := &suite.Suite{Name: "s", SourceRoot: root, ExecRoot: root}, &suite.Dir{Dir: &config.Dir{}}
	results := func(t *suite.Test) []runner.Test { return []runner.Test{{Suite: "s", Path: t.Path}} }
	testenv.Property(t, func(t *rapid.T) {
		var tests []suite.Test
		var want, got []string
		o := Options{Shards: rapid.IntRange(1, 7).Draw(t, "shards"), Log: diag.Discard()}
		if rapid.Bool().Draw(t, "balance") {
			o.Balance = map[string]time.Duration{}
		}
		for i := range rapid.IntRange(1, 30).Draw(t, "tests") {
			tests = append(tests, suite.Test{Suite: s, Dir: dir, Path: fmt.Sprint(i)})
			if want = append(want, tests[i].Name()); o.Balance != nil && i%3 > 0 {
				o.Balance[want[i]] = time.Duration(rapid.IntRange(0, 3).Draw(t, "earlier")) * time.Second
			}
		}
		for o.Shard = 1; o.Shard <= o.Shards; o.Shard++ {
			times := history.Times{}
			for _, test := range tests {
				times[test.Path] = history.Entry{Elapsed: time.Duration(rapid.IntRange(1, 9).Draw(t, "time")) * time.Second, Failed: rapid.Bool().Draw(t, "failed")}
			}
			if err := history.Record(root, root, times); err != nil {
				t.Fatal(err)
			}
			o.Order = rapid.SampledFrom([]Order{Smart, Lexical, Random}).Draw(t, "order")
			selected, err := Select(rapid.Permutation(tests).Draw(t, "listing"), results, o)
			if err != nil {
				t.Fatal(err)
			}
			for _, item := range selected.Chosen {
				got = append(got, item.Name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("the shards ran %q", got)
		}
	})
}
