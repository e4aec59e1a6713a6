package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/e2elit/e2elit/internal/cache/host"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, s Store, key Key, value int, age time.Duration) string {
	t.Helper()
	path := s.NextEntry(key)
	_, err := Write(path, value)
	must(t, err)
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	return path
}

func TestKeyKeepsItsLatestEntries(t *testing.T) {
	s := At(t.TempDir())
	for i := 1; i <= variants+2; i++ {
		put(t, s, Key{}, i, time.Duration(10-i)*time.Minute)
	}
	var values []int
	for _, path := range s.Entries(Key{}) {
		var value int
		must(t, Read(path, &value))
		values = append(values, value)
	}
	if !slices.Equal(values, []int{6, 5, 4, 3}) {
		t.Errorf("entries %v", values)
	}
}

func TestEntryUnderAnotherKeyIsDamage(t *testing.T) {
	s := At(t.TempDir())
	other := put(t, s, Key{2}, 2, 0)
	must(t, os.Rename(put(t, s, Key{1}, 1, 0), other))
	if err := Read(other, new(int)); !errors.Is(err, ErrDamaged) {
		t.Errorf("error %v", err)
	}
}

func TestOnlyOwnFilesAreDeleted(t *testing.T) {
	dir := t.TempDir()
	s := At(dir)
	put(t, s, Key{}, 1, 0)
	put(t, s, Key{1}, 1, 0)
	foreign := []string{
		"00/notes.entry",
		"e2elit-store/00/notes.entry",
		"e2elit-store/ab",
		"e2elit-store/deep/stats.record",
		"stats.record",
	}
	for _, name := range append([]string{"e2elit-store/00/.e2elit-KILLED.tmp"}, foreign...) {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte("mine"), 0o666))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*abandonedAfter)))
	}
	check := func() {
		var left []string
		must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				left = append(left, name)
			}
			return err
		}))
		if !slices.Equal(left, foreign) {
			t.Errorf("left %v", left)
		}
	}
	_, err := s.Evict(1)
	must(t, err)
	check()
	put(t, s, Key{}, 1, 0)
	_, err = Write(s.Record("stats"), 1)
	must(t, err)
	must(t, s.Clean())
	check()
}

func TestLockWaitsAndCanBeCancelled(t *testing.T) {
	if !host.Supported {
		t.Skip("it needs Linux")
	}
	s := At(t.TempDir())
	unlock, err := s.Lock(t.Context(), "a", "b")
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Lock(ctx, "b"); !errors.Is(err, context.Canceled) {
		t.Errorf("a held name: %v", err)
	}
	other, err := s.Lock(ctx, "c")
	must(t, err)
	other()
	unlock()
	unlock, err = s.Lock(t.Context(), "b")
	must(t, err)
	unlock()
}

func TestIndexesOutlastEntriesWithinTheLimit(t *testing.T) {
	s := At(t.TempDir())
	var size int64
	for i := range byte(30) {
		var err error
		size, err = Write(s.Index(Key{i}), 1)
		must(t, err)
		must(t, os.Chtimes(s.Index(Key{i}), time.Time{}, time.Now().Add(-time.Duration(i+1)*time.Minute)))
		put(t, s, Key{i}, 1, 0)
	}
	limit := indexShare * size
	kept, err := s.Evict(limit)
	must(t, err)
	entries, used, err := s.Usage()
	if err != nil || entries != indexShare-1 || used != limit || kept != limit {
		t.Errorf("%d entries in %d bytes, reported as %d, of %d; %v", entries, used, kept, limit, err)
	}
	must(t, Read(s.Index(Key{0}), new(int)))
	must(t, s.Clean())
	if _, err := os.Stat(s.root); err == nil {
		t.Error("something is left after cleaning")
	}
}
