package selection

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/report/history"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/runner"
)

// facts are what a query sees of one test.
type facts struct {
	Path     string   `expr:"path"`
	Requires []string `expr:"requires"`
	Verdict  string   `expr:"verdict"`
	Failed   bool     `expr:"failed"`
	Duration float64  `expr:"duration"` // seconds
}

var factNames = []string{"path", "requires", "verdict", "failed", "duration"}

// A Query is the expression of --select.
type Query struct {
	program *vm.Program
	uses    mentions
}

// ParseQuery compiles an expression. Its error points at the fault.
func ParseQuery(text string) (*Query, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New(`it needs an expression, such as: path startsWith "USM/" && duration < 10`)
	}
	q := &Query{}
	var err error
	q.program, err = expr.Compile(text,
		expr.Env(facts{}), expr.AsBool(), expr.DisableBuiltin("duration"), expr.Patch(&q.uses))
	if err != nil {
		return nil, withAdvice(err)
	}
	for _, word := range q.uses.verdicts {
		if known := verdictNames(); word != "" && !slices.Contains(known, word) {
			return nil, fmt.Errorf("%q is not a verdict; they are %s%s",
				word, strings.Join(known, ", "), diag.Hint(strings.ToUpper(word), known))
		}
	}
	return q, nil
}

func verdictNames() (names []string) {
	for _, verdict := range history.Verdicts {
		names = append(names, string(verdict))
	}
	return names
}

// withAdvice adds to an error of expr what the user can write.
func withAdvice(err error) error {
	const types = "path and verdict are strings, requires is a list of strings, " +
		"failed is true or false, and duration is in seconds"
	fault, located := errors.AsType[*file.Error](err)
	if !located {
		return fmt.Errorf("%w\n  It must be true or false for each test; %s", err, types)
	}
	// expr has no type for this error, and only the advice depends on its text.
	if name, unknown := strings.CutPrefix(fault.Message, "unknown name "); unknown {
		return fmt.Errorf("%w\n  The names are %s, and text goes in quotes%s",
			err, strings.Join(factNames, ", "), diag.Hint(name, factNames))
	}
	return fmt.Errorf("%w\n  The language is expr; %s", err, types)
}

// mentions collects the names in an expression, and the strings that it compares with verdict.
type mentions struct{ names, verdicts []string }

// Visit implements ast.Visitor.
func (m *mentions) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		m.names = append(m.names, n.Value)
	case *ast.BinaryNode:
		if slices.Contains([]string{"==", "!=", "in"}, n.Operator) {
			m.compare(n.Left, n.Right)
			m.compare(n.Right, n.Left)
		}
	}
}

func (m *mentions) compare(subject, other ast.Node) {
	if name, ok := subject.(*ast.IdentifierNode); !ok || name.Value != "verdict" {
		return
	}
	switch n := other.(type) {
	case *ast.StringNode:
		m.verdicts = append(m.verdicts, n.Value)
	case *ast.ArrayNode:
		for _, element := range n.Nodes {
			m.compare(subject, element)
		}
	}
}

// usesHistory reports whether the answer can differ from one machine, or one moment, to the next.
func (q *Query) usesHistory() bool {
	return slices.ContainsFunc(q.uses.names, func(name string) bool {
		return name == "verdict" || name == "failed" || name == "duration" || name == "$env"
	})
}

// matches reads the test's file only if the expression needs it.
func (q *Query) matches(item *Item, requirements func(*suite.Test) []directives.Condition) (bool, error) {
	last := item.Last
	if last.Verdict == "" && last.Failed { // recorded by lit
		last.Verdict = runner.Fail
	}
	f := facts{
		Path: item.Test.Path, Verdict: string(last.Verdict), Failed: last.Failed, Duration: last.Elapsed.Seconds(),
	}
	if slices.Contains(q.uses.names, "requires") || slices.Contains(q.uses.names, "$env") {
		for _, condition := range requirements(item.Test) {
			f.Requires = append(f.Requires, condition.Expr.PositiveNames()...)
		}
	}
	answer, err := expr.Run(q.program, f)
	if err != nil {
		return false, fmt.Errorf("--select, for %s: %w", item.Name, err)
	}
	holds, _ := answer.(bool) // expr.AsBool lets nothing else through but nil
	return holds, nil
}
