package hostinfo

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestFitWorkers(t *testing.T) {
	for _, c := range []struct {
		files, processes, pidsMax string
		user, want                int
		limit                     string
	}{
		{"8192", "unlimited", "max", 1000, 224, ""},
		{"1024", "unlimited", "max", 1000, 42, "ulimit -n"},
		{"8", "unlimited", "max", 1000, 1, "ulimit -n"},
		{"4096", "1024", "max", 1000, 26, "ulimit -u"},
		{"8192", "1024", "max", 0, 224, ""},
		{"8192", "8192", "max", 1000, 224, ""}, // another user's threads do not count
		{"4096", "1024", "512", 1000, 15, "pids.max"},
	} {
		root := fstest.MapFS{}
		for path, text := range map[string]string{
			"proc/self/limits": "Max processes    " + c.processes + "   unlimited   processes\n" +
				"Max open files   " + c.files + "   8192   files\n",
			"proc/loadavg":                   "0.20 0.18 0.12 1/5160 11206\n",
			"proc/7/status":                  "Uid:\t1000\t1000\t1000\t1000\nThreads:\t160\n",
			"proc/8/status":                  "Uid:\t1001\t1001\t1001\t1001\nThreads:\t5000\n",
			"proc/self/cgroup":               "0::/job\n",
			"sys/fs/cgroup/job/pids.max":     c.pidsMax,
			"sys/fs/cgroup/job/pids.current": "16",
		} {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		workers, limit := fitWorkers(root, 224, c.user)
		if workers != c.want || !strings.Contains(limit, c.limit) || (limit == "") != (c.limit == "") {
			t.Errorf("%+v: got %d workers for %q", c, workers, limit)
		}
	}
}
