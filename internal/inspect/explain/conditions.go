package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/sycl"
)

// A Candidate is a device or, in build-only, a target.
type Candidate struct {
	Name      string   `json:"name"`
	Target    string   `json:"target"`
	Covers    []string `json:"covers,omitempty"`
	Chosen    bool     `json:"chosen"`
	Undecided bool     `json:"undecided"`
	// Reason is what left it out or, if it is chosen, what makes its failure expected.
	Reason     string      `json:"reason,omitempty"`
	Conditions []Condition `json:"conditions"`
}

// A Condition is one entry of a directive, with its value.
type Condition struct {
	Keyword string `json:"keyword"`
	Text    string `json:"text"`
	File    string `json:"file"`           // below the suite's root, if it is there
	Line    int    `json:"line,omitempty"` // 0 for an entry of a configuration
	Value   string `json:"value"`          // "true", "false" or "unknown"
	Detail  string `json:"detail,omitempty"`
	// Decisive says that it left the candidate out, or makes its failure expected.
	Decisive bool      `json:"decisive"`
	Features []Feature `json:"features"`
}

// A Feature is a name in a condition.
type Feature struct {
	Name  string `json:"name"`
	State string `json:"state"` // "present", "absent" or "unknown"
}

// A Branch is a %if.
type Branch struct {
	Line      int       `json:"line"`
	Condition string    `json:"condition"`
	Device    string    `json:"device,omitempty"`
	Taken     bool      `json:"taken"`
	Features  []Feature `json:"features"`
}

var (
	truthWords = [...]string{features.False: "false", features.Unknown: "unknown", features.True: "true"}
	stateWords = [...]string{features.False: "absent", features.Unknown: "unknown", features.True: "present"}
)

func (e *explainer) candidates() []Candidate {
	list := []Candidate{}
	for i := range e.plan.Candidates {
		c := &e.plan.Candidates[i]
		shown := Candidate{
			Name: c.Name, Target: c.Target, Covers: covers(c.Device),
			Chosen: c.Chosen, Undecided: c.Undecided, Conditions: e.conditions(c.Checks, c),
		}
		if c.Cause != nil {
			shown.Reason = c.Cause.Describe(e.source.Suite.SourceRoot)
		}
		list = append(list, shown)
	}
	for _, d := range e.plan.RemovedDevices {
		list = append(list, Candidate{
			Name: d.Name, Target: d.Target, Covers: covers(d),
			Reason: "a lit.local.cfg takes it out of config.sycl_devices", Conditions: []Condition{},
		})
	}
	return list
}

// covers names the listed devices behind a selector, which may be nil.
func covers(d *sycl.Device) (units []string) {
	if d != nil {
		for _, unit := range d.Devices {
			units = append(units, unit.String())
		}
	}
	return units
}

// conditions presents the checks of a candidate or, if that is nil, of the whole test.
func (e *explainer) conditions(checks []plan.Check, c *plan.Candidate) []Condition {
	if c == nil {
		c = &plan.Candidate{Features: e.source.Dir.Features}
	}
	isCause := func(check plan.Check) bool {
		return c.Cause != nil && c.Cause.Keyword == check.Cause.Keyword && c.Cause.Condition == check.Cause.Condition
	}
	if c.Cause != nil && !slices.ContainsFunc(checks, isCause) { // a driver version or a triple
		checks = append(slices.Clip(checks), plan.Check{Cause: *c.Cause, Truth: features.False})
	}
	list := []Condition{}
	for _, check := range checks {
		condition := check.Cause.Condition
		shown := Condition{
			Keyword:  check.Cause.Keyword,
			Text:     condition.Text,
			File:     plan.Relative(e.source.Suite.SourceRoot, condition.File),
			Line:     condition.Line,
			Value:    truthWords[check.Truth],
			Detail:   check.Cause.Detail,
			Decisive: isCause(check),
			Features: e.features(condition.Expr, c.Features, check.Unknown),
		}
		if shown.Decisive {
			shown.Detail = c.Cause.Detail
		}
		list = append(list, shown)
	}
	return list
}

// features gives the state of each name in an expression, which may be nil.
func (e *explainer) features(expr *features.Expr, available features.Set, unknown func(string) bool) []Feature {
	list := []Feature{}
	if expr == nil {
		return list
	}
	for _, name := range expr.Names() {
		alone, err := features.Parse(name) // it may be a pattern
		if err != nil || slices.ContainsFunc(list, func(f Feature) bool { return f.Name == name }) {
			continue
		}
		truth, _ := alone.EvalPartial(available, unknown) // the plan has any error
		list = append(list, Feature{name, stateWords[truth]})
		e.mentioned = append(e.mentioned, name)
	}
	return list
}

func (e *explainer) branches() (list []Branch) {
	for _, b := range e.plan.Branches {
		shown := Branch{Line: b.Line, Condition: strings.TrimSpace(b.Condition.String()), Taken: b.Taken}
		unknown := func(name string) bool { return e.machine.OpenInListing(b.Device, name) }
		shown.Features = e.features(b.Condition, b.Features, unknown)
		if b.Device != nil {
			shown.Device = b.Device.Name
		}
		if !slices.ContainsFunc(list, func(o Branch) bool {
			return o.Line == shown.Line && o.Condition == shown.Condition && o.Device == shown.Device
		}) {
			list = append(list, shown)
		}
	}
	slices.SortStableFunc(list, func(a, b Branch) int { return cmp.Compare(a.Line, b.Line) })
	return list
}
