package report

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// A Setup says what ran the tests, apart from the devices. It is zero in a report of lit or of the first release.
type Setup struct {
	Host       string            `json:"host,omitempty"`
	System     string            `json:"system,omitempty"`   // as in "linux"
	Compiler   string            `json:"compiler,omitempty"` // the first line of its --version
	Commit     string            `json:"commit,omitempty"`   // of the checkout that holds the suite
	Parameters map[string]string `json:"parameters,omitempty"`
}

// SetupOfHost returns what is known before any suite is read.
func SetupOfHost() Setup {
	host, _ := os.Hostname() // a report does without
	return Setup{Host: host, System: runtime.GOOS}
}

// Add takes in the setup of another suite or shard. Values that differ are all kept.
func (s *Setup) Add(other Setup) {
	s.Host = joinDistinct(s.Host, other.Host)
	s.System = joinDistinct(s.System, other.System)
	s.Compiler = joinDistinct(s.Compiler, other.Compiler)
	s.Commit = joinDistinct(s.Commit, other.Commit)
	for name, value := range other.Parameters {
		if s.Parameters == nil {
			s.Parameters = map[string]string{}
		}
		s.Parameters[name] = joinDistinct(s.Parameters[name], value)
	}
}

func joinDistinct(a, b string) string {
	const separator = " | "
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	}
	values := strings.Split(a+separator+b, separator)
	slices.Sort(values)
	return strings.Join(slices.Compact(values), separator)
}

// A Fact is one thing that is known about what ran the tests.
type Fact struct {
	Name  string
	Value string
	topic string // "devices" or "parameters" for a fact that one run can have and another lack
}

// HostFact is the name of the fact that changes whenever a job gets another runner.
const HostFact = "host"

// Facts lists what the report says about its devices and its setup.
func (r *Run) Facts() []Fact {
	facts := []Fact{{Name: "compiler", Value: r.Setup.Compiler}, {Name: "commit", Value: r.Setup.Commit}}
	add := func(name, value, topic string) {
		if at := slices.IndexFunc(facts, func(f Fact) bool { return f.Name == name }); at >= 0 {
			facts[at].Value = joinDistinct(facts[at].Value, value) // shards may differ
		} else {
			facts = append(facts, Fact{name, value, topic})
		}
	}
	for _, d := range r.Devices {
		hardware := d.Name
		if d.Architecture != "" {
			hardware += " (" + d.Architecture + ")"
		}
		if d.Count > 1 {
			hardware = fmt.Sprintf("%d times %s", d.Count, hardware)
		}
		add("device "+d.Selector, hardware, "devices")
		add("driver of "+d.Selector, d.Driver, "")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Setup.Parameters)) {
		add("parameter "+name, cmp.Or(r.Setup.Parameters[name], `""`), "parameters")
	}
	add(HostFact, r.Setup.Host, "")
	add("system", r.Setup.System, "")
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

// A SetupChange is a fact that differs between two runs. A value is empty if the run lacks the device or parameter.
type SetupChange struct {
	What string `json:"what"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

func (c SetupChange) String() string {
	return fmt.Sprintf("%s: %s -> %s", c.What, cmp.Or(c.Old, "none"), cmp.Or(c.New, "none"))
}

// SetupChanges compares the facts of two runs. What only one of the reports records is no change.
func SetupChanges(before, after *Run) []SetupChange {
	isComparable := map[string]bool{
		"devices":    len(before.Devices) > 0 && len(after.Devices) > 0,
		"parameters": before.Setup.System != "" && after.Setup.System != "",
	}
	oldFacts := before.Facts()
	changes := []SetupChange{}
	for _, now := range after.Facts() {
		at := slices.IndexFunc(oldFacts, func(f Fact) bool { return f.Name == now.Name })
		if at < 0 {
			if isComparable[now.topic] {
				changes = append(changes, SetupChange{What: now.Name, New: now.Value})
			}
			continue
		}
		if old := oldFacts[at]; old.Value != now.Value {
			changes = append(changes, SetupChange{now.Name, old.Value, now.Value})
		}
		oldFacts = slices.Delete(oldFacts, at, at+1)
	}
	for _, gone := range oldFacts {
		if isComparable[gone.topic] {
			changes = append(changes, SetupChange{What: gone.Name, Old: gone.Value})
		}
	}
	return changes
}
