// Package ifblock parses `%if CONDITION %{ ... %} %else %{ ... %}` in a line of text.
// It does not interpret conditions.
package ifblock

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const maxDepth = 100

// A Node is plain text or one %if.
type Node struct {
	// Start and End are the offsets of the plain text or, for a %if, of its condition with the blanks around it.
	Start, End int

	IsIf       bool
	Condition  string
	Then, Else []Node
}

// Has reports whether a line may have a %if. If not, the whole line is plain text.
func Has(line string) bool { return strings.Contains(line, "%if ") }

// Parse returns the nodes of a line. A %% is plain text, and hides the word after it.
func Parse(line string) ([]Node, error) {
	p := parser{line: line}
	return p.block(0)
}

// Walk calls visit for each node in the order of the line, in both branches of every %if.
func Walk(nodes []Node, visit func(Node)) {
	for _, n := range nodes {
		visit(n)
		Walk(n.Then, visit)
		Walk(n.Else, visit)
	}
}

// Choose calls keep with the offsets of each piece of plain text in the branches that holds selects.
func Choose(nodes []Node, holds func(condition string) bool, keep func(start, end int)) {
	for _, n := range nodes {
		switch {
		case !n.IsIf:
			keep(n.Start, n.End)
		case holds(n.Condition):
			Choose(n.Then, holds, keep)
		default:
			Choose(n.Else, holds, keep)
		}
	}
}

type parser struct {
	line   string
	offset int
}

// block reads to the end of the line or, if nested, past the closing %}.
func (p *parser) block(depth int) (nodes []Node, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%%if is nested more than %d deep", maxDepth)
	}
	start := p.offset
	for p.offset < len(p.line) {
		end := p.offset
		switch {
		case p.line[p.offset] != '%':
			p.offset++
		case p.skip("%%"):
		case depth > 0 && p.skip("%}"):
			return append(nodes, Node{Start: start, End: end}), nil
		case p.skip("%if "):
			conditional, err := p.conditional(depth)
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, Node{Start: start, End: end}, conditional)
			start = p.offset
		default:
			p.offset++
		}
	}
	if depth > 0 {
		return nil, errors.New("'%}' is missing at the end of a %if or %else block")
	}
	return append(nodes, Node{Start: start, End: p.offset}), nil
}

// conditional reads what follows "%if ".
func (p *parser) conditional(depth int) (n Node, err error) {
	text, _, found := strings.Cut(p.line[p.offset:], "%{")
	if !found {
		return n, errors.New("'%{' is missing after the condition of a %if")
	}
	n = Node{Start: p.offset, End: p.offset + len(text), IsIf: true, Condition: strings.TrimSpace(text)}
	p.offset = n.End + len("%{")
	if n.Then, err = p.block(depth + 1); err != nil {
		return n, err
	}
	if !p.skipAfterBlanks("%else") {
		return n, nil
	}
	if !p.skipAfterBlanks("%{") {
		return n, errors.New("'%{' is missing after %else")
	}
	n.Else, err = p.block(depth + 1)
	return n, err
}

func (p *parser) skip(prefix string) bool {
	found := strings.HasPrefix(p.line[p.offset:], prefix)
	if found {
		p.offset += len(prefix)
	}
	return found
}

// skipAfterBlanks consumes nothing unless prefix follows the blanks.
func (p *parser) skipAfterBlanks(prefix string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeftFunc(p.line[p.offset:], unicode.IsSpace), prefix)
	if found {
		p.offset = len(p.line) - len(rest)
	}
	return found
}
