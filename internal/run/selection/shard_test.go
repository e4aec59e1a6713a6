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

// oneResultEach stands in for the planner of a plain suite.
type oneResultEach struct{ Planner }

func (oneResultEach) Tests(t *suite.Test) []runner.Test {
	return []runner.Test{{Suite: "s", Path: t.Path}}
}

func drawHistory(t *rapid.T, tests []suite.Test) history.Times {
	times := history.Times{}
	for _, test := range tests {
		elapsed := time.Duration(rapid.IntRange(1, 9).Draw(t, "time")) * time.Second
		times[test.Path] = history.Entry{Elapsed: elapsed, Failed: rapid.Bool().Draw(t, "failed")}
	}
	return times
}

// Each shard runs on a machine with a history, an order and a directory listing of its own.
func TestShardsCoverEachTestExactlyOnce(t *testing.T) {
	root := t.TempDir()
	s := &suite.Suite{Name: "s", SourceRoot: root, ExecRoot: root}
	dir := &suite.Dir{Dir: &config.Dir{}}
	testenv.Property(t, func(t *rapid.T) {
		var tests []suite.Test
		var want, got []string
		from := Source{Planner: oneResultEach{}, Log: diag.Discard()}
		o := Options{Shards: rapid.IntRange(1, 7).Draw(t, "shards")}
		if rapid.Bool().Draw(t, "balance") {
			from.Balance = Times{}
		}
		for i := range rapid.IntRange(1, 30).Draw(t, "tests") {
			tests = append(tests, suite.Test{Suite: s, Dir: dir, Path: fmt.Sprint(i)})
			want = append(want, tests[i].Name())
			if from.Balance != nil && i%3 > 0 {
				from.Balance[want[i]] = time.Duration(rapid.IntRange(0, 3).Draw(t, "earlier")) * time.Second
			}
		}
		for o.Shard = 1; o.Shard <= o.Shards; o.Shard++ {
			if err := history.Record(root, root, drawHistory(t, tests)); err != nil {
				t.Fatal(err)
			}
			o.Order = rapid.SampledFrom([]Order{Smart, Lexical, Random}).Draw(t, "order")
			from.Tests = rapid.Permutation(tests).Draw(t, "listing")
			selected, err := Select(from, o)
			if err != nil {
				t.Fatal(err)
			}
			for _, item := range selected.Chosen {
				got = append(got, item.Name)
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("the shards ran %q", got)
		}
	})
}
