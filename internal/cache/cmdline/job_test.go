package cmdline

import (
	"slices"
	"strings"
	"testing"
)

// printJob writes a job as llvm::sys::printArg does when it quotes.
func printJob(job []string) (line string) {
	escape := strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`)
	for _, word := range job {
		line += ` "` + escape.Replace(word) + `"`
	}
	return line + "\n"
}

func FuzzSplitJob(f *testing.F) {
	for _, seed := range []string{"/bin/clang\x00-cc1\x00\x00-D\x00A=\"$b\\\" é", "a\nb", ` "a" b`, `"a""b"`, `"a\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		job := strings.Split(text, "\x00")
		got, ok := SplitJob(printJob(job))
		if ok == strings.Contains(text, "\n") || ok && !slices.Equal(got, job) {
			t.Errorf("%q is read back as %q, %v", job, got, ok)
		}
		if got, ok := SplitJob(text); ok && !slices.Equal(slices.DeleteFunc(got, isEmpty), Split(text)) {
			t.Errorf("%q is %q as a job, but %q as a response file", text, got, Split(text))
		}
	})
}

func isEmpty(word string) bool { return word == "" }
