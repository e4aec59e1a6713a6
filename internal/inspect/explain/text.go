package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// The text form shows this much of a probe's output. JSON has all of it.
const (
	probeLines = 20
	probeWidth = 240
)

// WriteText prints each test: its outcome, the reasons for it, and then its script.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i, t := range r.Tests {
		if i > 0 {
			fmt.Fprintf(out, "\n%s\n", strings.Repeat("-", 80))
		}
		t.write(out)
	}
	return out.Flush()
}

func (t *Test) write(out io.Writer) {
	fmt.Fprintf(out, "%s\n%s\n", t.Name, t.outcome())
	if c := t.Change; c != nil && c.Affected {
		fmt.Fprintf(out, "It is affected: %s.\n", c.Reason)
	} else if c != nil {
		fmt.Fprintln(out, "It is not affected: it depends on none of the changed files.")
	}
	for _, c := range t.Candidates {
		c.write(out)
	}
	if len(t.Conditions) > 0 {
		fmt.Fprintln(out)
		writeConditions(out, t.Conditions)
	}
	writeBranches(out, t.Branches)
	for _, probe := range t.Probes {
		writeProbe(out, probe)
	}
	writeOrigins(out, t.Origins)
	if len(t.Notes) > 0 {
		fmt.Fprintf(out, "\n%s\n", strings.Join(t.Notes, "\n"))
	}
	if t.Script != "" {
		fmt.Fprintf(out, "\nTo do the same by hand, paste this into bash:\n\n%s", t.Script)
	}
}

func (t *Test) outcome() string {
	anyChosen := slices.ContainsFunc(t.Candidates, func(c Candidate) bool { return c.Chosen })
	switch {
	case t.Verdict == runner.Unsupported && len(t.Candidates) > 1 && !anyChosen:
		return "UNSUPPORTED: every candidate is left out" // the reason would only repeat what follows
	case t.Verdict != "":
		return fmt.Sprintf("%s: %s", t.Verdict, t.Reason)
	case t.Refusal != "":
		return strings.TrimSpace(t.buildHint + "\nCannot pass: " + t.Refusal)
	case t.buildHint != "":
		return t.buildHint + "\n" + t.execution("Its run lines are tried anyway", " on ")
	case t.Mode == sycl.BuildOnly:
		return t.execution("Is built", " for ")
	case t.Undecided:
		return t.execution("May run", " on ")
	}
	return t.execution("Runs", " on ")
}

// execution says where the test is executed, and under which rules.
func (t *Test) execution(verb, preposition string) string {
	var names []string
	for _, c := range t.Candidates {
		if c.Chosen && c.Undecided && !t.Undecided && t.Mode != sycl.BuildOnly {
			names = append(names, "perhaps "+c.Name)
		} else if c.Chosen {
			names = append(names, c.Name)
		}
	}
	if len(names) > 0 {
		verb += preposition + strings.Join(names, ", ")
	}
	parts := []string{verb}
	if t.ExpectFailure {
		parts = append(parts, "expected to fail")
	}
	if t.TimeoutSeconds > 0 {
		parts = append(parts, fmt.Sprintf("time limit %d s", t.TimeoutSeconds))
	}
	if t.Retries > 0 {
		parts = append(parts, fmt.Sprintf("up to %d attempts", t.Retries+1))
	}
	return strings.Join(parts, "; ")
}

func (c *Candidate) write(out io.Writer) {
	state := "left out"
	switch {
	case c.Undecided && len(c.Covers) == 0:
		state = "chosen, because what a build cannot decide does not exclude it"
	case c.Undecided:
		state = "undecided, because the listing cannot tell"
	case c.Chosen:
		state = "chosen"
	}
	fmt.Fprintf(out, "\n%s: %s\n", c.Name, state)
	if len(c.Covers) > 0 {
		fmt.Fprintf(out, "    %s; target %s\n", strings.Join(c.Covers, ", "), c.Target)
	}
	if len(c.Conditions) == 0 {
		fmt.Fprintf(out, "    %s\n", cmp.Or(c.Reason, "the test sets no condition"))
	}
	writeConditions(out, c.Conditions)
}

var valueWords = map[string]string{"true": "holds", "false": "does not hold", "unknown": "is unknown"}

// writeConditions marks the decisive one with ">".
func writeConditions(out io.Writer, conditions []Condition) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, c := range conditions {
		mark := "    "
		if c.Decisive {
			mark = "  > "
		}
		outcome := cmp.Or(c.Detail, valueWords[c.Value])
		isSingleName := len(c.Features) == 1 && c.Features[0].Name == c.Text // its state would only repeat the outcome
		if len(c.Features) > 0 && !isSingleName {
			outcome += " (" + states(c.Features) + ")"
		}
		position := directives.Position(c.File, c.Line)
		fmt.Fprintf(table, "%s%s\t%s %s\t%s\n", mark, position, c.Keyword, oneLine(c.Text), outcome)
	}
	_ = table.Flush() // an error is reported when out is flushed
}

// states lists features as in "present: gpu, linux; absent: cuda".
func states(list []Feature) string {
	var groups []string
	for _, state := range slices.Backward(stateWords[:]) {
		var names []string
		for _, f := range list {
			if f.State == state {
				names = append(names, f.Name)
			}
		}
		if len(names) > 0 {
			groups = append(groups, state+": "+strings.Join(names, ", "))
		}
	}
	return strings.Join(groups, "; ")
}

func writeBranches(out io.Writer, branches []Branch) {
	if len(branches) > 0 {
		fmt.Fprintln(out, "\nBranches")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, b := range branches {
		place := fmt.Sprint("line ", b.Line)
		if b.Device != "" {
			place += " on " + b.Device
		}
		outcome := "not taken"
		if b.Taken {
			outcome = "taken"
		}
		if slices.ContainsFunc(b.Features, func(f Feature) bool { return f.State == "unknown" }) {
			outcome += ", supposing that what is unknown is absent"
		}
		fmt.Fprintf(table, "    %s\t%%if %s\t%s (%s)\n", place, oneLine(b.Condition), outcome, states(b.Features))
	}
	_ = table.Flush() // an error is reported when out is flushed
}

func writeProbe(out io.Writer, probe sycl.ProbeResult) {
	outcome := "absent, because this failed"
	if probe.Passed {
		outcome = "present, because this succeeded"
	}
	fmt.Fprintf(out, "\n%s is %s:\n    $ %s\n", probe.Feature, outcome, words.Join(probe.Command))
	lines := slices.Collect(strings.Lines(probe.Output))
	for _, line := range lines[:min(len(lines), probeLines)] {
		line = strings.TrimRight(line, "\r\n")
		if len(line) > probeWidth {
			line = strings.ToValidUTF8(line[:probeWidth], "") + "..."
		}
		fmt.Fprintf(out, "    %s\n", line)
	}
	if len(lines) > probeLines {
		fmt.Fprintf(out, "    ... and %d more lines, which --json has\n", len(lines)-probeLines)
	}
}
