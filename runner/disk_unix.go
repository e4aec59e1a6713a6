//go:build unix

package runner

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

func freeBytes(path string) (free uint64, known bool) {
	var stat unix.Statfs_t
	err := unix.Statfs(path, &stat)
	switch {
	case err != nil:
		return 0, false
	case stat.Blocks == 0: // the file system does not report its size
		return math.MaxUint64, true
	case stat.Files > 0 && stat.Ffree == 0: // no inodes are left
		return 0, true
	case os.Getuid() == 0 && stat.Bavail == 0: // root may use the reserved blocks
		return stat.Bfree * uint64(stat.Bsize), true
	}
	return stat.Bavail * uint64(stat.Bsize), true
}
