//go:build unix

package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/proc"
)

func testEnv() []string { return []string{"PATH=/usr/bin:/bin", "KEPT=yes"} }

// tempDir has no link in its path, so that it equals what the shell resolves.
func tempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

type result struct {
	status int
	err    error
	trace  string
	leaked []string

	usageError bool
}

func (r result) verdict() string {
	switch {
	case r.err != nil:
		return "UNRESOLVED"
	case r.status != 0:
		return "FAIL"
	}
	return "PASS"
}

// runScript runs the lines of script as a runner would.
func runScript(ctx context.Context, options Options, script string) (r result) {
	var lines []*Line
	for text := range strings.SplitSeq(script, "\n") {
		line, err := Parse(text)
		if err != nil {
			return result{err: err}
		}
		lines = append(lines, line)
	}
	options.Tree = proc.NewTree()
	sh := New(options)
	for i := 0; i < len(lines) && r.status == 0 && r.err == nil; i++ {
		r.status, r.err = sh.Run(ctx, fmt.Sprintf("RUN: at line %d", i+1), lines[i])
	}
	r.leaked, _ = options.Tree.Close()
	r.trace = sh.Close()
	r.usageError = sh.HadUsageError()
	return r
}

func inDir(dir string) Options { return Options{Dir: dir, Env: testEnv(), Pipefail: true} }

func run(t *testing.T, script string) result {
	t.Helper()
	return runScript(t.Context(), inDir(tempDir(t)), script)
}

func TestMain(m *testing.M) {
	defer proc.Shutdown()
	m.Run()
}
