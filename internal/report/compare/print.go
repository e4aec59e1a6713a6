package compare

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Document returns the value that `diff --json` prints.
func (d *Diff) Document() any {
	return struct {
		FormatVersion int `json:"format_version"`
		Findings      int `json:"findings"`
		*Diff
	}{1, d.Findings(), d}
}

// WriteText writes the diff for people.
func (d *Diff) WriteText(out io.Writer) error {
	w := bufio.NewWriter(out)
	stopped := slices.Clone(d.Stopped)
	slices.SortStableFunc(stopped, func(a, b Change) int { return strings.Compare(a.Reason, b.Reason) })
	if len(d.Setup) > 0 {
		fmt.Fprintln(w, "Changed between the runs:")
		for _, change := range d.Setup {
			fmt.Fprint(w, "  ", change, "\n")
		}
		fmt.Fprintln(w)
	}
	writeSection(w, "New failures", d.NewFailures)
	writeNewCauses(w, d.NewCauses)
	writeSection(w, "Stopped running", stopped)
	writeSection(w, "Fixed", d.Fixed)
	writeSection(w, "Started running", d.Started)
	writeSection(w, "Other changes", d.Other)
	writeSection(w, "Much slower", d.Slower)
	fmt.Fprintf(w, "Tests compared: %d; new failures: %d; stopped running: %d; fixed: %d\n",
		d.Compared, len(d.NewFailures), len(d.Stopped), len(d.Fixed))
	return w.Flush()
}

func writeNewCauses(w io.Writer, changes []Change) {
	if len(changes) == 0 {
		return
	}
	fmt.Fprintf(w, "Failing for another cause (%d):\n", len(changes))
	for _, c := range changes {
		fmt.Fprintf(w, "  %s\n    was: %s\n    now: %s\n", c.Name, c.OldCause.Signature, c.NewCause.Signature)
	}
	fmt.Fprintln(w)
}

// writeSection gives a reason once, above the changes that share it.
func writeSection(w io.Writer, title string, changes []Change) {
	if len(changes) == 0 {
		return
	}
	fmt.Fprintf(w, "%s (%d):\n", title, len(changes))
	indent := "  "
	reason := ""
	for _, change := range changes {
		if change.Reason != reason {
			indent = "    "
			reason = change.Reason
			fmt.Fprintf(w, "  %s\n", reason)
		}
		fmt.Fprint(w, indent, change.line(), "\n")
	}
	fmt.Fprintln(w)
}

func (c Change) line() string {
	if c.OldSeconds > 0 {
		factor := c.NewSeconds / c.OldSeconds
		return fmt.Sprintf("%s: %.2fs -> %.2fs (%.1f times)", c.Name, c.OldSeconds, c.NewSeconds, factor)
	}
	line := c.Name
	if c.Device != "" {
		line += " on " + c.Device
	}
	line += fmt.Sprintf(": %s -> %s", cmp.Or(c.Old, "absent"), cmp.Or(c.New, "absent"))
	if c.Quarantined {
		line += " (quarantined)"
	}
	return line
}
