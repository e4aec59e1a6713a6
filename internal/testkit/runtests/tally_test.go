package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The events come from the real `go test`, on the packages in testdata.
func TestTally(t *testing.T) {
	cmd := exec.Command("go", "test", "-json", "-count=1", "./testdata/mixed", "./testdata/crashing")
	cmd.Env = append(os.Environ(), "CI=")
	events, _ := cmd.Output()
	var printed strings.Builder
	results := newTally(&printed)
	for line := range strings.Lines(string(events)) {
		results.add([]byte(line))
	}
	results.printSummary()
	for _, want := range []string{
		"why it fails", "--- FAIL: TestFails", "last words",
		"\n    2  no-such-program: sudo apt-get install --no-install-recommends no-such-program\n",
		"\n1 passed, 1 failed, 2 skipped\n",
	} {
		if strings.Count(printed.String(), want) != 1 {
			t.Errorf("%q is not there once", want)
		}
	}
	if t.Failed() || strings.Contains(printed.String(), "chatter") {
		t.Errorf("it printed:\n%s", &printed)
	}
}
