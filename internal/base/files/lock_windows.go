package files

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// allBytes is each half of the longest range that can be locked.
const allBytes = ^uint32(0)

// lockFile must stay LockFileEx on the whole file, which is what earlier releases hold.
func lockFile(file *os.File, wait bool) (taken bool, err error) {
	flags := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err = windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, allBytes, allBytes, &windows.Overlapped{})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func unlockFile(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, allBytes, allBytes, &windows.Overlapped{})
}

func tryLockByte(file *os.File, offset int64) (bool, error) {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, overlappedAt(offset))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func unlockByte(file *os.File, offset int64) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, overlappedAt(offset))
}

func overlappedAt(offset int64) *windows.Overlapped {
	return &windows.Overlapped{Offset: uint32(offset), OffsetHigh: uint32(offset >> 32)}
}
