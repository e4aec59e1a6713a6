package shell

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func TestCommands(t *testing.T) {
	for _, c := range []struct {
		text    string
		escapes bool
		want    [][]string
	}{
		{" \t", true, nil},
		{"env A=1 x *.c 2>&1 2 >f|y&&z<g;w", true, [][]string{{"env", "A=1", "x", "*.c", "2"}, {"y"}, {"z"}, {"w"}}},
		{`C:\bin\a.exe d\ "e\\f"`, false, [][]string{{`C:\bin\a.exe`, `d\`, `e\f`}}},
		{`C:\bin\a.exe d\ e \`, true, [][]string{{"C:bina.exe", "d e", `\`}}},
	} {
		line, err := parse(c.text, c.escapes)
		if err != nil || !reflect.DeepEqual(line.Commands(), c.want) {
			t.Errorf("%s: got %+v, %v", c.text, line, err)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		`a "b c`:                           `the quote in "b c is never closed`,
		`a b\`:                             "nothing to escape",
		"a &&":                             `a command must follow "&&"`,
		"2> f a":                           `a command must come before "2>"`,
		"a > | b":                          `a file name must follow ">"`,
		"a << b":                           "here-documents",
		"a" + strings.Repeat("|a", 256):    "more than 256 commands",
		strings.Repeat("a", maxLineSize+1): "longer than 16 MiB",
	} {
		if _, err := parse(text, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
}

func TestErrorsHaveOffsets(t *testing.T) {
	for text, want := range map[string]string{ // the text from the offset on
		`a x"b c`:      `"b c`,
		"a | | b":      "| b",
		"a && b &&":    "&&",
		"a 2> | b":     "2> | b",
		"a ; cd b | c": "cd b | c",
		"a ; b 3> f":   "b 3> f",
	} {
		fault, ok := errors.AsType[*SyntaxError](Check(text))
		if !ok || text[fault.Offset:] != want {
			t.Errorf("%s: got %+v, want an error at %q", text, fault, want)
		}
	}
}

func TestSplitReadsOnAfterAnError(t *testing.T) {
	const text = `a 'b c'|| | d >f "e`
	commands, err := Split(text)
	var got []string
	for _, c := range commands {
		for _, w := range c.Words {
			got = append(got, text[w.Start:w.End])
		}
	}
	if want := []string{"a", "'b c'", "d", `"e`}; err == nil || !slices.Equal(got, want) {
		t.Errorf("got %q and the error %v, want %q and an error", got, err, want)
	}
}

func TestCutPrefixes(t *testing.T) {
	commands, err := Split("! env -i -u not A=1 not --crash not env cc B=2 not")
	if err != nil {
		t.Fatal(err)
	}
	prefixes, program := CutPrefixes(commands[0].Words)
	var kinds []PrefixKind
	for _, prefix := range prefixes {
		kinds = append(kinds, prefix.Kind)
	}
	if want := []PrefixKind{Bang, Env, NotCrash, Not, Env}; !slices.Equal(kinds, want) {
		t.Errorf("got the prefixes %v, want %v", kinds, want)
	}
	if got := strings.Join(Texts(program), " "); got != "cc B=2 not" {
		t.Errorf("got the program %q", got)
	}
}

func TestQuotedWordsComeBack(t *testing.T) {
	characters := rapid.RuneFrom([]rune("a2 \t\n'\"\\$*?|&;<>é\u00a0"))
	testenv.Property(t, func(t *rapid.T) {
		args := append([]string{"x"}, rapid.SliceOf(rapid.StringOf(characters)).Draw(t, "words")...)
		line, err := Parse(words.Join(args))
		if err != nil || !reflect.DeepEqual(line.Commands(), [][]string{args}) {
			t.Fatalf("got %+v, %v", line, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`a 'b' "c\"" d\ e`, "a 2>&1 >f | b && c ; d", "a [!b-c]*'?'{",
		"a \xff\\\xfe*[", `echo -e '\x4\u00e9\777'`,
	} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, escapes bool) {
		line, err := parse(text, escapes)
		if err != nil {
			return
		}
		for _, p := range line.pipelines {
			for _, c := range p {
				checkRoundTrip(t, c)
			}
		}
	})
}

func checkRoundTrip(t *testing.T, c Command) {
	args := Texts(c.Words)
	again, err := Parse(words.Join(args))
	if err != nil || !reflect.DeepEqual(again.Commands(), [][]string{args}) {
		t.Fatalf("%q came back as %+v, %v", args, again, err)
	}
	// What reads these later must not panic.
	_, _ = planStreams(c.Redirects)
	_, _, _ = getopt(args, "uU:", "long")
	_, _ = echoText(args)
	for _, w := range c.Words {
		if w.isPattern() {
			if pattern, _ := translatePattern(w); !doublestar.ValidatePattern(pattern) {
				t.Fatalf("%q became the invalid pattern %q", w.Text, pattern)
			}
		}
	}
}
