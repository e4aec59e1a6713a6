package features

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/e2elit/e2elit/internal/base/pyregex"
)

// The limits are far above real use; they bound the recursion of the expression compiler.
const (
	maxDepth    = 100
	maxOperands = 10_000
)

var (
	namePattern = regexp.MustCompile(`^(?:[-+=._a-zA-Z0-9]+|\{\{.+?\}\})+`)
	regexPiece  = regexp.MustCompile(`\{\{.+?\}\}`)
)

// An operand is one mention of a feature.
type operand struct {
	name    string
	pattern *pyregex.Pattern // nil for a plain name
	negated bool             // under an odd number of !
}

func (o operand) presentIn(available Set) (bool, error) {
	if o.pattern == nil {
		return o.name == "true" || available.Has(o.name), nil
	}
	for feature := range available {
		if found, err := o.pattern.Search(feature); found || err != nil {
			return found, err
		}
	}
	return o.pattern.Search("true")
}

// A lexer rewrites an expression for expr, with V[i] in place of the i-th name.
// It checks the order of tokens itself, so that errors quote what the user wrote.
type lexer struct {
	source       strings.Builder
	operands     []operand
	afterOperand bool
	nots         int    // the number of ! signs read since the last operand or parenthesis
	groups       []bool // whether each open parenthesis is negated
}

func lex(text string) (source string, operands []operand, err error) {
	var l lexer
	for rest := strings.TrimSpace(text); rest != ""; {
		length, err := l.token(rest)
		if err != nil {
			return "", nil, err
		}
		if len(l.groups)+l.nots > maxDepth || len(l.operands) > maxOperands {
			return "", nil, fmt.Errorf("the limits are %d levels of nesting and %d names", maxDepth, maxOperands)
		}
		rest = strings.TrimSpace(rest[length:])
	}
	switch {
	case !l.afterOperand:
		return "", nil, errors.New("expected a feature name, '!' or '(' at the end")
	case len(l.groups) > 0:
		return "", nil, errors.New("a '(' is never closed")
	}
	return l.source.String(), l.operands, nil
}

func (l *lexer) token(rest string) (length int, err error) {
	if l.afterOperand {
		return l.operator(rest)
	}
	switch rest[0] {
	case '!':
		l.nots++
		return 1, nil
	case '(':
		l.groups = append(l.groups, l.takeNots())
		l.source.WriteByte('(')
		return 1, nil
	}
	name := namePattern.FindString(rest)
	if name == "" {
		return 0, fmt.Errorf("expected a feature name, '!' or '(' at %.40q", rest)
	}
	o := operand{name: name, negated: l.takeNots()}
	if strings.Contains(name, "{{") {
		if o.pattern, err = pyregex.Compile(wholeNameRegex(name)); err != nil {
			return 0, err
		}
	}
	fmt.Fprintf(&l.source, "V[%d]", len(l.operands))
	l.operands = append(l.operands, o)
	l.afterOperand = true
	return len(name), nil
}

// takeNots applies the pending ! signs to the next operand, and reports whether it ends up negated.
func (l *lexer) takeNots() bool {
	negated := l.nots%2 == 1
	l.nots = 0
	if negated {
		l.source.WriteByte('!')
	}
	return negated != (len(l.groups) > 0 && l.groups[len(l.groups)-1])
}

func (l *lexer) operator(rest string) (length int, err error) {
	switch {
	case strings.HasPrefix(rest, "&&"), strings.HasPrefix(rest, "||"):
		l.source.WriteString(" " + rest[:2] + " ")
		l.afterOperand = false
		return 2, nil
	case rest[0] == ')' && len(l.groups) > 0:
		l.groups = l.groups[:len(l.groups)-1]
		l.source.WriteByte(')')
		return 1, nil
	case rest[0] == ')':
		return 0, errors.New("a ')' has no '(' before it")
	}
	return 0, fmt.Errorf("expected '&&' or '||' at %.40q (names are made of letters, digits and -+=._)", rest)
}

func wholeNameRegex(name string) string {
	var regex strings.Builder
	end := 0
	for _, piece := range regexPiece.FindAllStringIndex(name, -1) {
		regex.WriteString(pyregex.Escape(name[end:piece[0]]) + "(?:" + name[piece[0]+2:piece[1]-2] + ")")
		end = piece[1]
	}
	return `\A(?:` + regex.String() + pyregex.Escape(name[end:]) + `)\Z`
}
