package facts

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/store"
)

func write(t *testing.T, path, text string) host.Stamp {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return host.StampOf(info)
}

func TestMemoReadsSettledFilesOnce(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	stamp := write(t, path, "text")
	reads := 0
	countRead := func(file *os.File) (string, error) {
		reads++
		text, err := io.ReadAll(file)
		return string(text), err
	}
	run := func() {
		m := memo[string]{path: store.At(dir).Record("test"), compute: countRead}
		for range 2 {
			if got, err := m.get(path, stamp); got != "text" || err != nil {
				t.Fatalf("%q, %v", got, err)
			}
		}
		if err := m.save(); err != nil {
			t.Fatal(err)
		}
	}
	run()
	if reads != 2 {
		t.Errorf("a new file was read %d times in 2", reads)
	}
	time.Sleep(settleTime)
	reads = 0
	run()
	run()
	if reads != 1 {
		t.Errorf("a settled file was read %d times", reads)
	}
}

func TestMemoOfAnotherVersionIsNotUsed(t *testing.T) {
	m := memo[string]{path: store.At(t.TempDir()).Record("test")}
	known := map[host.Stamp]memoEntry[string]{{Inode: 1}: {Value: "text"}}
	for _, tc := range []struct {
		record any
		want   int
	}{{known, 0}, {memoRecord[string]{Version - 1, known}, 0}, {memoRecord[string]{Version, known}, 1}} {
		if _, err := store.Write(m.path, tc.record); err != nil {
			t.Fatal(err)
		}
		if got := m.load(); len(got) != tc.want {
			t.Errorf("%v: loaded %v", tc.record, got)
		}
	}
}

// On a network file system a new file's times prove nothing.
func TestNewRemoteFileMustBeReadBeforeTheCompile(t *testing.T) {
	for _, tc := range []struct {
		readBefore, edit bool
		want             error
	}{
		{want: errTooNew},
		{readBefore: true},
		{readBefore: true, edit: true, want: ErrChanged},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "file")
		stamp := write(t, path, "old")
		r := NewFiles(store.At(dir)).View(dir, nil).NewRecorder(t.Context())
		r.remote[stamp.Device] = true
		if tc.readBefore {
			r.ReadBefore(path)
		}
		if tc.edit {
			write(t, path, "new")
		}
		r.Read(Content, path)
		if _, err := r.Facts(); !errors.Is(err, tc.want) {
			t.Errorf("%+v: %v", tc, err)
		}
	}
}
