package console

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/runner"
)

// Summary ends the progress bar and prints the run's summary.
func (c *Console) Summary(r *report.Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endBar()
	c.out.printError(c.escapeCommands(stopMessage(r.Stop)))
	var text strings.Builder
	if c.options.TimeTests {
		writeTimes(&text, r, c.options.Slowest)
	}
	groups, quarantined := r.Groups()
	c.writeLists(&text, r, groups, quarantined)
	if !c.options.Terse {
		fmt.Fprintf(&text, "\nTesting Time: %.2fs\n", r.Elapsed.Seconds())
	}
	if len(quarantined) > 0 {
		groups = append(groups, report.Group{Category: report.Category{Label: "Quarantined"}, Tests: quarantined})
	}
	c.writeCounts(&text, len(r.Tests), groups)
	c.writeFooter(&text, r)
	if !c.options.Terse {
		writeCauses(&text, r)
	}
	c.out.print(c.escapeCommands(text.String()))
	c.out.printError(c.escapeCommands(closingMessages(r)))
	if c.options.GitHub {
		if err := github.AppendSummary(r); err != nil {
			c.message("e2elit: warning: cannot write the step summary: " + err.Error())
		}
	}
}

func stopMessage(stop report.Stop) string {
	prefix := "warning: "
	switch stop.Kind {
	case "":
		return ""
	case report.Signal:
		prefix = "  "
	case report.Infrastructure:
		prefix = "error: "
	}
	return prefix + stop.String() + ", skipping remaining tests\n"
}

// writeLists names the tests. No heading of ours contains one of lit's, which scripts look for.
func (c *Console) writeLists(w io.Writer, r *report.Run, groups []report.Group, quarantined []*report.Test) {
	name := c.namer()
	for _, group := range groups {
		if group.Verdict.IsFailure() || slices.Contains(c.options.Show, group.Verdict) {
			c.writeList(w, group.Label+" Tests", group.Verdict, group.Tests, name)
		}
	}
	c.writeList(w, "Quarantined Failures", "", quarantined, func(t *report.Test) string {
		return fmt.Sprintf("%s (%s)", name(t), t.CodeName())
	})
	failedInRepeats := slices.DeleteFunc(r.WithoutCases(), func(t *report.Test) bool {
		return t.Repeats < 2 || t.FailedRepeats == 0
	})
	c.writeList(w, "Failure Rates", "", failedInRepeats, func(t *report.Test) string {
		rate := percentage(t.FailedRepeats, t.Repeats)
		return fmt.Sprintf("%s: %d of %d (%.2f%%)", name(t), t.FailedRepeats, t.Repeats, rate)
	})
}

func (c *Console) writeList(
	w io.Writer, title string, colour runner.Verdict, tests []*report.Test, line func(*report.Test) string,
) {
	if len(tests) == 0 {
		return
	}
	type entry struct{ name, line string }
	entries := make([]entry, len(tests))
	for i, t := range tests {
		entries[i] = entry{t.Name(), line(t)}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	fmt.Fprintf(w, "%s\n%s\n", stars, c.screen.verdict(colour, fmt.Sprintf("%s (%d):", title, len(tests))))
	for _, e := range entries {
		fmt.Fprint(w, "  ", e.line, "\n")
	}
	fmt.Fprintln(w)
}

// namer returns the function that names a test in the lists.
func (c *Console) namer() func(*report.Test) string {
	if !c.options.RelativePaths {
		return (*report.Test).Name
	}
	// Tests' paths have their links resolved. Without a working directory Rel fails, and names are used.
	cwd, _ := os.Getwd()
	cwd, _ = filepath.EvalSymlinks(cwd)
	return func(t *report.Test) string {
		path, err := filepath.Rel(cwd, t.Test.File)
		if err != nil || t.Test.File == "" {
			return t.Name()
		}
		if t.Test.Variant != "" {
			path += " [" + t.Test.Variant + "]"
		}
		return path
	}
}

func (c *Console) writeCounts(w io.Writer, total int, groups []report.Group) {
	fmt.Fprintf(w, "\nTotal Discovered Tests: %d\n", total)
	if c.options.Terse {
		groups = slices.DeleteFunc(groups, func(g report.Group) bool { return !g.Tests[0].Verdict.IsFailure() })
	}
	var labelWidth, countWidth int
	for _, g := range groups {
		labelWidth = max(labelWidth, len(g.Label))
		countWidth = max(countWidth, len(fmt.Sprint(len(g.Tests))))
	}
	for _, g := range groups {
		label := c.screen.verdict(g.Verdict, fmt.Sprintf("%-*s", labelWidth, g.Label))
		fmt.Fprintf(w, "  %s: %*d (%.2f%%)\n", label, countWidth, len(g.Tests), percentage(len(g.Tests), total))
	}
}

func percentage(part, whole int) float64 { return float64(part) / float64(whole) * 100 }

func (c *Console) writeFooter(w io.Writer, r *report.Run) {
	if len(r.Counters) > 0 && !c.options.Terse {
		fmt.Fprintln(w)
		for _, counter := range r.Counters {
			fmt.Fprintln(w, counter)
		}
	}
	for _, change := range r.DeviceChanges {
		if change.State == runner.DeviceRecovered {
			fmt.Fprintf(w, "\nRecovered Device: %s\n  first suspect: %s\n", change.Device, change.Suspect)
		}
	}
	lost := r.LostDevices()
	if len(lost) > 0 {
		fmt.Fprintf(w, "\n%s\n", c.screen.verdict(runner.Fail, fmt.Sprintf("Lost Devices (%d):", len(lost))))
	}
	for _, change := range lost {
		fmt.Fprintf(w, "  %s: %s\n", change.Device, change.Cause)
		if change.Suspect != "" {
			fmt.Fprintf(w, "    first suspect: %s\n", change.Suspect)
		}
	}
}

func writeCauses(w io.Writer, r *report.Run) {
	if lines := r.MainCauses(); len(lines) > 0 {
		fmt.Fprintf(w, "\nCauses:\n  %s\n", strings.Join(lines, "\n  "))
	}
}

// closingMessages leaves out a finding that only repeats one of the run's warnings, which have been shown.
func closingMessages(r *report.Run) string {
	var text strings.Builder
	for _, finding := range r.Findings() {
		if r.Strict {
			fmt.Fprintf(&text, "e2elit: error: %s (--strict)\n", finding)
		} else if !slices.Contains(r.Warnings, finding) {
			fmt.Fprintf(&text, "e2elit: warning: %s\n", finding)
		}
	}
	for _, message := range r.Errors {
		fmt.Fprintf(&text, "e2elit: error: %s\n", message)
	}
	if r.HasFailures() && r.ExitStatus() == 0 {
		text.WriteString("\nExiting with status 0 instead of 1 because '--ignore-fail' was specified.\n")
	}
	return text.String()
}
