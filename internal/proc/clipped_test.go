package proc

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"

	"pgregory.net/rapid"
)

var cutLine = regexp.MustCompile(`(?s)^(.*)\[\.\.\. (\d+) bytes cut \.\.\.\]\n(.*)$`)

func TestExcerptAccountsForEveryByte(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		b := ClippedBuffer{Head: rapid.IntRange(1, 30).Draw(t, "head"), Tail: rapid.IntRange(0, 30).Draw(t, "tail")}
		writes := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("abc\n")))).Draw(t, "writes")
		for _, text := range writes {
			_, _ = b.Write([]byte(text))
		}
		all := strings.Join(writes, "")
		size := rapid.IntRange(0, b.Head+b.Tail).Draw(t, "size")
		perLine := rapid.IntRange(0, 4).Draw(t, "perLine")
		cost := func(text string) int { return len(text) + perLine*strings.Count(text, "\n") }
		got := b.Excerpt(size, perLine)
		if cost(all) <= size {
			if got != all {
				t.Fatalf("got %q, want %q", got, all)
			}
			return
		}
		parts := cutLine.FindStringSubmatch(got)
		if parts == nil {
			t.Fatalf("%q does not say what was cut", got)
		}
		cut, _ := strconv.Atoi(parts[2])
		tail := parts[3]
		head := all[:len(all)-cut-len(tail)]
		if parts[1] != head && parts[1] != head+"\n" || !strings.HasSuffix(all, tail) || cost(head+tail) > size {
			t.Fatalf("%q is no excerpt of %q", got, all)
		}
	})
}

func TestCutsBetweenLines(t *testing.T) {
	b := ClippedBuffer{Head: 6, Tail: 8}
	_, _ = b.Write([]byte("one\ntwo\nthree\nfour\nfive\n"))
	if got, want := b.String(), "one\n[... 15 bytes cut ...]\nfive\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
