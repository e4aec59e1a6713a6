package files

import "os"

// A Lock is an exclusive lock on a file. It excludes every other Lock on that file, in this process or
// another. The system releases it when the process ends, however that happens.
type Lock struct {
	file *os.File
	held bool // on the whole file
}

// OpenLock opens the lock at path without taking it, and creates the file if it is missing.
// On Unix, path may also be a directory, which can be locked without leaving a file behind.
func OpenLock(path string) (*Lock, error) {
	flags := os.O_RDWR | os.O_CREATE
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		flags = os.O_RDONLY
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return &Lock{file: file}, nil
}

// Lock waits for the lock and takes it.
func (l *Lock) Lock() error {
	_, err := l.take(true)
	return err
}

// TryLock takes the lock if it is free, and reports whether it did.
func (l *Lock) TryLock() (bool, error) { return l.take(false) }

func (l *Lock) take(wait bool) (bool, error) {
	if l.held {
		return true, nil
	}
	taken, err := lockFile(l.file, wait)
	if err != nil {
		return false, &os.PathError{Op: "lock", Path: l.file.Name(), Err: err}
	}
	l.held = taken
	return taken, nil
}

// TryLockByte is TryLock for one byte of the file, so that one file can hold many independent locks.
// Use either this or locks on the whole file. On Unix systems other than Linux, it excludes only other processes.
func (l *Lock) TryLockByte(offset int64) (bool, error) { return tryLockByte(l.file, offset) }

// UnlockByte releases what TryLockByte took.
func (l *Lock) UnlockByte(offset int64) { unlockByte(l.file, offset) }

// Close releases all that was taken.
func (l *Lock) Close() {
	if l.held {
		unlockFile(l.file) // closing alone would leave it held while a forked child shares the descriptor
	}
	_ = l.file.Close() // nothing was written
}
