package triage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// A Section is one kind of finding in words. The console, the step summary and the page all show these.
type Section struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Items []Item `json:"items"`
}

// An Item is one finding.
type Item struct {
	Headline string   `json:"headline"`
	Details  []string `json:"details,omitempty"`
	Tests    []string `json:"tests,omitempty"`
	Machines []string `json:"machines,omitempty"` // empty if it is about the whole fleet
	// ListsTests says that the text does not name the tests, so they should follow it.
	ListsTests bool `json:"-"`
}

// The IDs of the sections that the page treats in its own way.
const (
	MachinesSection = "machines"
	CausesSection   = "causes"
)

// Sections returns those that are not empty.
func (t *Triage) Sections() (sections []Section) {
	add := func(id, title string, items []Item) {
		if len(items) > 0 {
			sections = append(sections, Section{id, title, items})
		}
	}
	add(MachinesSection, "Machines", itemsOf(t.Machines, machineItem))
	add(CausesSection, "Causes", itemsOf(t.Causes, t.causeItem))
	add("new", "New failures", itemsOf(joinAlike(t.New), breakageItem))
	add("flaky", "Flaky tests", itemsOf(t.Flaky, flakyItem))
	add("fixed", "Broke and were fixed", itemsOf(joinAlike(t.Fixed), breakageItem))
	add("xfails", "XFAILs that pass wherever they apply", itemsOf(t.XFails, xfailItem))
	add("quarantine", "Quarantine entries that are no longer needed", itemsOf(t.Quarantine, entryItem))
	add("not-run", "Ran on no machine", itemsOf(t.NotRun, func(n NotRun) Item {
		return Item{Headline: n.Test, Details: []string{n.Reason}, Tests: []string{n.Test}}
	}))
	return sections
}

func itemsOf[T any](findings []T, describe func(T) Item) []Item {
	items := make([]Item, len(findings))
	for i, finding := range findings {
		items[i] = describe(finding)
	}
	return items
}

// State says in a few words how the machine's latest run ended.
func (m *Machine) State() string {
	switch latest := m.Latest(); {
	case latest.Failures > 0:
		return "red, " + report.Count(latest.Failures, "failure")
	case m.Red:
		return fmt.Sprint("red, exit status ", latest.ExitStatus)
	}
	return "green"
}

// Label names a run by its report and its time.
func (r *Run) Label() string {
	if r.Start.IsZero() {
		return r.Name()
	}
	return r.Name() + ", " + r.Start.UTC().Format(time.DateOnly+" 15:04 MST")
}

func machineItem(m *Machine) Item {
	item := Item{Headline: fmt.Sprintf("%s: %s (%s; the latest is %s)",
		m.Name, m.State(), report.Count(len(m.Runs), "run"), m.Latest().Label())}
	if m.Red {
		item.Details = m.Latest().Problems
	}
	return item
}

// Where says whether a cause is everywhere or only on certain machines.
// Where a machine has several devices, it names those with the failure too.
func (t *Triage) Where(c Cause) string {
	hasSeveral := func(m *Machine) bool { return len(m.Latest().Devices) > 1 && slices.Contains(c.Machines, m.Name) }
	if len(c.Devices) > 0 && slices.ContainsFunc(t.Machines, hasSeveral) {
		return t.onWhichMachines(c) + ", with " + diag.ListSome(c.Devices)
	}
	return t.onWhichMachines(c)
}

func (t *Triage) onWhichMachines(c Cause) string {
	machines := diag.ListSome(c.Machines)
	switch {
	case len(t.Machines) == 1:
		return "on " + machines
	case len(c.Machines) == len(t.Machines):
		return fmt.Sprintf("everywhere (all %d machines)", len(t.Machines))
	case c.Everywhere:
		return "on every machine that ran them (" + machines + ")"
	}
	return "only on " + machines
}

func (t *Triage) causeItem(c Cause) Item {
	what := report.Count(len(c.Tests), "test")
	if c.Quarantined {
		what += " in quarantine"
	}
	if c.Phase == runner.PhaseBuild {
		what += ", in the build,"
	}
	item := Item{Headline: fmt.Sprintf("%s %s: %s", what, t.Where(c), c.Signature), Tests: c.Tests}
	item.Details = append(item.Details, "for example "+c.Example.Test+" on "+c.Example.Machine)
	if c.Message != "" && c.Message != c.Signature {
		item.Details = append(item.Details, c.Message)
	}
	if c.Example.Rerun != "" {
		item.Details = append(item.Details, "To rerun: "+c.Example.Rerun)
	}
	return item
}

// joinAlike puts the breakages together that differ in nothing but their machine and its reports.
func joinAlike(breakages []Breakage) (groups [][]Breakage) {
	positions := map[string]int{}
	for _, b := range breakages {
		key := fmt.Sprint(b.RunsAgo, b.Tests, b.Causes, b.Changes, b.PassedBefore)
		if _, known := positions[key]; !known {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], b)
	}
	return groups
}

func breakageItem(alike []Breakage) Item {
	b := alike[0]
	var machines []string
	for _, other := range alike {
		machines = append(machines, other.Machine)
	}
	when := "in the latest run"
	if b.RunsAgo > 0 {
		when = report.Count(b.RunsAgo, "run") + " before the latest"
	}
	runs := "first failed in " + b.FirstFailed
	if b.Before != "" {
		runs += ", after " + b.Before
	}
	if b.FixedIn != "" {
		runs += "; passed again in " + b.FixedIn
	}
	if len(alike) > 1 {
		runs = "on " + b.Machine + ", " + runs
	}
	what := " began to fail "
	if !b.PassedBefore {
		what = ", with no earlier pass, first failed "
	}
	item := Item{
		Headline: report.Count(len(b.Tests), "test") + " on " + diag.ListSome(machines) + what + when,
		Details:  []string{runs}, Tests: b.Tests, ListsTests: true, Machines: machines,
	}
	for _, change := range b.Changes {
		item.Details = append(item.Details, "changed: "+change.String())
	}
	if len(b.Changes) == 0 && b.Before != "" {
		item.Details = append(item.Details, "the reports show no change in what ran the tests")
	}
	for _, signature := range someOf(b.Causes) {
		item.Details = append(item.Details, "cause: "+signature)
	}
	return item
}

func flakyItem(f Flaky) Item {
	item := Item{Tests: []string{f.Test}, Headline: fmt.Sprintf("%s failed in %d of %s (%.0f%%)",
		f.Test, f.Failed, report.Count(f.Runs, "run"), 100*f.Share)}
	var rates []string
	for _, rate := range f.Machines {
		item.Machines = append(item.Machines, rate.Machine)
		rates = append(rates, fmt.Sprintf("%d of %d on %s", rate.Failed, rate.Runs, rate.Machine))
	}
	if len(rates) == 1 {
		item.Headline += " on " + f.Machines[0].Machine
	} else {
		item.Details = []string{strings.Join(rates, ", ")}
	}
	if f.Quarantined {
		item.Headline += ", and is in quarantine"
	}
	return item
}

func xfailItem(x PassingXFail) Item {
	item := Item{Headline: x.Test + " passes on " + diag.ListSome(x.Machines), Tests: []string{x.Test}}
	if x.Condition != "" {
		item.Details = []string{x.String()}
	}
	return item
}

func entryItem(e UnneededEntry) Item {
	place := ""
	if e.File != "" {
		place = fmt.Sprintf("%s:%d: ", e.File, e.Line)
	}
	return Item{Headline: place + e.Text, Tests: e.Tests, Details: []string{fmt.Sprintf(
		"its %s passed in at least the last %s of each machine",
		report.Count(len(e.Tests), "test"), report.Count(e.Passes, "run"))}}
}
