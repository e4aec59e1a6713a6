package triage

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
)

// A short form has this many items of a section, and this many tests or causes of an item.
const (
	mostItems = 20
	mostLines = 3
)

// ShortSections returns the sections cut to what a person reads. Each title has the full count.
func (t *Triage) ShortSections() []Section {
	sections := t.Sections()
	for i := range sections {
		s := &sections[i]
		s.Title += fmt.Sprintf(" (%d)", len(s.Items))
		if more := len(s.Items) - mostItems; more > 0 && s.ID != MachinesSection {
			rest := Item{Headline: fmt.Sprintf("and %d more; --html and --json have all", more)}
			s.Items = append(s.Items[:mostItems], rest)
		}
		for j, item := range s.Items {
			if item.ListsTests {
				s.Items[j].Details = slices.Concat(item.Details, someOf(item.Tests))
			}
		}
	}
	return sections
}

func someOf(lines []string) []string {
	if more := len(lines) - mostLines; more > 1 {
		return append(slices.Clone(lines[:mostLines]), fmt.Sprintf("and %d more", more))
	}
	return lines
}

// Verdict is the last line of the text, and the headline of the step summary and the page.
func (t *Triage) Verdict() string {
	var red []string
	for _, m := range t.Machines {
		if m.Red {
			red = append(red, m.Name)
		}
	}
	if len(red) == 0 {
		return "The latest run of every machine is green"
	}
	return "The latest run is red on " + diag.ListSome(red)
}

// WriteText writes the findings for people.
func (t *Triage) WriteText(out io.Writer) error {
	w := bufio.NewWriter(out)
	indented := func(indent, text string) {
		fmt.Fprint(w, indent, strings.ReplaceAll(text, "\n", "\n"+indent+"  "), "\n")
	}
	for _, section := range t.ShortSections() {
		fmt.Fprintf(w, "%s:\n", section.Title)
		for _, item := range section.Items {
			indented("  ", item.Headline)
			for _, detail := range item.Details {
				indented("      ", detail)
			}
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%s.\n", t.Verdict())
	return w.Flush()
}

// WriteQuarantine writes the flaky tests as a file for --quarantine.
func (t *Triage) WriteQuarantine(out io.Writer) error {
	w := bufio.NewWriter(out)
	fmt.Fprintln(w, "# The flaky tests that `e2elit triage` found.")
	byName := func(a, b Flaky) int { return strings.Compare(a.Test, b.Test) }
	for _, flaky := range slices.SortedFunc(slices.Values(t.Flaky), byName) {
		fmt.Fprintf(w, "%s  # failed in %d of %d runs\n", quarantineEntry(flaky.Test), flaky.Failed, flaky.Runs)
	}
	return w.Flush()
}

var globEscaper = strings.NewReplacer(
	`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "#", "?", "\n", "?", "\r", "?", "\t", "?")

// quarantineEntry returns a name as it is or, if it would be read as a glob or a comment, as a glob that matches it.
func quarantineEntry(name string) string {
	if strings.ContainsAny(name, "*?\n\r\t") || strings.Contains(" "+name, " #") {
		return globEscaper.Replace(name)
	}
	return name
}
