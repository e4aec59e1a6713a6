package files

import (
	"errors"

	"golang.org/x/sys/unix"
)

// TryLockByte is TryLock for one byte of the file, so that one file can hold many independent locks.
// It does not exclude a lock on the whole file, so use only one of the two kinds on a file.
func (l *Lock) TryLockByte(offset int64) (bool, error) {
	err := unix.FcntlFlock(l.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return false, nil
	}
	return err == nil, err
}
