package features

import (
	"fmt"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
)

// A Truth is the value of an expression when some features may be unknown.
type Truth int

// The three values.
const (
	False Truth = iota
	Unknown
	True
)

// An Expr is a parsed expression. It is immutable, so one value serves every test and device at once.
type Expr struct {
	text     string
	operands []operand
	program  *vm.Program
}

// variables is what a compiled expression sees: the value of each operand, in order.
type variables struct{ V []bool }

var parsed sync.Map // text to *Expr

// Parse reads an expression in lit's grammar: names, {{regex}} pieces, !, &&, || and parentheses.
// Each distinct text is compiled once.
func Parse(text string) (*Expr, error) {
	if known, ok := parsed.Load(text); ok {
		return known.(*Expr), nil
	}
	source, operands, err := lex(text)
	if err != nil {
		return nil, fmt.Errorf("in %.200q: %w", text, err)
	}
	program, err := expr.Compile(source, expr.Env(variables{}), expr.AsBool(), expr.Optimize(false), expr.MaxNodes(0))
	if err != nil {
		return nil, fmt.Errorf("in %.200q: %w", text, err)
	}
	e := &Expr{text, operands, program}
	parsed.Store(text, e)
	return e, nil
}

// String returns the expression as it was written.
func (e *Expr) String() string { return e.text }

// Names returns every mention of a feature, in order and as written, {{regex}} pieces included.
func (e *Expr) Names() []string {
	names := make([]string, len(e.operands))
	for i, o := range e.operands {
		names[i] = o.name
	}
	return names
}

// PositiveNames is like [Expr.Names], but leaves out each mention that is under an odd number of "!".
func (e *Expr) PositiveNames() []string {
	var names []string
	for _, o := range e.operands {
		if !o.negated {
			names = append(names, o.name)
		}
	}
	return names
}

// Eval reports whether the expression holds. The feature "true" is always available.
// It fails only if a {{regex}} takes too long to match.
func (e *Expr) Eval(available Set) (bool, error) {
	truth, err := e.EvalPartial(available, nil)
	return truth == True, err
}

// EvalPartial evaluates in three-valued logic. A name for which unknown returns true
// is neither present nor absent; a nil function means that all names are known.
func (e *Expr) EvalPartial(available Set, unknown func(name string) bool) (Truth, error) {
	// Give each unknown operand first the value that works against the expression, then the
	// value that works for it. The result is known exactly when the two evaluations agree.
	values := make([]bool, len(e.operands))
	var unknowns []int
	for i, o := range e.operands {
		if unknown != nil && unknown(o.name) {
			values[i] = o.negated
			unknowns = append(unknowns, i)
			continue
		}
		var err error
		if values[i], err = o.presentIn(available); err != nil {
			return False, err
		}
	}
	if holds, err := e.run(values); holds || err != nil {
		return True, err
	}
	if len(unknowns) == 0 {
		return False, nil
	}
	for _, i := range unknowns {
		values[i] = !values[i]
	}
	if holds, err := e.run(values); holds || err != nil {
		return Unknown, err
	}
	return False, nil
}

func (e *Expr) run(values []bool) (bool, error) {
	result, err := expr.Run(e.program, variables{values})
	return result == true, err
}
