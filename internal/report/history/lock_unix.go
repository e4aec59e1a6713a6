//go:build unix

package history

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock locks the directory itself, which leaves no file behind.
func tryLock(dir string) (held *os.File, busy bool) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, false
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = file.Close() // it was only opened
		return nil, errors.Is(err, unix.EWOULDBLOCK)
	}
	return file, false
}
