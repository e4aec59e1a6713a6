package host

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Supported reports whether commands can be cached on this system.
const Supported = true

// StampOf extracts the stamp from the result of a stat.
func StampOf(info fs.FileInfo) Stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return Stamp{Device: stat.Dev, Inode: stat.Ino, Size: stat.Size, Mtime: stat.Mtim.Nano(), Ctime: stat.Ctim.Nano()}
}

// ClockBarrier returns a time that separates earlier changes to local files from later ones.
// The kernel stamps files from a clock that lags by up to a tick, so ClockBarrier waits for that clock.
func ClockBarrier() time.Time {
	now := time.Now()
	var coarse unix.Timespec
	for unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &coarse) == nil && coarse.Nano() <= now.UnixNano() {
		if time.Since(now) > time.Second { // the clock was set back
			return time.Unix(coarse.Unix()).Add(-time.Second)
		}
		time.Sleep(500 * time.Microsecond)
	}
	return now
}

// remoteTypes are the statfs types of file systems whose times come from another machine.
var remoteTypes = map[uint32]bool{
	unix.NFS_SUPER_MAGIC: true, unix.CIFS_SUPER_MAGIC: true, unix.SMB2_SUPER_MAGIC: true,
	unix.CEPH_SUPER_MAGIC: true, unix.FUSE_SUPER_MAGIC: true, unix.V9FS_MAGIC: true, unix.AFS_SUPER_MAGIC: true,
	0x0bd00bd0: true, // Lustre
	0x47504653: true, // GPFS
	0x19830326: true, // BeeGFS
}

// IsRemote reports whether path may get its times from another machine's clock.
func IsRemote(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) != nil || remoteTypes[uint32(stat.Type)]
}

// IsNearlyFull reports whether small writes under path may have failed for lack of space.
func IsNearlyFull(path string) bool {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return true
	}
	return stat.Blocks > 0 && stat.Bavail*uint64(stat.Bsize) < 16<<20
}

// MemoryFile returns a nameless file that needs no disk space.
func MemoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("e2elit", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "memory"), nil
}
