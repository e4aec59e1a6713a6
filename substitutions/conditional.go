package substitutions

import (
	"fmt"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/ifblock"
)

// resolveIfs replaces each `%if COND %{ A %} %else %{ B %}` of a line with A or B.
// It also returns the first word such as "%iface", which is an error unless a substitution replaces it.
func (t *Table) resolveIfs(line string, available features.Set) (resolved, strayIf string, err error) {
	if !ifblock.Has(line) {
		return line, "", nil
	}
	nodes, err := ifblock.Parse(line)
	if err != nil {
		return "", "", err
	}
	truth := map[string]bool{} // also of the conditions in dropped branches, which have to be valid too
	ifblock.Walk(nodes, func(n ifblock.Node) {
		if n.IsIf && err == nil {
			truth[n.Condition], err = t.evaluate(n.Condition, available)
		}
		if at := strings.Index(line[n.Start:n.End], "%if"); at >= 0 && strayIf == "" {
			strayIf, _, _ = strings.Cut(line[n.Start+at:], " ")
		}
	})
	if err != nil {
		return "", "", fmt.Errorf("%%if: %w", err)
	}
	var out strings.Builder
	holds := func(condition string) bool { return truth[condition] }
	ifblock.Choose(nodes, holds, func(start, end int) { out.WriteString(line[start:end]) })
	return out.String(), strayIf, nil
}

func (t *Table) evaluate(text string, available features.Set) (bool, error) {
	condition, err := features.Parse(text)
	if err != nil {
		return false, err
	}
	if t.OnCondition != nil {
		t.OnCondition(condition)
	}
	if t.Decide != nil {
		return t.Decide(condition), nil
	}
	return condition.Eval(available)
}
