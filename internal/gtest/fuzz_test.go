package gtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func FuzzParseList(f *testing.F) {
	f.Add("Running main() from gtest_main.cc\nSuite.\n  Case\n")
	f.Add("Typed/0.  # TypeParam = int\r\n  A/1  # GetParam() = \"a. b\"\r\n")
	f.Fuzz(func(t *testing.T, noise string) {
		// What a program prints around its list hides no case, and what is found is a usable name.
		cases := parseList(noise + "\nReal.\n  First\n  Second/0  # GetParam() = 1\n" + noise)
		at := slices.Index(cases, Case{"Real", "Second/0"})
		if at < 0 || !slices.Contains(cases, Case{"Real", "First"}) {
			t.Errorf("the real cases are not among %q", cases)
		}
		var clean strings.Builder
		for _, c := range cases {
			if c.Suite == "" || c.Name == "" || strings.ContainsAny(c.String(), "\r\n") {
				t.Errorf("%q is no name", c)
			}
			fmt.Fprintf(&clean, "%s.\n  %s\n", c.Suite, c.Name)
		}
		if again := parseList(clean.String()); !slices.Equal(again, cases) {
			t.Errorf("%q are listed again as %q", cases, again)
		}
	})
}

func FuzzTranscript(f *testing.F) {
	f.Add("[----------] 1 test from S\n[ RUN      ] S.A\nx.cc:1: Failure\n[  FAILED  ] S.A (0 ms)\n[ RUN      ] S.B", 5)
	f.Fuzz(func(t *testing.T, output string, size int) {
		read := func(size int) (seen []string) {
			transcript := newTranscript()
			for piece := range slices.Chunk([]byte(output), size) {
				_, _ = transcript.Write(piece)
			}
			transcript.close()
			for _, c := range transcript.cases {
				seen = append(seen, c.name, string(c.verdict), c.output)
			}
			return append(seen, transcript.suite, fmt.Sprint(transcript.failedOutside))
		}
		if whole, pieces := read(len(output)+1), read(max(1, size)); !slices.Equal(whole, pieces) {
			t.Errorf("at once it gives %q, and in pieces %q", whole, pieces)
		}
	})
}
