package runline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/substitutions"
)

func stepsOf(text string) []*Step {
	file, err := directives.NewParser(directives.RunIf).Parse("a", []byte(text))
	if err != nil {
		panic(err)
	}
	return Steps(Lines(file), nil)
}

func TestWordsKnowTheirLines(t *testing.T) {
	var got []string
	const script = `DEFINE: %{a} = one \
DEFINE: 'two 2'
RUN: env A=1 not cc %{a} \
RUN: x\ y 2>&1 >out <in|wc`
	for _, command := range stepsOf(script)[0].Commands {
		for _, word := range slices.Concat(command.Program, command.Outputs, command.Inputs) {
			got = append(got, fmt.Sprint(word.Text, "@", word.At.Number()))
		}
	}
	if want := []string{"cc@3", "one@1", "two 2@2", "x y@4", "out@4", "in@4", "wc@4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDoublingDefinitionsAreRefused(t *testing.T) {
	text := "DEFINE: %{a0} = " + strings.Repeat("x", 1000) + "\n"
	for i := range 19 {
		text += fmt.Sprintf("DEFINE: %%{a%d} = %%{a%d}%%{a%d}\n", i+1, i, i)
	}
	if steps := stepsOf(text + "RUN: %{a19}\nRUN: %{a19}"); len(steps) != 1 || !errors.Is(steps[0].Err, errTooLarge) {
		t.Errorf("got %d steps, the first with the error %v", len(steps), steps[0].Err)
	}
}

// drawBlock gives each word and each condition a unique name, so that a word identifies its branch.
func drawBlock(t *rapid.T, depth int, count *int) (text string) {
	for range rapid.IntRange(1, 3).Draw(t, "length") {
		*count++
		text += fmt.Sprint(" w", *count)
		if depth < 3 && rapid.Bool().Draw(t, "if") {
			text += fmt.Sprint(" %if f", *count, " %{") + drawBlock(t, depth+1, count) + "%}"
			if rapid.Bool().Draw(t, "else") {
				text += " %else %{" + drawBlock(t, depth+1, count) + "%}"
			}
		}
	}
	return text
}

func TestBranchesAreThoseOfARunAndCoverEveryWord(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		count := 0
		line := drawBlock(t, 0, &count)
		seen := features.NewSet()
		for _, command := range stepsOf("RUN:" + line)[0].Commands {
			var got []string
			for _, word := range command.Words {
				got = append(got, word.Text)
			}
			seen.Add(got...)
			available := features.NewSet()
			for i := range count { // the word after a condition is the first of its block
				if strings.Contains(line, fmt.Sprint("f", i, " ")) && slices.Contains(got, fmt.Sprint("w", i+1)) {
					available.Add(fmt.Sprint("f", i))
				}
			}
			want, err := substitutions.NewTable().Expand(line, available)
			if err != nil || !slices.Equal(got, strings.Fields(want)) {
				t.Fatalf("%s: got %q, a run has %q, %v", line, got, want, err)
			}
		}
		if len(seen) != count {
			t.Fatalf("%s: only %q were reached", line, seen.Sorted())
		}
	})
}
