package runline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/directives"
)

// The limits are far above real use. They keep a runaway definition from filling the memory.
const (
	maxDepth = 20
	maxWork  = 16 << 20 // bytes for one test, over all branches
)

var errTooLarge = fmt.Errorf("the test's lines come to more than %d MiB over all their branches; does a substitution contain itself?", maxWork>>20)

// A Step is a command line, with the definitions that are in force filled in.
// Built-in substitutions such as %t stay as they are written.
type Step struct {
	Line       *Line
	Text       Text // with its %if blocks
	Uses       []*Line
	Conditions []Condition
	Commands   []Command // of all branches
	Err        error     // why the line could not be read to its end
}

// Steps returns the commands of a script. The configured definitions come after the test's own.
func Steps(lines, configured []*Line) (steps []*Step) {
	e := expander{own: map[string]*Line{}, configured: configured}
	for _, line := range lines {
		if line.Name != "" {
			e.own[line.Name] = line
			continue
		}
		e.step, e.out = &Step{Line: line}, &builder{}
		if e.step.Err = e.command(line); e.step.Err == nil {
			e.step.Text = e.out.done()
			e.step.Err = e.step.readBranches(&e.work)
		}
		if steps = append(steps, e.step); errors.Is(e.step.Err, errTooLarge) {
			break
		}
	}
	return steps
}

type expander struct {
	own        map[string]*Line
	configured []*Line
	work       int

	step *Step
	out  *builder
}

var startsWithKey = regexp.MustCompile(`^%\{[-\w:]+\}`)

// command writes a RUN-IF line as the %if that it stands for.
func (e *expander) command(line *Line) error {
	from, to := 0, len(line.Text)
	if line.Keyword == directives.Run {
		return e.expand(line, from, to, 0)
	}
	condition, rest, _ := strings.Cut(line.Text, ",")
	command := strings.TrimSpace(rest)
	if strings.TrimSpace(condition) == "" || command == "" {
		return nil // the planner reports it
	}
	from = len(condition) + 1 + strings.Index(rest, command)
	if to = from + len(command); len(command) >= 4 && strings.HasPrefix(command, "%{") && strings.HasSuffix(command, "%}") && !startsWithKey.MatchString(command) {
		from, to = from+2, to-2
	}
	e.out.add("%if "+condition+" %{ ", Place{line, 0})
	err := e.expand(line, from, to, 0)
	e.out.add(" %}", Place{line, 0})
	return err
}

func (e *expander) expand(line *Line, from, to, depth int) error {
	if e.work += 1 + to - from; e.work > maxWork {
		return errTooLarge
	}
	if depth > maxDepth {
		return fmt.Errorf("%s contains itself", line.Name)
	}
	for i := from; i < to; i++ {
		if line.Text[i] != '%' {
			continue
		}
		if strings.HasPrefix(line.Text[i:to], "%%") {
			i++
		} else if definition := e.definitionAt(line.Text[i:to]); definition != nil {
			e.out.add(line.Text[from:i], Place{line, from})
			if !slices.Contains(e.step.Uses, definition) {
				e.step.Uses = append(e.step.Uses, definition)
			}
			if err := e.expand(definition, definition.value, len(definition.Text), depth+1); err != nil {
				return err
			}
			from = i + len(definition.Name)
			i = from - 1
		}
	}
	e.out.add(line.Text[from:to], Place{line, from})
	return nil
}

func (e *expander) definitionAt(text string) *Line {
	if len(e.own) > 0 {
		if definition := e.own[startsWithKey.FindString(text)]; definition != nil {
			return definition
		}
	}
	for _, definition := range e.configured {
		if strings.HasPrefix(text, definition.Name) {
			return definition
		}
	}
	return nil
}
