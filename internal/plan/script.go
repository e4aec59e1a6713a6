package plan

import (
	"fmt"
	"path"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/runner"
	"github.com/e2elit/e2elit/substitutions"
)

const preambleKeyword = "preamble command line"

// newTable returns the test's substitutions in lit's order, followed by the format's own.
func (d *draft) newTable(last []substitutions.Entry) *substitutions.Table {
	dir := d.source.Dir
	d.TempBase = d.source.TempBase()
	builtins := substitutions.Builtins(substitutions.Paths{Source: d.Test.File, TempBase: d.TempBase, ExternalShell: dir.Format.External})
	table := substitutions.NewTable(dir.Format.Substitutions, dir.Substitutions, builtins, last)
	table.RecursionLimit = dir.RecursionLimit
	return table
}

// expand applies each definition in turn, hands each command to add, and completes the plan.
func (d *draft) expand(table *substitutions.Table, script []directives.Directive, add func(directives.Directive) error) error {
	for _, directive := range script {
		var err error
		switch directive.Keyword {
		case directives.Define:
			err = table.Define(directive.Name, directive.Text)
		case directives.Redefine:
			err = table.Redefine(directive.Name, directive.Text)
		default:
			err = add(directive)
		}
		if err != nil {
			return &directives.Error{File: d.Test.File, Line: directive.Line, Keyword: directive.Keyword, Err: err}
		}
	}
	dir := d.source.Dir
	d.Dir, d.Pipefail = d.source.WorkDir(), dir.Pipefail
	d.Env = append(environ.With(dir.Env, d.Planner.TempVariables...), "LIT_CURRENT_TESTCASE="+d.source.Name())
	for _, retries := range []*int{dir.Retries, d.File.Retries} {
		if retries != nil {
			d.Retries = *retries
		}
	}
	return nil
}

func (d *draft) addStep(from directives.Directive, step runner.Step) {
	step.Label, step.Line = from.Keyword, from.Line
	if from.Line > 0 {
		step.Label = fmt.Sprintf("%s at line %d", from.Keyword, from.Line)
	}
	if machine := d.source.Suite.Machine; machine != nil && d.source.Dir.Format.Kind == config.SYCLFormat {
		step.Compiles = strings.Contains(step.Command, machine.Values["dpcpp_compiler"])
	}
	if d.Planner.PerTestCoverage && step.Command != "" {
		name := path.Base(d.source.Path)
		profile := fmt.Sprintf("%s%d.profraw", strings.TrimSuffix(name, path.Ext(name)), len(d.Steps))
		export := "export LLVM_PROFILE_FILE=" + words.Quote(profile) + "; "
		step.Command = export + step.Command
		for i := range step.Placements {
			step.Placements[i].Command = export + step.Placements[i].Command
		}
	}
	d.Steps = append(d.Steps, step)
}
