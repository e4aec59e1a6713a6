package facts

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/e2elit/e2elit/internal/cache/host"
	"github.com/e2elit/e2elit/internal/cache/store"
)

const (
	// settleTime is how old a file must be before its stamp stands for its contents. Until then,
	// another write could fall in the same tick of the file system's clock, or still be under way.
	settleTime = 3 * time.Second

	// earliestCtime rules out images built with fixed times, where two files can share a stamp.
	earliestCtime = 1e18 // 2001

	maxMemoEntries = 20_000
)

// A memo remembers, across runs, what a function gave for each version of a file.
type memo[T any] struct {
	path    string
	compute func(*os.File) (T, error)

	mu      sync.Mutex
	known   map[host.Stamp]memoEntry[T] // nil until first used
	pending map[host.Stamp]func() (T, error)
	unsaved bool
}

type memoEntry[T any] struct {
	Value T
	Day   int64 // of last use
}

func today() int64 { return time.Now().Unix() / (24 * 60 * 60) }

// A memoRecord is a memo as it is stored.
type memoRecord[T any] struct {
	Version int
	Known   map[host.Stamp]memoEntry[T]
}

// load returns an empty map for a record that is missing, damaged or of another version.
func (m *memo[T]) load() map[host.Stamp]memoEntry[T] {
	record := memoRecord[T]{Known: map[host.Stamp]memoEntry[T]{}}
	if err := store.Read(m.path, &record); err != nil || record.Version != Version {
		clear(record.Known)
	}
	return record.Known
}

// get returns the value for the regular file at path, which has the given stamp.
func (m *memo[T]) get(path string, stamp host.Stamp) (T, error) {
	if time.Since(time.Unix(0, stamp.Ctime)) < settleTime {
		return m.read(path, stamp)
	}
	m.mu.Lock()
	if m.known == nil {
		m.known = m.load()
		m.pending = map[host.Stamp]func() (T, error){}
	}
	if old, ok := m.known[stamp]; ok {
		if day := today(); old.Day != day {
			m.known[stamp] = memoEntry[T]{old.Value, day}
			m.unsaved = true
		}
		m.mu.Unlock()
		return old.Value, nil
	}
	// Workers that start together all want the compiler's digest; one of them computes it.
	wait := m.pending[stamp]
	if wait == nil {
		wait = sync.OnceValues(func() (T, error) { return m.readAndKeep(path, stamp) })
		m.pending[stamp] = wait
	}
	m.mu.Unlock()
	return wait()
}

func (m *memo[T]) readAndKeep(path string, stamp host.Stamp) (T, error) {
	value, err := m.read(path, stamp)
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.pending, stamp)
	if err == nil {
		m.known[stamp] = memoEntry[T]{value, today()}
		m.unsaved = true
	}
	return value, err
}

func (m *memo[T]) read(path string, stamp host.Stamp) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, Unreadable(err)
	}
	defer file.Close() //nolint:errcheck // only read
	value, err = m.compute(file)
	if err != nil {
		return value, Unreadable(fmt.Errorf("%s: %w", path, err))
	}
	if info, err := file.Stat(); err != nil || host.StampOf(info) != stamp {
		return value, changed(path)
	}
	return value, nil
}

func (m *memo[T]) isUnsaved() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.unsaved
}

// save merges with what other runs have saved meanwhile, and keeps the most recently used.
func (m *memo[T]) save() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.unsaved {
		return nil
	}
	all := m.load()
	maps.Copy(all, m.known)
	stamps := slices.SortedFunc(maps.Keys(all), func(a, b host.Stamp) int {
		return cmp.Or(cmp.Compare(all[b].Day, all[a].Day), cmp.Compare(b.Size, a.Size))
	})
	const keptDays = 30
	for i, stamp := range stamps {
		if i >= maxMemoEntries || stamp.Ctime < earliestCtime || all[stamp].Day < today()-keptDays {
			delete(all, stamp)
		}
	}
	_, err := store.Write(m.path, memoRecord[T]{Version, all})
	m.unsaved = err != nil
	return err
}
