//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

const plainConfig = `import lit.formats
config.name, config.suffixes, config.test_format = "plain", [".test"], lit.formats.ShTest()
`

// plainSuite writes count tests with one text, in folders of 100.
func plainSuite(work, name string, count int, text string) string {
	root := filepath.Join(work, name)
	for i := range count {
		dir := filepath.Join(root, fmt.Sprint("d", i/100))
		if i%100 == 0 {
			check(os.MkdirAll(dir, 0o777))
		}
		check(os.WriteFile(filepath.Join(dir, fmt.Sprint("t", i, ".test")), []byte(text), 0o666))
	}
	check(os.WriteFile(filepath.Join(root, "lit.cfg.py"), []byte(plainConfig), 0o666))
	run("sync") // or the writing would go on during the measurement
	return root
}

func bareLoop(commands int64) sample {
	var started atomic.Int64
	var group sync.WaitGroup
	start := time.Now()
	for range *workers {
		group.Go(func() {
			for started.Add(1) <= commands {
				check(exec.Command("/bin/true").Run())
			}
		})
	}
	group.Wait()
	return sample{seconds: time.Since(start).Seconds()}
}

func measureOverhead(work string) {
	suite := plainSuite(work, "spawn", 2400, "RUN: /bin/true\nRUN: /bin/true\n")
	got := sideBySide(*rounds, lit(suite), runner(*e2elit, suite), func() sample { return bareLoop(4800) })
	sameVerdicts(got[0], got[1])
	speedUpRow("2,400 tests of two `/bin/true` lines", got[0], got[1], 1.5)
	withinRow("The same", "bare Go loop", got[2], got[1], 20)

	suite = plainSuite(work, "builtins", 300, "RUN: echo hello > %t.a\nRUN: cat %t.a > %t.b\nRUN: diff %t.a %t.b\n")
	got = sideBySide(*rounds, lit(suite), runner(*e2elit, suite))
	sameVerdicts(got[0], got[1])
	speedUpRow("300 tests of `echo`, `cat`, `diff`", got[0], got[1], 30)

	const unsupported = "REQUIRES: absent\nRUN: false\n"
	suite = plainSuite(work, "unsupported", 24_000, unsupported)
	large := plainSuite(work, "unsupported-large", 240_000, unsupported)
	got = sideBySide(*rounds, lit(suite), runner(*e2elit, suite), runner(*e2elit, large))
	sameVerdicts(got[0], got[1])
	speedUpRow("24,000 unsupported tests", got[0], got[1], 10)
	peak := peakMB(*e2elit, suite)
	litPeak := peakMB(filepath.Join(*toolchain, "bin", "lit"), suite)
	row("The same, peak memory", fmt.Sprintf("lit %.0f MB", litPeak), got[1],
		fmt.Sprintf("%.0f MB", peak), "under 100 MB", peak < 100)
	growth := got[2].seconds / got[1].seconds
	row("240,000 unsupported tests", fmt.Sprint("24,000: ", got[1]), got[2],
		fmt.Sprintf("%.1f times as long", growth), "at most 12", growth <= 12)
}
