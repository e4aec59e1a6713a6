package runner

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	// With less free space than this, any failure is put down to the disk.
	minFreeBytes = 64 << 10
	// A compiler deletes its unfinished output, so an error about a full disk is believed up to this much free space.
	minFreeBytesAfterError = 1 << 30
)

// diskFullMessages are what programs print, in lower case, when a write fails for lack of space.
var diskFullMessages = []string{"no space left on device", "disk quota exceeded", "not enough space on the disk"}

// fullDisk returns the folder whose lack of space explains a failure, or "".
// An error message alone is not enough, because a test may write to /dev/full on purpose.
func fullDisk(plan *Plan, log string) string {
	enough := uint64(minFreeBytes)
	log = strings.ToLower(log)
	for _, message := range diskFullMessages {
		if strings.Contains(log, message) && !strings.Contains(log, "/dev/full") {
			enough = minFreeBytesAfterError
		}
	}
	for _, dir := range []string{plan.TempBase, os.TempDir()} {
		free, existing, known := freeBytesNear(dir)
		if known && free < enough {
			return existing
		}
	}
	return ""
}

// freeBytesNear returns the free bytes at a path or, if it does not exist, at the nearest folder above it.
func freeBytesNear(path string) (free uint64, existing string, known bool) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if free, known := freeBytes(path); known {
			return free, path, true
		}
	}
	return 0, path, false
}
