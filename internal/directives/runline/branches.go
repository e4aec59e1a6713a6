package runline

import (
	"fmt"
	"maps"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/ifblock"
)

// A Condition is that of one %if.
type Condition struct {
	Expr *features.Expr
	At   Place
}

// A choice holds the conditions that are taken as true.
type choice map[string]bool

func (c choice) holds(condition string) bool { return c[condition] }

// readBranches finds the commands of the line with every condition false, and then once for each
// %if, with it and those around it true. That reaches every branch without trying every combination.
// It adds the bytes that it reads to work.
func (s *Step) readBranches(work *int) (err error) {
	if !ifblock.Has(s.Text.S) {
		s.Commands = commandsOf(s.Text)
		return nil
	}
	if s.nodes, err = ifblock.Parse(s.Text.S); err != nil {
		return err
	}
	if err := s.readConditions(); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, taken := range appendChoices([]choice{nil}, s.nodes, choice{}) {
		*work += len(s.Text.S)
		if *work > maxWork {
			return errTooLarge
		}
		branch := s.Branch(taken.holds)
		if key := fmt.Sprint(branch.spans, len(branch.S)); !seen[key] {
			seen[key] = true
			s.Commands = append(s.Commands, commandsOf(branch)...)
		}
	}
	return nil
}

// readConditions stops at the first that is malformed.
func (s *Step) readConditions() (err error) {
	ifblock.Walk(s.nodes, func(n ifblock.Node) {
		if !n.IsIf || err != nil {
			return
		}
		var expr *features.Expr
		if expr, err = features.Parse(n.Condition); err == nil {
			s.Conditions = append(s.Conditions, Condition{expr, s.Text.Origin(n.Start)})
		}
	})
	if err != nil {
		return fmt.Errorf("%%if: %w", err)
	}
	return nil
}

func appendChoices(choices []choice, nodes []ifblock.Node, outer choice) []choice {
	for _, n := range nodes {
		if n.IsIf {
			inner := maps.Clone(outer)
			inner[n.Condition] = true
			choices = appendChoices(append(choices, inner), n.Then, inner)
			choices = appendChoices(choices, n.Else, outer)
		}
	}
	return choices
}

// Branch returns the step's text with each %if replaced by the block that holds selects.
func (s *Step) Branch(holds func(condition string) bool) Text {
	if s.nodes == nil {
		return s.Text
	}
	var b builder
	ifblock.Choose(s.nodes, holds, func(start, end int) { b.copy(s.Text, start, end) })
	return b.done()
}

// CommandsIf returns the commands of the branch that holds selects.
func (s *Step) CommandsIf(holds func(*features.Expr) bool) []Command {
	if s.nodes == nil || s.Err != nil {
		return s.Commands
	}
	return commandsOf(s.Branch(func(condition string) bool {
		expr, err := features.Parse(condition)
		return err == nil && holds(expr)
	}))
}
