package hostinfo

import (
	"io/fs"
	"os"
	"strings"
)

// What one worker needs for a pipeline of four programs and their keepers, or for a compile through the cache.
// Limits on processes count threads.
const (
	descriptorsPerWorker = 24
	threadsPerWorker     = 32
	// The reserves are for the reports, the probes and our own threads.
	descriptorReserve = 16
	threadReserve     = 16
)

// FitWorkers returns how many of the wanted workers this process's limits allow, which is at least one.
// If that is fewer than wanted, it also names the limit. Only Linux's limits are known.
//
// Go has raised the soft limit on open files already, and gives children the original one.
func FitWorkers(wanted int) (workers int, limit string) {
	return fitWorkers(os.DirFS("/"), wanted, os.Getuid())
}

func fitWorkers(root fs.FS, wanted, user int) (workers int, limit string) {
	workers = wanted
	fit := func(name string, most, used, perWorker uint64) {
		allowed := max((most-min(most, used))/perWorker, 1)
		if most > 0 && allowed < uint64(workers) {
			workers = int(allowed)
			limit = name
		}
	}
	open, _ := fs.ReadDir(root, "proc/self/fd")
	fit("open files (ulimit -n)", softLimit(root, "Max open files"),
		uint64(len(open))+descriptorReserve, descriptorsPerWorker)

	// The kernel exempts root. Counting a user's threads is slow, so first see if all the machine's would fit.
	most := softLimit(root, "Max processes")
	if user != 0 && most > 0 && most < allThreads(root)+threadReserve+uint64(workers)*threadsPerWorker {
		fit("processes (ulimit -u)", most, threadsOf(root, user)+threadReserve, threadsPerWorker)
	}
	for _, group := range cgroups(root, "pids") {
		fit("processes (the cgroup's pids.max)", number(read(root, group, "pids.max")),
			number(read(root, group, "pids.current"))+threadReserve, threadsPerWorker)
	}
	return workers, limit
}

// softLimit returns 0 for no limit.
func softLimit(root fs.FS, name string) uint64 {
	_, rest, _ := strings.Cut(read(root, "proc/self", "limits"), name)
	soft, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	return number(soft)
}

// allThreads reads the number after the slash in "0.20 0.18 0.12 1/80 11206".
func allThreads(root fs.FS) uint64 {
	_, rest, _ := strings.Cut(read(root, "proc", "loadavg"), "/")
	count, _, _ := strings.Cut(rest, " ")
	return number(count)
}

func threadsOf(root fs.FS, user int) (threads uint64) {
	folders, _ := fs.Glob(root, "proc/[0-9]*")
	for _, folder := range folders {
		status := read(root, folder, "status")
		if number(field(status, "Uid:")) == uint64(user) {
			threads += number(field(status, "Threads:"))
		}
	}
	return threads
}
