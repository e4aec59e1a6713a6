// Package triage reads the reports of several machines and nights, and says what their failures have in common:
// which share a cause, which are new, and which come and go. The JSON form of a [Triage] is `triage --json`.
package triage

import (
	"context"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// A Triage is what a set of reports shows. It must be closed.
type Triage struct {
	FormatVersion int        `json:"format_version"`
	Red           bool       `json:"red"`
	Machines      []*Machine `json:"machines"`
	Warnings      []string   `json:"warnings"`

	Causes     []Cause         `json:"causes"`
	New        []Breakage      `json:"new"`
	Flaky      []Flaky         `json:"flaky"`
	Fixed      []Breakage      `json:"fixed"`
	XFails     []PassingXFail  `json:"passing_xfails"`
	Quarantine []UnneededEntry `json:"unneeded_quarantine"`
	NotRun     []NotRun        `json:"not_run"`

	index *index
}

// A Machine is a name with its history.
type Machine struct {
	Name string `json:"name"`
	Red  bool   `json:"red"`
	Runs []*Run `json:"runs"` // the oldest first; at least one
	// Tests are the results of the latest run, with their logs.
	Tests []*report.Test `json:"-"`
}

// Latest returns the machine's last run.
func (m *Machine) Latest() *Run { return m.Runs[len(m.Runs)-1] }

// A Run is one report, or those of the shards of one run.
type Run struct {
	Reports    []string        `json:"reports"`
	Start      time.Time       `json:"start,omitzero"`
	ExitStatus int             `json:"exit_status"`
	Failures   int             `json:"failures"` // test files, outside quarantine
	Setup      report.Setup    `json:"setup,omitzero"`
	Devices    []report.Device `json:"devices,omitempty"`
	Problems   []string        `json:"problems,omitempty"`

	buildOnly    bool
	testsByCause map[int32]int
	complete     bool      // it reached its end, and has all its shards
	outcomes     []outcome // by the test's number in the index; may be shorter than the index
}

// Facts lists what ran the tests.
func (r *Run) Facts() []report.Fact { return r.header().Facts() }

func (r *Run) header() *report.Run { return &report.Run{Setup: r.Setup, Devices: r.Devices} }

// Name returns the path of the run's first report.
func (r *Run) Name() string { return r.Reports[0] }

// Of reads the reports and examines them. An error names a report that cannot be used.
func Of(ctx context.Context, inputs []Input) (*Triage, error) {
	t := &Triage{
		FormatVersion: 1, Warnings: []string{}, Causes: []Cause{}, New: []Breakage{}, Flaky: []Flaky{},
		Fixed: []Breakage{}, XFails: []PassingXFail{}, Quarantine: []UnneededEntry{}, NotRun: []NotRun{},
		index: newIndex(),
	}
	sources, err := t.index.readAll(ctx, inputs)
	if err == nil {
		sources, err = t.checkSources(sources)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	t.addMachines(sources)
	t.Red = slices.ContainsFunc(t.Machines, func(m *Machine) bool { return m.Red })
	t.findCauses()
	t.readHistories()
	t.findPassingXFails()
	t.findUnneededEntries()
	t.findNotRun()
	return t, nil
}

// Close releases the logs.
func (t *Triage) Close() { t.index.close() }

// History returns a test's verdict in each of a machine's runs, or "" where the run does not have it.
func (t *Triage) History(m *Machine, fileName string) []runner.Verdict {
	verdicts := make([]runner.Verdict, len(m.Runs))
	if number, known := t.index.numbers[fileName]; known {
		for i, run := range m.Runs {
			verdicts[i] = run.outcomeOf(number).verdict()
		}
	}
	return verdicts
}

// TestNames returns those of all reports, without their devices, sorted.
func (t *Triage) TestNames() []string { return slices.Sorted(slices.Values(t.index.names)) }
