//go:build linux

package main

import (
	"log"
	"os"
	"path/filepath"
	"strings"
)

const googleTestSource = `#include <gtest/gtest.h>
class Numbers : public testing::TestWithParam<int> {};
TEST_P(Numbers, Double) { EXPECT_EQ(GetParam() + GetParam(), 2 * GetParam()); }
INSTANTIATE_TEST_SUITE_P(All, Numbers, testing::Range(0, 2000));
`

const googleTestConfig = `import lit.formats
config.name, config.test_format = "unit", lit.formats.GoogleTest(".", "Tests")
`

func measureGoogleTest(work string) {
	suite := filepath.Join(work, "googletest")
	check(os.MkdirAll(suite, 0o777))
	source, first := filepath.Join(work, "numbers.cpp"), filepath.Join(suite, "0Tests")
	check(os.WriteFile(source, []byte(googleTestSource), 0o666))
	run("g++", source, "-o", first, "-lgtest", "-lgtest_main", "-pthread")
	for _, digit := range "123456789" {
		check(os.Link(first, filepath.Join(suite, string(digit)+"Tests")))
	}
	check(os.WriteFile(filepath.Join(suite, "lit.cfg.py"), []byte(googleTestConfig), 0o666))
	got := sideBySide(*rounds, lit(suite), runner(*e2elit, suite))
	sameVerdicts(got[0], got[1])
	if !strings.Contains(got[1].output, "Passed: 20000 ") {
		log.Fatalf("not every case passed:\n%s", got[1].output)
	}
	speedUpRow("20,000 GoogleTest cases in 10 programs", got[0], got[1], 1)
}

// lit needs the class in a module, so that its workers can import it.
const (
	pythonFormat = `import lit.formats, lit.Test
class Timed(lit.formats.ShTest):
    def execute(self, test, lit_config):
        result = super().execute(test, lit_config)
        result.addMetric("log_size", lit.Test.IntMetricValue(len(result.output)))
        return result
`
	pythonFormatConfig = `sys.path.insert(0, os.path.dirname(__file__))
import timed
config.name, config.suffixes, config.test_format = "python", [".test"], timed.Timed()
`
)

func measurePythonFormat(work string) {
	suite := plainSuite(work, "python", 2400, "RUN: /bin/true\n")
	check(os.WriteFile(filepath.Join(suite, "timed.py"), []byte(pythonFormat), 0o666))
	check(os.WriteFile(filepath.Join(suite, "lit.cfg.py"), []byte(pythonFormatConfig), 0o666))
	got := sideBySide(*rounds, lit(suite), runner(*e2elit, suite))
	sameVerdicts(got[0], got[1])
	speedUpRow("2,400 tests of a format in Python, with one `/bin/true` line", got[0], got[1], 1)
}
