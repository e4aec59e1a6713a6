package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
)

// A Cause is the entry of a directive that decided something.
type Cause struct {
	Keyword   string
	Condition directives.Condition
	Detail    string // replaces "holds" or "does not hold"; for a driver directive, it says what the device has
}

// Describe puts the cause into one line. A file below root is named relative to it.
func (c *Cause) Describe(root string) string {
	outcome := "holds"
	switch {
	case c.Detail != "":
		outcome = c.Detail
	case c.Keyword == directives.Requires:
		outcome = "does not hold"
	}
	position := directives.Position(Relative(root, c.Condition.File), c.Condition.Line)
	return fmt.Sprintf("%s %s %s (%s)", c.Keyword, c.Condition.Text, outcome, position)
}

// Relative names a file below root by its slash-separated path from there.
func Relative(root, file string) string {
	return filepath.ToSlash(strings.TrimPrefix(file, root+string(filepath.Separator)))
}

// A Check is a condition that was evaluated, with its value.
type Check struct {
	Cause Cause
	Truth features.Truth
	// Unknown tells the names that were neither present nor absent. It is nil if all were known.
	Unknown func(name string) bool
}

// An evaluator evaluates conditions against one set of features, and records each as a Check.
type evaluator struct {
	available features.Set
	unknown   func(name string) bool // nil for two-valued logic
	checks    []Check
	err       error
}

// find evaluates all entries of a list, and returns those whose value is want.
func (e *evaluator) find(keyword string, list []directives.Condition, want features.Truth) (found []Cause) {
	for _, condition := range list {
		truth := e.evaluate(keyword, condition)
		cause := Cause{Keyword: keyword, Condition: condition}
		e.checks = append(e.checks, Check{cause, truth, e.unknown})
		if truth == want {
			found = append(found, cause)
		}
	}
	return found
}

func (e *evaluator) evaluate(keyword string, condition directives.Condition) features.Truth {
	if condition.Expr == nil { // XFAIL: *
		return features.True
	}
	truth, err := condition.Expr.EvalPartial(e.available, e.unknown)
	if err != nil {
		e.err = &directives.Error{File: condition.File, Line: condition.Line, Keyword: keyword, Err: err}
	}
	return truth
}

func anyUnknown(checks []Check) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.Truth == features.Unknown })
}

func firstOf(causes []Cause) *Cause {
	if len(causes) == 0 {
		return nil
	}
	return &causes[0]
}

func textsOf(causes []Cause) []string {
	texts := make([]string, len(causes))
	for i, cause := range causes {
		texts[i] = cause.Condition.Text
	}
	return texts
}
