package directives

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func summarize(text string) string {
	file, err := NewParser("RUN-IF:").Parse("t", []byte(text))
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, list := range [][]Directive{file.Script, file.Extra, file.Unknown} {
		for _, d := range list {
			parts = append(parts, fmt.Sprintf("%d %s%s%s", d.Line, d.Keyword, d.Name, d.Text))
		}
	}
	for _, list := range [][]Condition{file.Requires, file.Unsupported, file.XFail} {
		for _, c := range list {
			parts = append(parts, fmt.Sprintf("%d [%s]", c.Line, c.Text))
		}
	}
	return strings.Join(parts, "|")
}

func TestParse(t *testing.T) {
	const unterminated = `ends in \, but no line with the same keyword continues it`
	for text, want := range map[string]string{
		"x DRYRUN: a REQUIRES: b":                         "1 RUN: a REQUIRES: b",
		"RUN: a \\ \nXFAIL: *\nRUN:b %(line) %(line - 9)": "1 RUN: a b 3 -6|2 [*]",
		"DEFINE: %{a} = 1  \\\nDEFINE:   2=3":             "1 DEFINE:%{a}1 2=3",
		"REDEFINE: %{a}=":                                 "1 REDEFINE:%{a}",
		"REQUIRES: a,, b ||\\\nREQUIRES: c, d":            "1 [a]|1 [b ||c]|2 [d]",
		"END. not yet\nRUN: a\nBACKEND.  \nRUN: b":        "2 RUN: a",
		"RUN-IF: a, b\nREQUIRES-NEW: c\nA::B: \xff":       "1 RUN-IF: a, b|2 REQUIRES-NEW:",
		"RUN: a \\\nDEFINE: %{a} = 1":                     "t:1: RUN: " + unterminated,
		"\nUNSUPPORTED: a || \\":                          "t:2: UNSUPPORTED: " + unterminated,
		"DEFINE: %{a} = \\\nDEFINE:":                      "t:2: DEFINE: a continuation line may not be empty",
		"DEFINE: %{a}":                                    "t:1: DEFINE: has no '='; write %{name} = value",
		"ALLOW_RETRIES: 1\nALLOW_RETRIES: 1":              "t:2: ALLOW_RETRIES: is given more than once",
		"RUN: caf\xe9":                                    "t:1: RUN: is not valid UTF-8; save the file as UTF-8",
		"RUN:" + strings.Repeat("a", 2<<20):               "t:1: RUN: is longer than the limit of 1 MiB",
	} {
		if got := summarize(text); got != want {
			t.Errorf("%.50q gives %q, want %q", text, got, want)
		}
	}
}

func TestFormsThatHideDirectivesAreRefused(t *testing.T) {
	wide := testenv.UTF16("RUN: false\n", unicode.LittleEndian)
	for text, want := range map[string]error{
		wide:                     errUTF16,
		wide[2:]:                 errUTF16,
		"RUN: true\n" + wide[2:]: errUTF16,
		testenv.UTF16("RUN: a\n", unicode.BigEndian):       errUTF16,
		testenv.UTF16("RUN-IF: a, b\n", unicode.BigEndian): errUTF16,
		"RUN: true\rRUN: false\r":                          errBareCR,
		"RUN: true\rint x;":                                errBareCR,
		"RUN: true\rRUN: false\r\n":                        errJoinedByCR,
		"a\nRUN: true\r// XFAIL: *\nb\n":                   errJoinedByCR,
		"\xff\xfe\nRUN: a\n":                               nil,
		"RUN: a\r":                                         nil,
		"RUN: a\r\r\nRUN: b\r\r\n":                         nil,
		"RUN: echo 'a\rb'\n":                               nil,
		"// a\rb\nRUN: a\n// CHECK: c\rd\n":                nil,
		"RUN: a\nEND.\nRUN: b\rRUN: c\n":                   nil,
	} {
		if _, err := NewParser().Parse("t", []byte(text)); !errors.Is(err, want) {
			t.Errorf("%q gives %v, want %v", text, err, want)
		}
	}
}

func TestLineEndingsAndMarksDoNotMatter(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{
			"// RUN: a", `RUN: b \`, "REQUIRES: c", `XFAIL: d ||\`, "XFAIL: e",
			"DEFINE: %{f} = g", "int h;", "END.", "ALLOW_RETRIES: 2",
		})).Draw(t, "lines")
		clean := summarize(strings.Join(lines, "\n") + "\n")
		if saved := summarize("\uFEFF" + strings.Join(lines, "\r\n")); saved != clean {
			t.Fatalf("%q, but %q when clean", saved, clean)
		}
	})
}

func TestPiecesPointIntoTheFile(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		head := rapid.SampledFrom([]string{"RUN:", "DEFINE: %{a} ="}).Draw(t, "head")
		keyword, _, _ := strings.Cut(head, " ")
		texts := rapid.SliceOfN(rapid.StringMatching(` {0,2}(a|b c|%\(line\)) {0,2}`), 1, 4).Draw(t, "texts")
		data := "int x;\n// " + head + strings.Join(texts, "\\ \r\n// "+keyword)
		file, err := NewParser().Parse("t", []byte(data))
		if err != nil {
			t.Fatal(err)
		}
		source := file.Script[0].Source
		if len(source.Pieces) != len(texts) {
			t.Fatalf("%q has the pieces %+v", data, source.Pieces)
		}
		for i, piece := range source.Pieces {
			text := source.Text[piece.Index:][:piece.Length]
			wholeText := data[piece.Line.TextStart:piece.TextEnd]
			if piece.Line.Number != i+2 || text != data[piece.Offset:][:piece.Length] ||
				strings.TrimSpace(text) != strings.TrimSpace(wholeText) {
				t.Fatalf("%q has the piece %+v, with the text %q", data, piece, text)
			}
		}
	})
}

func TestParseRunIf(t *testing.T) {
	for text, want := range map[string]string{
		" gpu , a, b ":      "%if gpu %{ a, b %}",
		"gpu, %{ a %}":      "%if gpu %{  a  %}",
		"gpu,%{run} a %{%}": "%if gpu %{ %{run} a %{%} %}",
		"gpu, %{%}":         "%if gpu %{  %}",
	} {
		line, err := ParseRunIf(text)
		if err != nil || line.String() != want || !strings.HasPrefix(text[line.CommandStart:], line.Command) {
			t.Errorf("%q gives %+v (%v), want %q", text, line, err, want)
		}
	}
	for _, text := range []string{"", "gpu", "gpu, ", " , a"} {
		if _, err := ParseRunIf(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("RUN: a \\\nRUN: %(line+1)\nREQUIRES: a, b\\\nREQUIRES: c\nDEFINE: %{a} = b\nEND.\n"))
	parser := NewParser("RUN-IF:")
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := parser.Parse("t", data)
		if err == nil || checkEncoding(data) != nil {
			return
		}
		located, ok := errors.AsType[*Error](err)
		if !ok || located.Line < 1 || located.Line > strings.Count(string(data), "\n")+1 {
			t.Errorf("an error without its line: %v", err)
		}
	})
}
