package runline

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/e2elit/e2elit/features"
)

const maxIfDepth = 100

// A Condition is that of one %if.
type Condition struct {
	Expr *features.Expr
	At   Place
}

// A node is a run of text or, if it has a condition, a %if.
type node struct {
	from, to        int
	condition       string
	then, otherwise []node
}

// A choice holds the conditions that are taken as true.
type choice map[string]bool

// readBranches finds the commands of the line with every condition false, and then once for each
// %if, with it and those around it true. That reaches every branch without trying every combination.
func (s *Step) readBranches(work *int) error {
	if !strings.Contains(s.Text.S, "%if ") {
		s.Commands = split(s.Text)
		return nil
	}
	p := ifParser{step: s, text: s.Text.S}
	nodes, err := p.block(0)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, taken := range appendChoices([]choice{nil}, nodes, choice{}) {
		if *work += len(s.Text.S); *work > maxWork {
			return errTooLarge
		}
		var b builder
		b.follow(s.Text, nodes, taken)
		if key := fmt.Sprint(b.spans, b.text.Len()); !seen[key] {
			seen[key] = true
			s.Commands = append(s.Commands, split(b.done())...)
		}
	}
	return nil
}

func appendChoices(choices []choice, nodes []node, outer choice) []choice {
	for _, n := range nodes {
		if n.condition != "" {
			inner := maps.Clone(outer)
			inner[n.condition] = true
			choices = appendChoices(append(choices, inner), n.then, inner)
			choices = appendChoices(choices, n.otherwise, outer)
		}
	}
	return choices
}

func (b *builder) follow(t Text, nodes []node, taken choice) {
	for _, n := range nodes {
		switch {
		case n.condition == "":
			b.copy(t, n.from, n.to)
		case taken[n.condition]:
			b.follow(t, n.then, taken)
		default:
			b.follow(t, n.otherwise, taken)
		}
	}
}

type ifParser struct {
	step *Step
	text string
	at   int
}

// block reads to the end of the line or, if nested, past the closing %}.
func (p *ifParser) block(depth int) (nodes []node, err error) {
	if depth > maxIfDepth {
		return nil, fmt.Errorf("%%if is nested more than %d deep", maxIfDepth)
	}
	from := p.at
	for p.at < len(p.text) {
		switch to := p.at; {
		case p.skip("%%"):
		case depth > 0 && p.skip("%}"):
			return append(nodes, node{from: from, to: to}), nil
		case p.skip("%if "):
			conditional, err := p.conditional(depth)
			if err != nil {
				return nil, err
			}
			nodes, from = append(nodes, node{from: from, to: to}, conditional), p.at
		default:
			p.at++
		}
	}
	if depth > 0 {
		return nil, errors.New("'%}' is missing at the end of a %if or %else block")
	}
	return append(nodes, node{from: from, to: p.at}), nil
}

func (p *ifParser) conditional(depth int) (n node, err error) {
	text, _, found := strings.Cut(p.text[p.at:], "%{")
	if !found {
		return n, errors.New("'%{' is missing after the condition of a %if")
	}
	n.condition = strings.TrimSpace(text)
	expr, err := features.Parse(n.condition)
	if err != nil {
		return n, fmt.Errorf("%%if: %w", err)
	}
	p.step.Conditions = append(p.step.Conditions, Condition{expr, p.step.Text.Origin(p.at)})
	p.at += len(text) + len("%{")
	if n.then, err = p.block(depth + 1); err != nil {
		return n, err
	}
	end := p.at
	if p.skipBlanks(); !p.skip("%else") {
		p.at = end
		return n, nil
	}
	if p.skipBlanks(); !p.skip("%{") {
		return n, errors.New("'%{' is missing after %else")
	}
	n.otherwise, err = p.block(depth + 1)
	return n, err
}

func (p *ifParser) skip(prefix string) bool {
	found := strings.HasPrefix(p.text[p.at:], prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

func (p *ifParser) skipBlanks() {
	for p.at < len(p.text) && isBlank(p.text[p.at]) {
		p.at++
	}
}
