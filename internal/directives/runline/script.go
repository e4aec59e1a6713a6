package runline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/ifblock"
	"github.com/e2elit/e2elit/internal/directives"
)

// The limits are far above real use. They keep a recursive definition from filling the memory.
const (
	maxDepth = 20
	maxWork  = 16 << 20 // bytes for one test, over all branches
)

var errTooLarge = fmt.Errorf("the test's lines come to more than %d MiB over all their branches; "+
	"does a substitution contain itself?", maxWork>>20)

// A Step is a command line, with the definitions that are in force filled in.
// Built-in substitutions such as %t stay as they are written.
type Step struct {
	Line       *Line
	Text       Text    // with its %if blocks
	Uses       []*Line // the definitions that were filled in
	Conditions []Condition
	Commands   []Command // of all branches
	Err        error     // why the line could not be read to its end

	nodes []ifblock.Node // of Text; nil if it has no %if
}

// Steps returns the commands of a script. The test's own definitions win over the configured ones.
func Steps(lines, configured []*Line) (steps []*Step) {
	e := expander{own: map[string]*Line{}, configured: configured}
	for _, line := range lines {
		if line.Name != "" {
			e.own[line.Name] = line
			continue
		}
		step := e.readStep(line)
		steps = append(steps, step)
		if errors.Is(step.Err, errTooLarge) {
			break
		}
	}
	return steps
}

// An expander fills definitions into commands, and records where each piece of the result is written.
type expander struct {
	own        map[string]*Line
	configured []*Line
	work       int // the bytes read so far

	// The step being read.
	step *Step
	out  *builder
}

func (e *expander) readStep(line *Line) *Step {
	e.step = &Step{Line: line}
	e.out = &builder{}
	e.step.Err = e.expandCommand(line)
	if e.step.Err == nil {
		e.step.Text = e.out.done()
		e.step.Err = e.step.readBranches(&e.work)
	}
	return e.step
}

func (e *expander) expandCommand(line *Line) error {
	if line.Keyword == directives.Run {
		return e.expand(line, 0, len(line.Text), 0)
	}
	runIf, err := directives.ParseRunIf(line.Text)
	if err != nil {
		return err
	}
	e.out.add(runIf.Before, Place{line, 0})
	err = e.expand(line, runIf.CommandStart, runIf.CommandStart+len(runIf.Command), 0)
	e.out.add(runIf.After, Place{line, 0})
	return err
}

func (e *expander) expand(line *Line, from, to, depth int) error {
	e.work += 1 + to - from
	if e.work > maxWork {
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
			if err := e.expand(definition, definition.valueStart, len(definition.Text), depth+1); err != nil {
				return err
			}
			from = i + len(definition.Name)
			i = from - 1
		}
	}
	e.out.add(line.Text[from:to], Place{line, from})
	return nil
}

var startsWithKey = regexp.MustCompile(`^%\{[-\w:]+\}`)

// definitionAt returns the definition whose name text starts with, or nil.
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
