package plan

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// The formats in this file are lit's own, and make lit's checks in lit's order.

var litParser = directives.NewParser()

// missingFormat is the format of a folder whose configuration sets none.
type missingFormat struct{}

func newMissingFormat(*config.Dir, *sycl.Machine) (format, error) { return missingFormat{}, nil }

func (missingFormat) TestsInFolder(context.Context, suite.Folder, []string) ([]suite.Test, error) {
	return nil, nil
}

// TestsInFile accepts any file, so that a user who names one is told what is wrong.
func (missingFormat) TestsInFile(_ context.Context, _ suite.Folder, file string) ([]suite.Test, error) {
	return []suite.Test{{Path: file}}, nil
}

func (missingFormat) parser() *directives.Parser { return litParser }
func (missingFormat) machine() *sycl.Machine     { return nil }

func (missingFormat) decide(d *draft) error {
	return fmt.Errorf("%s: its configuration sets no config.test_format", d.plan.Test.File)
}

// executableFormat is lit's ExecutableTest: each test is a program.
type executableFormat struct{ suite.OneTestPerFile }

func newExecutableFormat(*config.Dir, *sycl.Machine) (format, error) { return executableFormat{}, nil }

func (executableFormat) parser() *directives.Parser { return nil }
func (executableFormat) machine() *sycl.Machine     { return nil }

func (executableFormat) decide(d *draft) error {
	d.plan.Interpreter = runner.Executable
	if err := d.checkLitConditions(); err != nil || d.plan.Verdict != "" {
		return err
	}
	// lit gives these programs its own environment and directory.
	d.plan.Env = environ.With(os.Environ(), d.planner.inputs.Variables...)
	return nil
}

// shTestFormat is lit's ShTest: each test is a text file with RUN lines.
type shTestFormat struct {
	suite.OneTestPerFile
	settings config.FormatSettings
}

//nolint:unparam // the table of formats fixes the signature
func newShTestFormat(dir *config.Dir, _ *sycl.Machine) (format, error) {
	return shTestFormat{settings: dir.FormatSettings}, nil
}

func (shTestFormat) parser() *directives.Parser { return litParser }
func (shTestFormat) machine() *sycl.Machine     { return nil }

const preambleKeyword = "preamble command line"

func (f shTestFormat) decide(d *draft) error {
	if len(f.settings.Preamble) == 0 && !d.plan.File.HasCommands() {
		return d.noRunLineError()
	}
	if err := d.checkLitConditions(); err != nil || d.plan.Verdict != "" {
		return err
	}
	if f.settings.External {
		d.plan.Interpreter = runner.ExternalShell
		d.plan.ShellCommand = d.planner.inputs.ShellCommand
	}
	var script []directives.Directive
	for _, line := range f.settings.Preamble {
		script = append(script, directives.Directive{Keyword: preambleKeyword, Text: line})
	}
	table := d.newTable(nil)
	err := d.expandScript(table, append(script, d.plan.File.Script...), func(line directives.Directive) error {
		command, err := table.Expand(line.Text, d.test.Dir.Features)
		d.addStep(line, runner.Step{Command: command, Phase: runner.PhaseRun})
		return err
	})
	if err != nil {
		return err
	}
	return d.checkSyntax()
}

// checkLitConditions applies the conditions, limit_to_features and --no-execute. It sets a verdict if the test
// is not to be executed.
func (d *draft) checkLitConditions() error {
	err := d.checkConditions()
	if limit := d.test.Dir.LimitToFeatures; d.plan.Verdict == "" && len(limit) > 0 && !d.requiresAnyOf(limit) {
		log := "Test does not require any of the features specified in limit_to_features: " + strings.Join(limit, ", ")
		d.setVerdict(runner.Unsupported, log, log)
	}
	if err == nil && d.plan.Verdict == "" && d.planner.options.NoExecute {
		d.assumePass()
	}
	return err
}

// checkConditions applies XFAIL, REQUIRES and UNSUPPORTED alone.
func (d *draft) checkConditions() error {
	e := &evaluator{available: d.test.Dir.Features}
	d.plan.ExpectFailure = len(e.find(directives.XFail, d.xfail, features.True)) > 0
	d.leaveOutIfUnsupported(e)
	d.plan.Checks = e.checks
	return e.err
}

func (d *draft) leaveOutIfUnsupported(e *evaluator) {
	if d.plan.ExpectFailure && d.planner.options.ExcludeXFail {
		d.setExcludedAsXFail()
		return
	}
	root := d.test.Suite.SourceRoot
	if unmet := e.find(directives.Requires, d.requires, features.False); len(unmet) > 0 {
		d.plan.Unmet = textsOf(unmet)
		log := "Test requires the following unavailable features: " + strings.Join(d.plan.Unmet, ", ")
		d.setVerdict(runner.Unsupported, log, unmet[0].Describe(root))
		return
	}
	if met := e.find(directives.Unsupported, d.unsupported, features.True); len(met) > 0 {
		log := "Test does not support the following features and/or targets: " + strings.Join(textsOf(met), ", ")
		d.setVerdict(runner.Unsupported, log, met[0].Describe(root))
	}
}

// requiresAnyOf reports whether REQUIRES would fail without the given features.
func (d *draft) requiresAnyOf(names []string) bool {
	e := evaluator{available: d.test.Dir.Features.With()}
	for _, name := range names {
		delete(e.available, name)
	}
	return len(e.find(directives.Requires, d.requires, features.False)) > 0
}
