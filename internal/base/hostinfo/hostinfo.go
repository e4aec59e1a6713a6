// Package hostinfo tells how much of the host this process may use, within a container or a batch job.
package hostinfo

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// CPUs returns the number of processors to keep busy.
func CPUs() int { return cpus(os.DirFS("/"), runtime.NumCPU(), os.Getenv("SLURM_CPUS_PER_TASK")) }

// FreeMemory returns the bytes that can be used without swapping or being killed. It is huge if unknown.
func FreeMemory() uint64 { return freeMemory(os.DirFS("/")) }

// InBatchJob reports whether a batch system has allocated this process a part of the machine.
func InBatchJob() bool {
	return os.Getenv("SLURM_JOB_ID") != "" || os.Getenv("PBS_JOBID") != "" || os.Getenv("LSB_JOBID") != ""
}

func cpus(root fs.FS, allowed int, batchShare string) int {
	if share, err := strconv.Atoi(batchShare); err == nil && share > 0 {
		allowed = min(allowed, share)
	}
	for _, group := range cgroups(root, "cpu") {
		quota, period, _ := strings.Cut(read(root, group, "cpu.max"), " ")
		if quota == "" {
			quota = read(root, group, "cpu.cfs_quota_us")
			period = read(root, group, "cpu.cfs_period_us")
		}
		if q, p := number(quota), number(period); q > 0 && p > 0 {
			allowed = min(allowed, int((q+p-1)/p))
		}
	}
	return allowed
}

func freeMemory(root fs.FS) uint64 {
	free := uint64(math.MaxUint64)
	if kib := field(read(root, "proc", "meminfo"), "MemAvailable:"); kib != "" {
		free = number(kib) << 10
	}
	for _, group := range cgroups(root, "memory") {
		for _, names := range [][3]string{
			{"memory.max", "memory.current", "file"},
			{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache"},
		} {
			limit := number(read(root, group, names[0]))
			if limit == 0 || limit > 1<<60 {
				continue
			}
			used := number(read(root, group, names[1]))
			pageCache := number(field(read(root, group, "memory.stat"), names[2]))
			used -= min(used, pageCache) // the kernel reclaims it on demand
			free = min(free, limit-min(limit, used))
		}
	}
	return free
}

// cgroups returns the folders whose limits on a controller apply to this process, in either version of cgroups.
func cgroups(root fs.FS, controller string) (folders []string) {
	for line := range strings.Lines(read(root, "proc/self", "cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 || parts[1] != "" && !strings.Contains(","+parts[1]+",", ","+controller+",") {
			continue
		}
		for group := path.Join("/", parts[2]); ; group = path.Dir(group) {
			folders = append(folders, path.Join("sys/fs/cgroup", parts[1], group))
			if group == "/" {
				break
			}
		}
	}
	return folders
}

// read returns "" for a file that is absent, which means that there is no such limit.
func read(root fs.FS, dir, name string) string {
	data, _ := fs.ReadFile(root, path.Join(dir, name))
	return strings.TrimSpace(string(data))
}

// number returns 0 for "max" and "-1".
func number(text string) uint64 {
	n, _ := strconv.ParseUint(text, 10, 64)
	return n
}

func field(table, name string) string {
	for line := range strings.Lines(table) {
		if columns := strings.Fields(line); len(columns) > 1 && columns[0] == name {
			return columns[1]
		}
	}
	return ""
}
