package hostinfo

import (
	"testing"
	"testing/fstest"
)

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		cpus  int
		free  uint64
	}{
		"none": {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000"}, 16, 8 << 30},
		"version 2, set on a parent": {map[string]string{
			"proc/self/cgroup": "0::/job/step\n", "sys/fs/cgroup/job/cpu.max": "250000 100000\n",
			"sys/fs/cgroup/job/memory.max": "1000", "sys/fs/cgroup/job/memory.current": "900",
			"sys/fs/cgroup/job/memory.stat": "anon 600\nfile 300\n",
		}, 3, 400},
		"version 1": {map[string]string{
			"proc/self/cgroup": "4:memory:/c\n1:cpu,cpuacct:/c\n",
			"sys/fs/cgroup/cpu,cpuacct/c/cpu.cfs_quota_us":  "50000",
			"sys/fs/cgroup/cpu,cpuacct/c/cpu.cfs_period_us": "100000",
			"sys/fs/cgroup/memory/c/memory.limit_in_bytes":  "1000",
			"sys/fs/cgroup/memory/c/memory.usage_in_bytes":  "2000",
		}, 1, 0},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemFree: 1 kB\nMemAvailable:  8388608 kB\n")}}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if cpus, free := cpus(root, 16, ""), freeMemory(root); cpus != c.cpus || free != c.free {
			t.Errorf("%s: %d processors and %d bytes", name, cpus, free)
		}
	}
}
