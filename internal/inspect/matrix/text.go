package matrix

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/sycl"
)

// WriteText prints the grid, if it is wanted. The findings and the totals come last, so that they stay on screen.
func (m *Matrix) WriteText(w io.Writer, grid bool) error {
	out := bufio.NewWriter(w)
	if grid {
		m.writeGrid(out)
	}
	m.writeMaybe(out)
	m.writeUnbuilt(out)
	m.writeFaults(out)
	m.writeNowhere(out)
	m.writeMachines(out)
	m.writeBuild(out)
	m.writeTotals(out)
	return out.Flush()
}

// label leaves out the suite's name if there is only one suite. The tests are sorted by suite.
func (m *Matrix) label(t *Test) string {
	suiteOf := func(t Test) string { return strings.TrimSuffix(t.Name, t.path) }
	if suiteOf(m.Tests[0]) == suiteOf(m.Tests[len(m.Tests)-1]) {
		return t.path
	}
	return t.Name
}

func (m *Matrix) where(keep func(*Test) bool) (tests []*Test) {
	for i := range m.Tests {
		if keep(&m.Tests[i]) {
			tests = append(tests, &m.Tests[i])
		}
	}
	return tests
}

func (m *Matrix) withStatus(status Status) []*Test {
	return m.where(func(t *Test) bool { return t.Status == status })
}

// writeGrid puts the names last, so that a long one moves no column.
func (m *Matrix) writeGrid(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, machine := range m.Machines {
		fmt.Fprint(table, machine.Name, "\t")
	}
	fmt.Fprintln(table, "TEST")
	for i := range m.Tests {
		for column, cell := range m.Tests[i].Machines {
			fmt.Fprint(table, cell.mark(len(m.Machines[column].Devices)), "\t")
		}
		fmt.Fprintln(table, m.label(&m.Tests[i]))
	}
	_ = table.Flush() // an error is reported when out is flushed
	fmt.Fprint(out, "\nyes: on every device; 1/3: on one of three; ")
	fmt.Fprint(out, "xfail: expected to fail; ?: the listing cannot tell\n\n")
}

func (c *Cell) mark(devices int) string {
	switch certain := len(c.Devices); {
	case c.Status == Nowhere:
		return "-"
	case c.Status == Maybe:
		return "?"
	case c.ExpectFailure:
		return "xfail"
	case len(c.MaybeDevices) > 0:
		return fmt.Sprintf("%d/%d?", certain, devices)
	case 0 < certain && certain < devices:
		return fmt.Sprintf("%d/%d", certain, devices)
	}
	return "yes"
}

func (m *Matrix) writeMaybe(out io.Writer) {
	tests := m.withStatus(Maybe)
	if len(tests) == 0 {
		return
	}
	groups := map[string][]string{}
	for _, t := range tests {
		var unknown []string
		for _, cell := range t.Machines {
			unknown = addOnce(unknown, cell.Unknown...)
		}
		slices.Sort(unknown)
		key := strings.Join(unknown, ", ")
		groups[key] = append(groups[key], m.label(t))
	}
	fmt.Fprintf(out, "May run, depending on features that a listing cannot tell (%d):\n", len(tests))
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		fmt.Fprintf(out, "  %s\n    %s\n", key, strings.Join(groups[key], "\n    "))
	}
	fmt.Fprintln(out)
}

func (m *Matrix) unbuilt() []*Test {
	return m.where(func(t *Test) bool { return len(t.Unbuilt) > 0 })
}

func (m *Matrix) writeUnbuilt(out io.Writer) {
	tests := m.unbuilt()
	if len(tests) == 0 {
		return
	}
	fmt.Fprintf(out, "Would run, but the build job does not build them (%d):\n", len(tests))
	for _, t := range tests {
		fmt.Fprintf(out, "  %s\n", m.label(t))
		for i, u := range t.Unbuilt {
			if i == 0 || u.Reason != t.Unbuilt[i-1].Reason {
				fmt.Fprintf(out, "    %s\n", u.Reason)
			}
			fmt.Fprintf(out, "      so no %s binary for %s\n", u.Target, strings.Join(u.Machines, ", "))
		}
	}
	fmt.Fprintln(out)
}

func (m *Matrix) faulty() []*Test {
	return m.where(func(t *Test) bool { return len(t.Faults) > 0 })
}

func (m *Matrix) writeFaults(out io.Writer) {
	tests := m.faulty()
	if len(tests) == 0 {
		return
	}
	fmt.Fprintf(out, "Have a mistake in their RUN lines (%d):\n", len(tests))
	for _, t := range tests {
		fmt.Fprintf(out, "  %s\n", m.label(t))
		for _, fault := range t.Faults {
			fmt.Fprintf(out, "    line %d: %s [%s]\n", fault.Line, fault.Message, fault.Rule)
			if len(fault.Machines) > 0 {
				fmt.Fprintf(out, "      on %s\n", strings.Join(fault.Machines, ", "))
			}
		}
	}
	fmt.Fprintf(out, "\nNote: %s.\n\n", plan.ExemptionAdvice(tests[0].Faults[0].entry))
}

func (m *Matrix) writeNowhere(out io.Writer) {
	tests := m.withStatus(Nowhere)
	if len(tests) == 0 {
		return
	}
	fmt.Fprintf(out, "Run nowhere (%d):\n", len(tests))
	for _, t := range tests {
		fmt.Fprintf(out, "  %s\n", m.label(t))
		var reasons []string
		machines := map[string][]string{}
		for _, cell := range t.Machines {
			reasons = addOnce(reasons, cell.Reasons...)
			for _, reason := range cell.Reasons {
				machines[reason] = append(machines[reason], cell.Machine)
			}
		}
		for _, reason := range reasons {
			if len(reasons) > 1 {
				reason = strings.Join(machines[reason], ", ") + ": " + reason
			}
			fmt.Fprintf(out, "    %s\n", strings.ReplaceAll(reason, "\n", "\n      "))
		}
	}
	fmt.Fprintln(out)
}

func (m *Matrix) writeMachines(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MACHINE\tRUNS\tMAY RUN\tONLY HERE\tDEVICES")
	for _, machine := range m.Machines {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n",
			machine.Name, machine.Runs, machine.Maybe, machine.Alone, strings.Join(machine.Devices, " "))
	}
	_ = table.Flush() // an error is reported when out is flushed
}

func (m *Matrix) writeBuild(out io.Writer) {
	args := []string{"--param", "test-mode=" + string(sycl.BuildOnly)}
	args = append(args, "--param", "sycl_build_targets="+m.Build.Targets)
	if m.Build.GPUAOTTarget != "" {
		args = append(args, "--param", "gpu_aot_target="+m.Build.GPUAOTTarget)
	}
	fmt.Fprintf(out, "\nA build job for this fleet needs:\n  %s\n", words.Join(args))
	if len(m.Build.Missing) > 0 {
		fmt.Fprintf(out, "The gpu_aot_target that is given leaves out %s.\n", strings.Join(m.Build.Missing, ", "))
	}
}

func (m *Matrix) writeTotals(out io.Writer) {
	fmt.Fprintf(out, "\nTests: %d; run somewhere: %d; may run: %d; ",
		len(m.Tests), len(m.withStatus(Runs)), len(m.withStatus(Maybe)))
	if m.Mode == sycl.RunOnly {
		fmt.Fprintf(out, "only built: %d; ", len(m.withStatus(BuildJob)))
	}
	fmt.Fprintf(out, "run nowhere: %d\n", len(m.withStatus(Nowhere)))
	if count := len(m.unbuilt()); count > 0 {
		fmt.Fprintf(out, "Not built for a machine that would run them: %d\n", count)
	}
	if count := len(m.faulty()); count > 0 {
		fmt.Fprintf(out, "With a mistake in their RUN lines: %d\n", count)
	}
}
