package history

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func save(t *testing.T, dir, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, fileName), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestReadSkipsDamage(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "\uFEFF1.500000e+00 a b/é.cpp\r\nrubbish\n\x00\x00 x\nnan n\n1e99 huge\n2.0\n\n -2.5e-01\tfailed.cpp")
	want := Times{
		"a b/é.cpp":  {Elapsed: 1500 * time.Millisecond},
		"failed.cpp": {Elapsed: 250 * time.Millisecond, Failed: true},
	}
	if got := Read(dir, dir); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRecordStartsFromTheSourceRootAndWritesLitsFormat(t *testing.T) {
	source, exec := t.TempDir(), filepath.Join(t.TempDir(), "new")
	save(t, source, "1 kept\n1 replaced\n")
	times := Times{"replaced": {Elapsed: 0, Failed: true}, "added": {Elapsed: 90 * time.Second}, "two\n1 lines": {}}
	if err := Record(exec, source, times); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(exec, fileName))
	if want := "9.000000e+01 added\n1.000000e+00 kept\n-1.000000e-06 replaced\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if !Read(exec, source)["replaced"].Failed {
		t.Error("the execution root's history should win")
	}
}

func TestConcurrentRunsLoseNothing(t *testing.T) {
	const runs = 12
	dir := t.TempDir()
	var group sync.WaitGroup
	for i := range runs {
		group.Go(func() {
			if err := Record(dir, dir, Times{fmt.Sprint(i): {Elapsed: time.Second}}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := Read(dir, dir); len(got) != runs {
		t.Errorf("%d of %d entries are left", len(got), runs)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 && runtime.GOOS != "windows" {
		t.Errorf("the directory holds %v", entries)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1.5e+00 a.cpp\n-1e-06 b c.cpp\r\n3")
	f.Fuzz(func(t *testing.T, text string) {
		times := parse(text)
		var written strings.Builder
		if err := times.write(&written); err != nil {
			t.Fatal(err)
		}
		for path, entry := range parse(written.String()) {
			if original, ok := times[path]; !ok || entry.Failed != original.Failed || entry.Elapsed < 0 {
				t.Errorf("%q was %v and is read back as %v", path, original, entry)
			}
		}
	})
}
