package textdiff

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func compare(ctx context.Context, a, b string, options Options) (text string, differ bool, err error) {
	var result strings.Builder
	out := bufio.NewWriter(&result)
	differ, err = Compare(ctx, out, Input{"a", strings.NewReader(a)}, Input{"b", strings.NewReader(b)}, options)
	err = errors.Join(err, out.Flush())
	return result.String(), differ, err
}

type pair struct {
	A, B    string
	Unified bool
	Context int
}

// randomPair has a mixture of rare and frequent lines, which difflib treats differently from 200 lines on.
func randomPair(random *rand.Rand) pair {
	line := func() string { return fmt.Sprintln(random.IntN(1 << random.IntN(8))) }
	var a []string
	for range random.IntN(1 << random.IntN(10)) {
		a = append(a, line())
	}
	b := slices.Clone(a)
	for range random.IntN(12) {
		at := random.IntN(len(b) + 1)
		b = slices.Delete(b, at, min(len(b), at+random.IntN(4)))
		for range random.IntN(4) {
			b = slices.Insert(b, at, line())
		}
	}
	return pair{strings.Join(a, ""), strings.Join(b, "") + "x"[:random.IntN(2)], random.IntN(2) == 0, random.IntN(5)}
}

const difflibScript = `import difflib, json, sys
json.dump(["".join((difflib.unified_diff if p["Unified"] else difflib.context_diff)(
    p["A"].splitlines(True), p["B"].splitlines(True), "a", "b", n=p["Context"]))
    for p in json.load(sys.stdin)], sys.stdout)`

func TestOutputIsDifflibs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pairs := make([]pair, 2000)
	for i := range pairs {
		pairs[i] = randomPair(random)
	}
	input, _ := json.Marshal(pairs)
	python := exec.Command(testenv.Program(t, "python3"), "-c", difflibScript)
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	var want []string
	if err = errors.Join(err, json.Unmarshal(output, &want)); err != nil {
		t.Fatal(err)
	}
	for i, p := range pairs {
		got, differ, err := compare(t.Context(), p.A, p.B, Options{Unified: p.Unified, Context: p.Context})
		if got != want[i] || differ != (p.A != p.B) || err != nil {
			t.Fatalf("%+v: %v, %v\ngot\n%s\nwant\n%s", p, differ, err, got, want[i])
		}
	}
}

func numbers(count int, suffix func(int) string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&text, "%d%s\n", i, suffix(i))
	}
	return text.String()
}

func TestLargeInputs(t *testing.T) {
	many := numbers(2*maxHeldLines+10, func(int) string { return "" })
	long := strings.Repeat("x", 2*maxHeldBytes)
	dropComments := func(line string) (string, error) {
		if line[0] == '#' {
			return "", nil
		}
		return line, nil
	}
	for name, c := range map[string]struct {
		a, b    string
		rewrite func(string) (string, error)
		want    string
	}{
		"equal":            {many, many, nil, ""},
		"equal, rewritten": {many + "#\n", "#\n" + many, dropComments, ""},
		"equal long lines": {long, long, nil, ""},
		"longer":           {many, many + "x\n", nil, "@@ -200010 +200010,2 @@\n 200010\n+x\n"},
		"shorter":          {many + "x\n", many, nil, "@@ -200010,2 +200010 @@\n 200010\n-x\n"},
		"early change":     {many, "0" + many, nil, "only lines 1 to 100000 were compared"},
		"end of long line": {long + "a", long + "b", nil, "-a+b"},
	} {
		got, differ, err := compare(t.Context(), c.a, c.b, Options{Unified: true, Context: 1, Rewrite: c.rewrite})
		if err != nil || differ != (c.want != "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: %v, %v, %.200q", name, differ, err, got)
		}
	}
	if _, _, err := compare(t.Context(), long, long, Options{Rewrite: dropComments}); err == nil {
		t.Error("a line that is too long to rewrite was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := compare(ctx, many, many, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// BenchmarkEveryOtherLineChanged is the input on which difflib's search is quadratic.
func BenchmarkEveryOtherLineChanged(b *testing.B) {
	before := numbers(maxHeldLines, func(int) string { return "" })
	after := numbers(maxHeldLines, func(i int) string { return "x"[:i%2] })
	for b.Loop() {
		if _, differ, err := compare(b.Context(), before, after, Options{}); !differ || err != nil {
			b.Fatal(differ, err)
		}
	}
}
