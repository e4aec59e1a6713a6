//go:build linux

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

var paritySuite = map[string]string{
	"lit.cfg.py": `import lit.formats
config.name, config.suffixes, config.test_format = "a.suite", [".test"], lit.formats.ShTest()
config.available_features.add("present")
config.substitutions += [("%z", "last"), ("%a", "first")]
`,
	"pass.test":              "RUN: echo %a\nRUN: true | cat",
	"fail.test":              "RUN: echo '<&>]]>' > %t\nRUN: sh -c 'echo out; echo err >&2; exit 3'",
	"xfail.test":             "XFAIL: present\nRUN: false",
	"xpass.test":             "XFAIL: *\nRUN: true",
	"flaky.test":             "ALLOW_RETRIES: 2\nRUN: sh -c 'test -e %t || { touch %t; false; }'",
	"filtered.test":          "RUN: false",
	"dotted.dir/needs.test":  "REQUIRES: absent, present, other\nRUN: true",
	"dotted.dir/never.test":  "UNSUPPORTED: present\nRUN: true",
	"external/lit.local.cfg": "import lit.formats\nconfig.test_format = lit.formats.ShTest(True)",
	"external/bash.test":     "RUN: echo $((1+1))\nRUN: false",
}

// varying matches times, and the lines that we add to a log, as they are printed and as JSON has them.
var varying = regexp.MustCompile(`(?m)(Testing Time: |time=")[\d.]+|^.*: e2elit .*\n|` +
	`The test passed in spite of .*?XFAIL: \*(?:\n|\\n|&#10;)`)

// runBoth gives lit and then e2elit the same fresh suite, and returns what read makes of each run.
func runBoth(t *testing.T, args string, read func(stdout string, dir string) string) (lit, ours string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "suite")
	var seen []string
	for _, program := range []string{testenv.Program(t, "lit"), "e2elit"} {
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		writeTree(t, dir, paritySuite)
		cmd := exec.Command(program, append(strings.Fields(args), "-j1", ".")...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GITHUB_ACTIONS=")
		stdout, _ := cmd.Output()
		seen = append(seen, fmt.Sprintln(cmd.ProcessState)+varying.ReplaceAllString(read(string(stdout), dir), "$1"))
	}
	return seen[0], seen[1]
}

func TestConsoleMatchesLit(t *testing.T) {
	t.Parallel()
	for _, args := range []string{
		"", "-v", "-a --filter-out filtered", "-q", "-sv --no-progress-bar",
		"-r --show-pass --show-xfail --show-unsupported --show-flakypass",
		"--max-tests 2 --show-excluded", "--ignore-fail --terse-summary",
		"--show-suites", "--show-tests", "--show-used-features",
		"--exclude-xfail --show-excluded", "--xfail fail.test --xfail-not xfail.test;xpass.test",
		"--max-retries-per-test 2", "--test-output failed", "--print-result-after failed",
		"--echo-all-commands --print-result-after off", "--quiet --no-terse-summary", "--incremental",
		"--gtest-sharding --no-gtest-sharding",
	} {
		if lit, ours := runBoth(t, args, func(stdout, _ string) string { return stdout }); lit != ours {
			t.Errorf("with %q, lit prints\n%s\nand we print\n%s", args, lit, ours)
		}
	}
}

func TestReportsMatchLit(t *testing.T) {
	t.Parallel()
	for file, args := range map[string]string{
		"r.json":              "--filter-out filtered -o r.json",
		"failures.json":       "--report-failures-only -o failures.json",
		"r.xml":               "--filter-out filtered --xunit-xml-output r.xml",
		"db.json":             "--resultdb-output db.json",
		"trace.json":          "--order lexical --time-trace-output trace.json",
		".lit_test_times.txt": "",
	} {
		lit, ours := runBoth(t, args, func(_, dir string) string {
			data, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				t.Fatal(err)
			}
			return withoutTimes(t, file, data)
		})
		if lit != ours {
			t.Errorf("as %s, lit writes\n%s\nand we write\n%s", file, lit, ours)
		}
	}
}

func withoutTimes(t *testing.T, file string, data []byte) string {
	t.Helper()
	switch filepath.Ext(file) {
	case ".xml":
		return string(data)
	case ".txt":
		lines := strings.Split(regexp.MustCompile(`\d\.\d{6}e[-+]\d\d`).ReplaceAllString(string(data), "TIME"), "\n")
		return strings.Join(slices.Sorted(slices.Values(lines)), "\n")
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	keepTypesOfTimes(value)
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func keepTypesOfTimes(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			keepTypesOfTimes(item)
		}
	case map[string]any:
		delete(value, "e2elit")
		for key, item := range value {
			keepTypesOfTimes(item)
			if key == "contents" { // ResultDB's log
				log, _ := base64.StdEncoding.DecodeString(fmt.Sprint(item))
				value[key] = string(log)
			}
			if slices.Contains([]string{"elapsed", "duration", "start_time", "ts", "dur", "pid"}, key) {
				value[key] = fmt.Sprintf("%T", item)
			}
		}
	}
}

// litHelpEntry matches the spellings of one option in lit's help, and the placeholder of its value.
var litHelpEntry = regexp.MustCompile(`(?m)^  (-[\w-]+(?:, -[\w-]+)*)(?: (\S+))?`)

// Each option in lit's help is ours too, with the same letter, the same need of a value and the same choices.
func TestEveryOptionOfLitExists(t *testing.T) {
	help, err := exec.Command(testenv.Program(t, "lit"), "--help").Output()
	must(t, err)
	entries := litHelpEntry.FindAllStringSubmatch(string(help), -1)
	if len(entries) < 50 {
		t.Fatalf("only %d options found in\n%s", len(entries), help)
	}
	ours := listOptions()
	for _, entry := range entries {
		for _, line := range linesOfLitOption(strings.Split(entry[1], ", "), entry[2]) {
			if !slices.Contains(ours, "e2elit "+line) {
				t.Errorf("lit has %q, and we do not", line)
			}
		}
	}
}

// linesOfLitOption describes an entry of lit's help as [listOptions] would.
func linesOfLitOption(spellings []string, placeholder string) (lines []string) {
	for _, name := range spellings {
		if !strings.HasPrefix(name, "--") {
			continue
		}
		if placeholder == "" {
			lines = append(lines, name)
		} else {
			lines = append(lines, name+" VALUE")
		}
		if choices, ok := strings.CutPrefix(placeholder, "{"); ok {
			for choice := range strings.SplitSeq(strings.TrimSuffix(choices, "}"), ",") {
				lines = append(lines, name+"="+choice)
			}
		}
	}
	if first := spellings[0]; len(first) == len("-x") && len(spellings) > 1 {
		lines = append(lines, spellings[len(spellings)-1]+" is also "+first)
	}
	return lines
}
