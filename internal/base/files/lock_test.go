package files

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

func openLock(t *testing.T, path string) *Lock {
	t.Helper()
	lock, err := OpenLock(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lock.Close)
	return lock
}

func expectTryLock(t *testing.T, lock *Lock, want bool) {
	t.Helper()
	if got, err := lock.TryLock(); got != want || err != nil {
		t.Fatalf("TryLock() = %t, %v; want %t", got, err, want)
	}
}

func TestLockExcludesUntilClosed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first := openLock(t, path)
	second := openLock(t, path)
	expectTryLock(t, first, true)
	expectTryLock(t, second, false)

	taken := make(chan error)
	go func() { taken <- second.Lock() }()
	first.Close()
	if err := <-taken; err != nil {
		t.Fatal(err)
	}
	expectTryLock(t, openLock(t, path), false)
}

// The first release locks the manifest with lockedfile.
func TestLockRespectsLockedfile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := lockedfile.MutexAt(path).Lock()
	if err != nil {
		t.Fatal(err)
	}
	lock := openLock(t, path)
	expectTryLock(t, lock, false)
	unlock()
	expectTryLock(t, lock, true)
}
