package lint

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/vocabulary"
	"github.com/e2elit/e2elit/substitutions"
)

// maxCombinations bounds the combinations of %if conditions that are tried for one line.
// Those with the fewest true conditions come first.
const maxCombinations = 256

// A refusal is one expansion of a line that a run would refuse.
type refusal struct {
	err         error
	inExpansion bool                // the error is of a substitution or a %if, and not of the shell
	taken       []vocabulary.Demand // the value of each %if condition that gives this expansion
}

func (f refusal) holds(condition string) bool {
	return slices.ContainsFunc(f.taken, func(d vocabulary.Demand) bool {
		return d.Holds && d.Expr.String() == condition
	})
}

// checkShellSyntax expands each command with the table of a run, and reports those that the shell would refuse.
func checkShellSyntax(t *test, r reporter) {
	if t.source.Dir.FormatSettings.External && plan.MachineOf(t.source) == nil {
		return // the internal shell does not run it
	}
	table := sync.OnceValue(t.newTable) // a test whose commands are all cached needs none
	var definitions strings.Builder
	check := func(line int, text string) {
		twoPasses := plan.MachineOf(t.source) != nil && strings.Contains(text, sycl.RunMarker)
		t.reportRefusals(r, line, t.folder.refusals(table, definedCommand{definitions.String(), text, twoPasses}))
	}
	for _, d := range t.file.Script {
		if d.Keyword == directives.Run {
			check(d.Line, d.Text)
			continue
		}
		// Python may define other keys on another host, so either directive is taken as the one that fits.
		if table().Define(d.Name, d.Text) != nil && table().Redefine(d.Name, d.Text) != nil {
			return // a run does not get past it either
		}
		fmt.Fprintln(&definitions, d.Name, d.Text)
	}
	for _, d := range t.file.Extra { // RUN-IF lines run last, and so see the final definitions
		if d.Keyword != directives.RunIf {
			continue
		}
		if line, err := directives.ParseRunIf(d.Text); err == nil {
			check(d.Line, line.String())
		}
	}
}

func (t *test) newTable() *substitutions.Table {
	// %T gets a value, because the rule for unknown substitutions reports it already.
	table := substitutions.NewTable(t.folder.substitutions, []substitutions.Entry{{Key: "%T", Value: "T"}})
	table.RecursionLimit = t.source.Dir.RecursionLimit
	return table
}

// A definedCommand is the text of a RUN line together with all the definitions before it.
type definedCommand struct {
	definitions, text string
	twoPasses         bool // it has %{run}, so a run expands it twice
}

// refusals is findRefusals with a cache, because most tests of a folder share their commands.
// The table has to hold the command's definitions.
func (f *folder) refusals(table func() *substitutions.Table, c definedCommand) []refusal {
	if known, ok := f.checkedCommands.Load(c); ok {
		return known.([]refusal)
	}
	refusals := findRefusals(table(), c)
	f.checkedCommands.Store(c, refusals)
	return refusals
}

// findRefusals tries a line with each combination of values of its %if conditions.
func findRefusals(table *substitutions.Table, c definedCommand) (refusals []refusal) {
	queue := [][]string{nil} // each entry lists the conditions to take as true
	for i := 0; i < len(queue); i++ {
		command, taken, err := expandWith(table, c, queue[i])
		if err != nil {
			refusals = append(refusals, refusal{err: err, inExpansion: true, taken: taken})
		} else if err := shell.Check(command); err != nil {
			refusals = append(refusals, refusal{err: err, taken: taken})
		}
		// Adding only conditions after the last true one gives each combination once.
		first := len(taken)
		for first > 0 && !taken[first-1].Holds {
			first--
		}
		for _, next := range taken[first:] {
			if len(queue) < maxCombinations {
				queue = append(queue, append(slices.Clip(queue[i]), next.Expr.String()))
			}
		}
	}
	return refusals
}

// expandWith expands a line with the given conditions true and all others false.
// It also returns each distinct condition that it met, in order, with its value.
func expandWith(
	table *substitutions.Table, c definedCommand, trueConditions []string,
) (command string, taken []vocabulary.Demand, err error) {
	table.Decide = func(expr *features.Expr) bool {
		holds := slices.Contains(trueConditions, expr.String())
		if !slices.ContainsFunc(taken, func(d vocabulary.Demand) bool { return d.Expr.String() == expr.String() }) {
			taken = append(taken, vocabulary.Demand{Expr: expr, Holds: holds})
		}
		return holds
	}
	text := c.text
	if c.twoPasses {
		firstPass := plan.NewFirstPass()
		firstPass.RecursionLimit = table.RecursionLimit
		firstPass.Decide = table.Decide
		if text, err = firstPass.Expand(text, nil); err != nil {
			return "", taken, err
		}
	}
	command, err = table.Expand(text, nil)
	return command, taken, err
}

// reportRefusals reports the first refusal of the command at a line number that a run can meet.
func (t *test) reportRefusals(r reporter, number int, refusals []refusal) {
	if len(refusals) == 0 {
		return
	}
	i := slices.IndexFunc(t.steps, func(step *runline.Step) bool { return step.Line.Number == number })
	if i < 0 || t.steps[i].Err != nil {
		return // checkValid reports why it cannot be read
	}
	step := t.steps[i]
	for _, refused := range refusals {
		if t.canTake(step, refused.taken) {
			at, origin := t.locate(step, refused)
			what := "the shell refuses this line"
			if refused.inExpansion {
				what = "this line cannot be expanded"
			}
			r.add(at, step.Line.Text, "%s %s%s: %v%s",
				step.Line.Keyword, what, describeBranch(refused.taken), refused.err, origin)
			return
		}
	}
}

// everySYCLRun holds in any run of a SYCL suite.
const everySYCLRun = "(linux || windows) && !(linux && windows) && (build-mode || run-mode)"

// canTake reports whether some run of the test gives the %if conditions of a step these values.
func (t *test) canTake(step *runline.Step, taken []vocabulary.Demand) bool {
	if len(taken) == 0 {
		return true
	}
	_, demands := t.runConditions()
	if t.linter.scope == syclSuites {
		demands = append(demands, mustHold(everySYCLRun))
	}
	onDevice := strings.Contains(step.Line.Text, sycl.RunMarker)
	return t.linter.canMeet(onDevice, append(demands, taken...)...)
}

// locate returns the line of a step at which the shell gives up, and a note if that text comes from a definition.
// A fault that only the full expansion shows is put at the step's first line.
func (t *test) locate(step *runline.Step, refused refusal) (at position, note string) {
	text := step.Branch(refused.holds)
	fault, found := errors.AsType[*shell.SyntaxError](shell.Check(text.S))
	if !found {
		return t.at(step.Line.Number), ""
	}
	place := text.Origin(fault.Offset)
	if place.Line == step.Line {
		return positionOf(place), ""
	}
	origin := directives.Position(filepath.Base(place.Line.File), place.Number())
	return t.at(step.Line.Number), fmt.Sprintf(" (in %s, defined at %s)", place.Line.Name, origin)
}

// describeBranch returns a phrase such as " if linux is true and gpu is false", or "" without conditions.
func describeBranch(taken []vocabulary.Demand) string {
	if len(taken) == 0 {
		return ""
	}
	values := make([]string, len(taken))
	for i, demand := range taken {
		values[i] = fmt.Sprintf("%s is %t", demand.Expr, demand.Holds)
	}
	return " if " + strings.Join(values, " and ")
}
