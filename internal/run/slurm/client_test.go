package slurm

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRangesNameExactlyTheirNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfNDistinct(rapid.IntRange(1, 30), 1, 30, rapid.ID).Draw(t, "shards")
		slices.Sort(want)
		var got []int
		for part := range strings.SplitSeq(ranges(want), ",") {
			ends := strings.Split(part, "-")
			first, _ := strconv.Atoi(ends[0])
			last, _ := strconv.Atoi(ends[len(ends)-1])
			for n := first; n <= last; n++ {
				got = append(got, n)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s stands for %v", ranges(want), got)
		}
	})
}

func FuzzParseTasks(f *testing.F) {
	f.Add(3, "Resources")
	f.Add(1, "ReqNodeNotAvail, UnavailableNodes:n[1-2] | more")
	f.Fuzz(func(t *testing.T, index int, reason string) {
		if index == unstarted || strings.Contains(reason, "\n") || reason != strings.TrimSpace(reason) {
			t.Skip()
		}
		const listing = "CLUSTER: a\n7|N/A|CANCELLED||None\n7|%d|PENDING||%s\n77|1|RUNNING|n1|None\n"
		got := parseTasks(fmt.Sprintf(listing, index, reason), "7")
		want := map[int]task{unstarted: {"CANCELLED", "", "None"}, index: {"PENDING", "", reason}}
		if !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestTailWaitsForTheEndOfALine(t *testing.T) {
	follower := tail{path: filepath.Join(t.TempDir(), "journal")}
	var lines []string
	for _, text := range []string{"one\ntw", "one\ntwo\n"} {
		if err := os.WriteFile(follower.path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		follower.read(func(line []byte) { lines = append(lines, string(line)) })
	}
	if !slices.Equal(lines, []string{"one\n", "two\n"}) {
		t.Errorf("got %q", lines)
	}
}
