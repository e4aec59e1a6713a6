//go:build !linux

package host

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// Supported reports whether commands can be cached on this system.
const Supported = false

// StampOf extracts the stamp from the result of a stat.
func StampOf(info fs.FileInfo) Stamp {
	return Stamp{Size: info.Size(), Mtime: info.ModTime().UnixNano()}
}

// ClockBarrier returns a time that separates earlier changes to local files from later ones.
func ClockBarrier() time.Time { return time.Now() }

// IsRemote reports whether a path may get its times from another machine's clock.
func IsRemote(string) bool { return true }

// IsNearlyFull reports whether small writes under a path may have failed for lack of space.
func IsNearlyFull(string) bool { return false }

// MemoryFile returns a nameless file that needs no disk space.
func MemoryFile() (*os.File, error) { return nil, errors.ErrUnsupported }
