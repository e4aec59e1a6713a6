package suite

import (
	"cmp"
	"context"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/files"
)

// lockFileName is the file in an execution root that has one byte for each test to lock.
const lockFileName = ".e2elit-tests.lock"

// Locks keeps two runs in one execution root from using the files of the same test at the same time.
// Runs of different tests, such as shards, do not affect each other. It is safe for concurrent use.
type Locks struct {
	log *diag.Log

	mu    sync.Mutex
	files map[string]*files.Lock // by execution root; nil where locking does not work
	held  map[testLock]bool
}

type testLock struct {
	execRoot string
	offset   int64
}

func lockOf(t *Test) testLock {
	return testLock{t.Suite.ExecRoot, int64(crc32.ChecksumIEEE([]byte(t.Path)) >> 1)} // every system takes 31 bits
}

// NewLocks returns a set of locks, which must be closed.
func NewLocks(log *diag.Log) *Locks {
	return &Locks{log: log, files: map[string]*files.Lock{}, held: map[testLock]bool{}}
}

// TryLock takes a test's lock if it is free. Where the file system has no locks, it warns once and succeeds.
func (l *Locks) TryLock(t *Test) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	lock := lockOf(t)
	if l.held[lock] { // the command line has named the test twice
		return false
	}
	free, err := l.tryLockInFile(lock)
	switch {
	case err != nil && l.log.First("no locks in "+lock.execRoot):
		l.log.Warnf("cannot lock tests in %s, so another run there could replace their files: %v", lock.execRoot, err)
	case err == nil && !free:
		if l.log.First("waiting in " + lock.execRoot) {
			l.log.Notef("waiting for another run that is using the files of %s in %s", t.Path, lock.execRoot)
		}
		return false
	}
	l.held[lock] = true
	return true
}

func (l *Locks) tryLockInFile(lock testLock) (free bool, err error) {
	file, tried := l.files[lock.execRoot]
	if !tried {
		if err = os.MkdirAll(lock.execRoot, 0o777); err == nil {
			file, err = files.OpenLock(filepath.Join(lock.execRoot, lockFileName))
		}
		l.files[lock.execRoot] = file
	}
	if file == nil {
		return true, err
	}
	return file.TryLockByte(lock.offset)
}

// Unlock releases a test's lock.
func (l *Locks) Unlock(t *Test) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lock := lockOf(t)
	if file := l.files[lock.execRoot]; file != nil {
		file.UnlockByte(lock.offset)
	}
	delete(l.held, lock)
}

// WithAll calls work while it holds the locks of some tests of one suite. The caller must hold no other lock.
func (l *Locks) WithAll(ctx context.Context, tests []*Test, work func() error) error {
	// Every run takes them in the same order, so two cannot wait for each other.
	tests = slices.SortedFunc(slices.Values(tests), func(a, b *Test) int {
		return cmp.Compare(lockOf(a).offset, lockOf(b).offset)
	})
	for _, t := range slices.CompactFunc(tests, func(a, b *Test) bool { return lockOf(a) == lockOf(b) }) {
		for !l.TryLock(t) {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(100 * time.Millisecond):
			}
		}
		defer l.Unlock(t)
	}
	return work()
}

// Close releases every lock.
func (l *Locks) Close() {
	for _, file := range l.files {
		if file != nil {
			file.Close()
		}
	}
}
