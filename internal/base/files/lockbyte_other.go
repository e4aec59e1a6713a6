//go:build unix && !linux

package files

import "golang.org/x/sys/unix"

// setByteLock takes a lock that belongs to the process.
const setByteLock = unix.F_SETLK
