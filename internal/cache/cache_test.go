package cache

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/proc"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
}

// passThrough runs a program in a run of its own, and checks that it runs once and untouched.
func passThrough(t *testing.T, options Options, program string) (string, Counts) {
	t.Helper()
	c, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	cmd := proc.Command{
		Path:   program,
		Args:   []string{filepath.Base(program), "m.cpp"},
		Env:    []string{"A=1"},
		Stdout: os.Stdout,
	}
	var calls []proc.Command
	status, note, err := c.Intercept(t.Context(), cmd, func(_ context.Context, cmd proc.Command) (int, error) {
		calls = append(calls, cmd)
		return 7, nil
	})
	if status != 7 || err != nil || !reflect.DeepEqual(calls, []proc.Command{cmd}) {
		t.Errorf("%s: status %d, %v, calls %+v", program, status, err, calls)
	}
	if err := c.Close(); err != nil {
		t.Error(err)
	}
	return note, c.Counts()
}

func TestOtherProgramsLeaveNoTrace(t *testing.T) {
	dir := t.TempDir()
	options := Options{Dir: filepath.Join(dir, "cache"), Compilers: []string{filepath.Join(dir, "icpx")}}
	for _, program := range []string{filepath.Join(dir, "sycl-ls"), filepath.Join(t.TempDir(), "icpx")} {
		if note, counts := passThrough(t, options, program); note != "" || !reflect.DeepEqual(counts, Counts{}) {
			t.Errorf("%s: %q, %+v", program, note, counts)
		}
	}
	if _, err := os.Stat(options.Dir); err == nil {
		t.Error("the cache's folder was made")
	}
}

func TestStatsSayWhy(t *testing.T) {
	dir := t.TempDir()
	compiler := filepath.Join(dir, "clang++")
	sibling := filepath.Join(dir, "clang-21")
	writeFile(t, compiler, "#!/bin/sh\n")
	writeFile(t, sibling, "\x7fELF")
	options := Options{Dir: dir, Compilers: []string{compiler}}
	want := []Reason{
		{"the compiler is a script", 2, "clang++ m.cpp", compiler},
		{"the compiler is not an installed clang or icpx", 1, "clang-21 m.cpp", sibling},
	}
	if !host.Supported {
		want = []Reason{{"the cache works only on Linux", 3, "clang++ m.cpp", ""}}
	}
	for _, program := range []string{compiler, sibling, compiler} {
		note, counts := passThrough(t, options, program)
		if !strings.HasPrefix(note, "compile cache: not cached: ") || counts.Uncached != 1 {
			t.Errorf("%q, %+v", note, counts)
		}
	}
	stats, err := ReadStats(dir)
	if err != nil || stats.Uncached != 3 || !reflect.DeepEqual(stats.Reasons, want) {
		t.Fatalf("%+v, %v", stats, err)
	}
	if text := stats.String(); !strings.Contains(text, want[0].Reason+"\n         for example: clang++ m.cpp\n") {
		t.Errorf("text:\n%s", text)
	}
	if err := Clean(dir); err != nil {
		t.Fatal(err)
	}
	stats, err = ReadStats(dir)
	text, _ := json.Marshal(stats)
	const empty = `"entries":0,"bytes":0,"hits":0,"misses":0,"uncached":0,"reasons":[],"miss_causes":[]}`
	if err != nil || !strings.HasSuffix(string(text), empty) {
		t.Errorf("after cleaning: %s, %v", text, err)
	}
}

func TestOpenRefusesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	writeFile(t, path, "")
	if _, err := Open(Options{Dir: path}); err == nil || !strings.Contains(err.Error(), "--cache-dir") {
		t.Errorf("error %v", err)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"5G": 5 << 30, "1.5gb": 3 << 29, " 512 MiB ": 512 << 20, "100": 100, "100B": 100, "2T": 2 << 40, "1k": 1024,
		"": 0, "G": 0, "0": 0, "-1G": 0, "5X": 0, "5GG": 0, "1e3": 0, "NaN": 0, "1.2.3M": 0, "99999999T": 0,
	} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestSizesSurviveFormatting(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		size := rapid.Int64Range(1, 1<<50).Draw(t, "size")
		if got, err := ParseSize(formatSize(size)); err != nil || max(got-size, size-got) > size/19+1 {
			t.Fatalf("%d became %d, %v", size, got, err)
		}
	})
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5GiB")
	f.Fuzz(func(t *testing.T, text string) {
		size, err := ParseSize(text)
		if err == nil && size <= 0 || err != nil && !strings.Contains(err.Error(), strconv.Quote(text)) {
			t.Errorf("ParseSize(%q) = %d, %v", text, size, err)
		}
	})
}
