package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
	"github.com/e2elit/e2elit/substitutions"
)

// newTable returns the test's substitutions in lit's order, followed by the format's own.
func (d *draft) newTable(ofFormat []substitutions.Entry) *substitutions.Table {
	dir := d.test.Dir
	d.plan.TempBase = d.test.TempBase()
	builtins := substitutions.Builtins(substitutions.Paths{
		Source: d.plan.Test.File, TempBase: d.plan.TempBase, ExternalShell: dir.FormatSettings.External,
		ForwardSlashes: d.planner.inputs.ForwardSlashes, PercentT: dir.PercentT,
	})
	table := substitutions.NewTable(dir.FormatSettings.Substitutions, dir.Substitutions, builtins, ofFormat)
	table.RecursionLimit = dir.RecursionLimit
	return table
}

// NewFirstPass returns the table for the first of the two passes over a %{run} line. It leaves every key,
// %T included, to the second.
func NewFirstPass() *substitutions.Table {
	return substitutions.NewTable([]substitutions.Entry{{Key: "%T", Value: "%%T"}})
}

// expandScript goes through a script in order. It applies each definition to the table, and hands each command
// line to addLine. Then it sets the directory and the environment that the commands run in.
func (d *draft) expandScript(
	table *substitutions.Table, script []directives.Directive, addLine func(directives.Directive) error,
) error {
	for _, directive := range script {
		var err error
		switch directive.Keyword {
		case directives.Define:
			err = table.Define(directive.Name, directive.Text)
		case directives.Redefine:
			err = table.Redefine(directive.Name, directive.Text)
		default:
			err = addLine(directive)
		}
		if err != nil {
			return &directives.Error{File: d.plan.Test.File, Line: directive.Line, Keyword: directive.Keyword, Err: err}
		}
	}
	dir := d.test.Dir
	d.plan.Dir = d.test.WorkDir()
	d.plan.Pipefail = dir.Pipefail
	d.plan.Env = environ.With(dir.Env, d.planner.inputs.Variables...)
	d.plan.Env = append(d.plan.Env, "LIT_CURRENT_TESTCASE="+d.test.Name())
	if retries := cmp.Or(d.plan.File.Retries, dir.Retries); retries != nil {
		d.plan.Retries = *retries
	}
	return nil
}

// addStep appends the step for an expanded line.
func (d *draft) addStep(from directives.Directive, step runner.Step) {
	step.Line = from.Line
	step.Label = from.Keyword
	if from.Line > 0 {
		step.Label = fmt.Sprintf("%s at line %d", from.Keyword, from.Line)
	}
	if d.planner.options.PerTestCoverage && step.Command != "" {
		d.addProfileVariable(&step)
	}
	if d.plan.Interpreter == runner.InternalShell {
		line, err := shell.Parse(step.Command)
		if err == nil {
			step.Compiles = callsCompiler(MachineOf(d.test), line)
		} else if d.syntaxError == nil {
			d.syntaxError = &syntaxError{file: d.plan.Test.File, step: step, err: err}
		}
	}
	d.plan.Steps = append(d.plan.Steps, step)
}

func callsCompiler(machine *sycl.Machine, line *shell.Line) bool {
	return machine != nil && slices.ContainsFunc(line.Commands(), machine.CallsCompiler)
}

// addProfileVariable gives a step its own coverage file, as --per-test-coverage asks.
func (d *draft) addProfileVariable(step *runner.Step) {
	name := path.Base(d.test.Path)
	profile := fmt.Sprintf("%s%d.profraw", strings.TrimSuffix(name, path.Ext(name)), len(d.plan.Steps))
	export := "export LLVM_PROFILE_FILE=" + words.Quote(profile) + "; "
	step.Command = export + step.Command
	for i := range step.Placements {
		step.Placements[i].Command = export + step.Placements[i].Command
	}
}

func (d *draft) noRunLineError() error {
	return fmt.Errorf("%s: Test has no 'RUN:' line", d.plan.Test.File)
}

// checkSyntax comes after the whole script is expanded, because lit reports errors in substitutions first.
func (d *draft) checkSyntax() error {
	if d.syntaxError != nil {
		return d.syntaxError
	}
	return nil
}

// A syntaxError is an expanded line that the internal shell cannot parse.
type syntaxError struct {
	file string
	step runner.Step
	err  error
}

func (e *syntaxError) Error() string { return fmt.Sprintf("%s:%d: %v", e.file, e.step.Line, e.err) }

// log returns lit's log of such a test, followed by the error.
func (e *syntaxError) log() string {
	const form = "Exit Code: 1\n\nCommand Output (stdout):\n--\n# shell parser error on %s: %s\n\n--\n%v\n"
	return fmt.Sprintf(form, e.step.Label, e.step.Command, e)
}
