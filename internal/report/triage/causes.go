package triage

import (
	"slices"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/cause"
	"github.com/e2elit/e2elit/runner"
)

// A Cause is a group of failures in the machines' latest runs. Its message is that of the example.
type Cause struct {
	cause.Cause
	Tests   []string `json:"tests"`
	Example Example  `json:"example"`
	// Machines have the failure. NotOn ran at least one of the tests, and do not.
	Machines    []string `json:"machines"`
	NotOn       []string `json:"not_on"`
	Everywhere  bool     `json:"everywhere"` // NotOn is empty
	Devices     []string `json:"devices,omitempty"`
	Quarantined bool     `json:"quarantined,omitempty"` // all of the failures are
}

// An Example is one failure of a group.
type Example struct {
	Test    string `json:"test"`
	Machine string `json:"machine"`
	Rerun   string `json:"rerun,omitempty"`
}

func (t *Triage) findCauses() {
	var failures []*report.Test
	machineOf := map[*report.Test]*Machine{}
	for _, m := range t.Machines {
		for _, test := range m.Tests {
			if test.Cause != nil {
				failures = append(failures, test)
				machineOf[test] = m
			}
		}
	}
	for _, group := range report.GroupByCause(failures) {
		example := group.Tests[0]
		c := Cause{
			Cause: *group.Cause, Tests: group.Files(), Devices: group.Devices(), NotOn: []string{},
			Example:     Example{example.Name(), machineOf[example].Name, example.Rerun},
			Quarantined: group.IsQuarantined(),
		}
		for _, m := range t.Machines {
			if slices.ContainsFunc(group.Tests, func(test *report.Test) bool { return machineOf[test] == m }) {
				c.Machines = append(c.Machines, m.Name)
			} else if t.couldHaveShown(m.Latest(), &c) {
				c.NotOn = append(c.NotOn, m.Name)
			}
		}
		c.Everywhere = len(c.NotOn) == 0
		t.Causes = append(t.Causes, c)
	}
}

// couldHaveShown reports whether a run took one of a cause's tests as far as the cause's phase.
func (t *Triage) couldHaveShown(run *Run, c *Cause) bool {
	needsDevice := c.Phase == runner.PhaseRun
	return slices.ContainsFunc(c.Tests, func(name string) bool {
		o := run.outcomeOf(t.index.numbers[name])
		return o.ran() && (!needsDevice || !run.buildOnly && !o.inBuild)
	})
}
