package htmlreport

import (
	"io"
	"slices"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/triage"
	"github.com/e2elit/e2elit/runner"
)

// recentRuns is the length of the strip that shows a test's history.
const recentRuns = 30

type pageFleet struct {
	Machines []pageMachine `json:"machines"`
	// Histories has, for each test and then each machine, a letter for each recent run: "a" and so on are
	// the positions in Letters, and "-" is a run that lacks the test.
	Histories map[string][]string `json:"histories"`
	Letters   []runner.Verdict    `json:"letters"`
}

type pageMachine struct {
	Name  string   `json:"name"`
	Red   bool     `json:"red"`
	State string   `json:"state"`
	Runs  []string `json:"runs"`
}

// WriteFleet writes the page of several machines and their histories.
func WriteFleet(out io.Writer, t *triage.Triage) error {
	head := &pageHead{Status: t.Verdict(), Colour: "good", Fleet: describeFleet(t)}
	if t.Red {
		head.Colour = "bad"
	}
	for _, warning := range t.Warnings {
		head.Problems = append(head.Problems, "Warning: "+warning)
	}
	var columns []column
	runs := 0
	for _, m := range t.Machines {
		latest := m.Latest()
		runs += len(m.Runs)
		if latest.Start.After(head.Start) {
			head.Start = latest.Start
		}
		for _, problem := range latest.Problems {
			head.Problems = append(head.Problems, m.Name+": "+problem)
		}
		lines := append([]string{"latest run: " + latest.Label()}, factLines(latest.Facts())...)
		head.addSetup(m.Name+": "+m.State(), lines)
		columns = append(columns, column{machine: m.Name, tests: m.Tests})
	}
	head.Facts = []string{report.Count(len(t.Machines), "machine"), report.Count(runs, "run")}
	for _, c := range t.Causes {
		head.Causes = append(head.Causes, pageCause{c.Key(), c.Signature, c.Phase, c.Quarantined, t.Where(c)})
	}
	head.Findings = slices.DeleteFunc(t.Sections(), func(s triage.Section) bool {
		return s.ID == triage.MachinesSection || s.ID == triage.CausesSection
	})
	return writePage(out, head, columns)
}

func describeFleet(t *triage.Triage) *pageFleet {
	fleet := &pageFleet{Histories: map[string][]string{}, Letters: report.BySeverity}
	names := t.TestNames()
	for _, m := range t.Machines {
		first := max(0, len(m.Runs)-recentRuns)
		machine := pageMachine{Name: m.Name, Red: m.Red, State: m.State()}
		for _, run := range m.Runs[first:] {
			machine.Runs = append(machine.Runs, run.Label())
		}
		fleet.Machines = append(fleet.Machines, machine)
		for _, name := range names {
			fleet.Histories[name] = append(fleet.Histories[name], letters(t.History(m, name)[first:]))
		}
	}
	return fleet
}

func letters(verdicts []runner.Verdict) string {
	text := make([]byte, len(verdicts))
	for i, verdict := range verdicts {
		text[i] = '-'
		if at := slices.Index(report.BySeverity, verdict); at >= 0 {
			text[i] = 'a' + byte(at)
		}
	}
	return string(text)
}
