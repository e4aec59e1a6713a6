package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

// An event is one line of `go test -json`.
type event struct{ Action, Package, Test, Output string }

// A test without a name stands for its package.
type test struct{ pkg, name string }

// A tally prints the output of what fails, and counts the rest.
type tally struct {
	out     io.Writer
	output  map[test]string // of the unfinished
	running []test          // the one that started last is last
	counts  map[string]int  // by action
	leftOut map[string]int  // by what the tests need
}

func newTally(out io.Writer) *tally {
	return &tally{out: out, output: map[test]string{}, counts: map[string]int{}, leftOut: map[string]int{}}
}

func (t *tally) add(line []byte) {
	var e event
	if json.Unmarshal(line, &e) != nil {
		_, _ = t.out.Write(line)
		return
	}
	this := test{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		fmt.Fprint(t.out, e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			t.output[this] += e.Output
		}
	case "run", "cont":
		t.running = append(t.running, this)
	case "pause":
		t.stop(this)
	case "pass", "fail", "skip":
		t.stop(this)
		t.finish(this, e.Action)
	}
}

func (t *tally) stop(this test) {
	t.running = slices.DeleteFunc(t.running, func(other test) bool { return other == this })
}

func (t *tally) finish(this test, action string) {
	output := t.output[this]
	delete(t.output, this)
	if this.name != "" {
		t.counts[action]++
	} else if action == "fail" {
		t.printUnfinished(this.pkg)
	}
	switch _, needs, isLeftOut := strings.Cut(output, testenv.LeftOut); {
	case action == "fail":
		fmt.Fprint(t.out, output)
	case action == "pass" && this.name == "":
		fmt.Fprint(t.out, output[max(0, strings.LastIndex(output, "ok  \t")):])
	case action == "skip" && isLeftOut:
		needs, _, _ = strings.Cut(needs, "\n")
		t.leftOut[needs]++
	}
}

// printUnfinished is for a package that has panicked or timed out, which a running test gets the report of.
func (t *tally) printUnfinished(pkg string) {
	for unfinished, output := range t.output {
		if unfinished.pkg == pkg {
			fmt.Fprint(t.out, output)
			t.stop(unfinished)
		}
	}
}

func (t *tally) totals() string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", t.counts["pass"], t.counts["fail"], t.counts["skip"])
}

func (t *tally) progress() string {
	if len(t.running) == 0 {
		return t.totals() + "; compiling"
	}
	return t.totals() + "; running " + t.running[len(t.running)-1].name
}

func (t *tally) printSummary() {
	if len(t.leftOut) > 0 {
		fmt.Fprintln(t.out, "\nTests that were left out, what they need, and how to get it:")
	}
	for _, needs := range slices.Sorted(maps.Keys(t.leftOut)) {
		fmt.Fprintf(t.out, "%5d  %s\n", t.leftOut[needs], needs)
	}
	fmt.Fprintln(t.out, t.totals())
}
