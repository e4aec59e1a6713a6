package files

import "golang.org/x/sys/unix"

// setByteLock takes a lock that belongs to the open file, so it also excludes the rest of this process.
const setByteLock = unix.F_OFD_SETLK
