//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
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

func measureOverhead(work string) {
	suite := plainSuite(work, "spawn", 2400, "RUN: /bin/true\nRUN: /bin/true\n")
	got := sideBySide(*rounds, lit(suite), runner(*e2elit, suite))
	sameVerdicts(got[0], got[1])
	speedUpRow("2,400 tests of two `/bin/true` lines", got[0], got[1], 1.5)

	suite = plainSuite(work, "builtins", 300, "RUN: echo hello > %t.a\nRUN: cat %t.a > %t.b\nRUN: diff %t.a %t.b\n")
	got = sideBySide(*rounds, lit(suite), runner(*e2elit, suite))
	sameVerdicts(got[0], got[1])
	speedUpRow("300 tests of `echo`, `cat`, `diff`", got[0], got[1], 30)

	suite = plainSuite(work, "unsupported", 24_000, "REQUIRES: absent\nRUN: false\n")
	got = sideBySide(*rounds, lit(suite), runner(*e2elit, suite))
	sameVerdicts(got[0], got[1])
	speedUpRow("24,000 unsupported tests", got[0], got[1], 10)
	peak := peakMB(*e2elit, fmt.Sprint("-j", *workers), suite)
	litPeak := peakMB(filepath.Join(*toolchain, "bin", "lit"), fmt.Sprint("-j", *workers), suite)
	row("Peak memory for those 24,000 tests", fmt.Sprintf("lit %.0f MB", litPeak), fmt.Sprintf("%.0f MB", peak),
		fmt.Sprintf("%.0f%% of lit's", 100*peak/litPeak), "under 100 MB", peak < 100)
}
