//go:build unix

package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func tryLockByte(file *os.File, offset int64) (bool, error) {
	err := unix.FcntlFlock(file.Fd(), setByteLock, &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return false, nil
	}
	return err == nil, err
}

func unlockByte(file *os.File, offset int64) {
	_ = unix.FcntlFlock(file.Fd(), setByteLock, &unix.Flock_t{Type: unix.F_UNLCK, Start: offset, Len: 1})
}
