package explain

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/e2elit/e2elit/internal/base/pyregex"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/substitutions"
)

// An Origin says where a value that the test depends on comes from.
type Origin struct {
	Kind  config.ValueKind `json:"kind"`
	Name  string           `json:"name"`
	Value string           `json:"value"` // "present" or "absent" for a feature
	// From is a configuration file, below the suite's root if it is there, or words such as "the built-in profile".
	From string `json:"from"`
}

// origins covers the features that have been shown and, if the test is executed, its substitutions and variables.
func (e *explainer) origins() (list []Origin) {
	s, dir := e.source.Suite, e.source.Dir
	add := func(kind config.ValueKind, name, value string) {
		list = append(list, Origin{kind, name, value, plan.Relative(s.SourceRoot, s.Origin(dir, kind, name))})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(e.mentioned))) {
		if _, isSet := dir.Value(config.Feature, name); isSet {
			add(config.Feature, name, "present")
		} else if !strings.Contains(name, "{{") && (e.machine == nil || !e.machine.Unknown(name)) {
			add(config.Feature, name, "absent")
		}
	}
	if e.plan.Verdict != "" || e.plan.File == nil {
		return list
	}
	for _, entry := range e.usedSubstitutions() {
		add(config.Substitution, entry.Key, substitutions.Plain(entry.Value))
	}
	for _, name := range dir.Names(config.Variable) {
		add(config.Variable, name, dir.Environment[name])
	}
	return list
}

// usedSubstitutions returns the configured entries whose keys occur in the test's lines, or in the values of those.
func (e *explainer) usedSubstitutions() (used []substitutions.Entry) {
	unused := slices.Clone(e.source.Dir.Substitutions)
	if e.machine != nil {
		unused = append(unused, e.machine.TestSubstitutions(e.plan.Targets, nil, e.source.Dir.Features)...)
	}
	var texts []string
	for _, line := range slices.Concat(e.plan.File.Script, e.plan.File.Extra) {
		texts = append(texts, line.Text)
	}
	text := strings.Join(texts, "\n")
	for {
		at := slices.IndexFunc(unused, func(entry substitutions.Entry) bool { return occursIn(text, entry.Key) })
		if at < 0 {
			return used
		}
		entry := unused[at]
		used = append(used, entry)
		text += "\n" + entry.Value
		unused = slices.DeleteFunc(unused, func(other substitutions.Entry) bool { return other.Key == entry.Key })
	}
}

func occursIn(text, key string) bool {
	pattern, err := pyregex.Compile(key)
	if err != nil {
		return false // the plan reports it
	}
	found, _ := pattern.Search(text)
	return found
}

// writeOrigins leaves the values of the variables to the script, which shows them anyway.
func writeOrigins(out io.Writer, origins []Origin) {
	if len(origins) > 0 {
		fmt.Fprintln(out, "\nWhere the values come from")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	var sources []string
	variables := map[string][]string{}
	for _, o := range origins {
		switch o.Kind {
		case config.Feature:
			fmt.Fprintf(table, "    %s\t%s is %s\n", o.From, o.Name, o.Value)
		case config.Substitution:
			fmt.Fprintf(table, "    %s\t%s => %s\n", o.From, o.Name, oneLine(o.Value))
		case config.Variable:
			if variables[o.From] == nil {
				sources = append(sources, o.From)
			}
			variables[o.From] = append(variables[o.From], "$"+o.Name)
		}
	}
	for _, from := range sources {
		fmt.Fprintf(table, "    %s\t%s\n", from, strings.Join(variables[from], " "))
	}
	_ = table.Flush() // an error is reported when out is flushed
}
