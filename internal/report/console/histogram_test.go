package console

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/runner"
)

// The real lit runs this as a suite's configuration, which gives us its histogram of any times.
const histogramConfig = `import json, lit.util, sys
for times in json.load(sys.stdin):
    lit.util.printHistogram([(f"s :: {i}", time) for i, time in enumerate(times)], title="Tests")
`

func TestHistogramIsLits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var samples [][]float64
	var ours strings.Builder
	for _, count := range []int{1, 2, 10, 25, 100, 101} {
		for longest := time.Millisecond; longest < 3*time.Hour; longest = longest * 5 / 2 {
			r := &report.Run{}
			var seconds []float64
			for i := range count {
				test := result(fmt.Sprint(i), runner.Pass)
				test.Elapsed = 1 + time.Duration(random.Int64N(int64(longest)))
				r.Tests = append(r.Tests, test)
				seconds = append(seconds, test.Elapsed.Seconds())
			}
			samples = append(samples, seconds)
			writeTimes(&ours, r, 0)
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "lit.cfg.py"), []byte(histogramConfig), 0o666); err != nil {
		t.Fatal(err)
	}
	input, _ := json.Marshal(samples)
	cmd := exec.Command(testenv.Program(t, "lit"), dir)
	cmd.Stdin = strings.NewReader(string(input))
	theirs, _ := cmd.Output() // lit goes on to find no tests
	got, want := strings.Split(ours.String(), "Slowest"), strings.Split(string(theirs), "Slowest")
	if len(got) != len(want) {
		t.Fatalf("lit printed %d histograms, and we %d", len(want)-1, len(got)-1)
	}
	for i := range got {
		wantText(t, got[i], want[i])
	}
}
