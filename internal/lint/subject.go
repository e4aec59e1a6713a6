package lint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/substitutions"
)

// A test is one file, read once for all the rules.
type test struct {
	linter *linter
	folder *folder
	source *suite.Test
	path   string
	data   []byte

	file   *directives.File // empty if it cannot be parsed
	faults []error          // why it, or one of its SYCL directives, cannot be parsed
	lines  []directives.SourceLine
	script []*runline.Line
	steps  []*runline.Step

	ownConditions []condition // of its directives
	conditions    []condition // those, the configuration's and each %if's

	findings []Finding
}

type position struct {
	file string
	line int
}

func positionOf(place runline.Place) position { return position{place.Line.File, place.Number()} }

func (t *test) at(line int) position { return position{t.path, line} }

// profile is for the rules of SYCL suites only.
func (t *test) profile() *sycl.Profile { return t.linter.suite.Machine.Profile }

const ifKeyword = "%if"

// A condition is an entry of REQUIRES, UNSUPPORTED or XFAIL, or that of a %if.
type condition struct {
	at      position
	keyword string
	expr    *features.Expr
	// noDevice marks a %if that is evaluated without any device's features.
	noDevice bool
}

func (c condition) String() string { return c.keyword + " " + c.expr.String() }

func appendConditions(to []condition, keyword string, list []directives.Condition) []condition {
	for _, c := range list {
		if c.Expr != nil {
			to = append(to, condition{at: position{c.File, c.Line}, keyword: keyword, expr: c.Expr})
		}
	}
	return to
}

// An outcome is the result of linting one test.
type outcome struct {
	findings, left []Finding
	change         *Change
}

func (j job) lint(fix bool) (o outcome) {
	data, err := directives.ReadTest(j.source.Source())
	t := j.read(data)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%s cannot be read: %w", t.path, failed.Err)
	}
	if err != nil { // as in a run, the other tests go on
		t.faults = []error{err}
	}
	rules := t.linter.rules
	if fix && slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Name == genRule }) {
		o.change, o.left = t.migrate()
		if o.change != nil {
			t = j.read(o.change.after)
		}
	}
	for _, rule := range rules {
		rule.check(t, reporter{t, rule.Name})
	}
	o.findings = t.findings
	return o
}

func (j job) read(data []byte) *test { return readTest(j.folder, j.source, data) }

func readTest(f *folder, source *suite.Test, data []byte) *test {
	t := &test{linter: f.linter, folder: f, source: source, path: source.Source(), data: data}
	t.lines = make([]directives.SourceLine, 0, 1+bytes.Count(data, []byte("\n")))
	t.lines = slices.AppendSeq(t.lines, t.linter.parser.Lines(data))
	var err error
	if t.file, err = t.linter.parser.Parse(t.path, data); err != nil {
		t.file = &directives.File{}
		t.faults = []error{err}
		return t
	}
	t.readOwnConditions()
	t.script = runline.Lines(t.file)
	t.steps = runline.Steps(t.script, f.definitions)
	t.conditions = slices.Concat(t.ownConditions, f.conditions)
	for _, step := range t.steps {
		for _, c := range step.Conditions {
			onRunLine := c.At.Line == step.Line && strings.Contains(step.Line.Text, sycl.RunMarker)
			t.conditions = append(t.conditions, condition{positionOf(c.At), ifKeyword, c.Expr, !onRunLine})
		}
	}
	return t
}

func (t *test) readOwnConditions() {
	own := appendConditions(nil, directives.Requires, t.file.Requires)
	own = appendConditions(own, directives.Unsupported, t.file.Unsupported)
	own = appendConditions(own, directives.XFail, t.file.XFail)
	if t.linter.scope == syclSuites {
		added, err := plan.CheckSYCL(t.source, t.file)
		if err != nil {
			t.faults = append(t.faults, err)
		}
		own = appendConditions(own, directives.Requires, added)
	}
	t.ownConditions = own
}

// commands yields the commands of every branch of every line.
func (t *test) commands() iter.Seq2[*runline.Step, runline.Command] {
	return func(yield func(*runline.Step, runline.Command) bool) {
		for _, step := range t.steps {
			for _, command := range step.Commands {
				if !yield(step, command) {
					return
				}
			}
		}
	}
}

// A reporter collects the findings of one rule.
type reporter struct {
	test *test
	rule string
}

func (r reporter) finding(at position, subject, message string) Finding {
	return Finding{
		File: at.file, Line: at.line, Rule: r.rule, Message: message,
		subject: subject, suite: r.test.linter.suite,
	}
}

func (r reporter) add(at position, subject, format string, args ...any) {
	r.test.findings = append(r.test.findings, r.finding(at, subject, fmt.Sprintf(format, args...)))
}

func checkValid(t *test, r reporter) {
	for _, err := range t.faults {
		if located, ok := errors.AsType[*directives.Error](err); ok {
			r.add(t.at(located.Line), located.Keyword, "%s %v", located.Keyword, located.Err)
		} else {
			r.add(t.at(0), "file", "%s", strings.Replace(err.Error(), t.path, "the file", 1))
		}
	}
	for _, step := range t.steps {
		if step.Err != nil {
			r.add(t.at(step.Line.Number), step.Line.Keyword, "%s %v", step.Line.Keyword, step.Err)
		}
	}
	checkShellSyntax(t, r)
	if dir := t.source.Dir; len(t.faults)+len(t.steps)+len(dir.FormatSettings.Preamble) == 0 && !dir.Unsupported {
		r.add(t.at(0), "no commands", "the test has no RUN: line")
	}
	if len(t.script) > len(t.steps) {
		checkDefinitions(t, r)
	}
}

// checkDefinitions finds a DEFINE of a key that exists, and a REDEFINE of one that does not. The keys of a Python
// configuration may depend on the host, so in such a suite only the test's own definitions count.
func checkDefinitions(t *test, r reporter) {
	keysAreKnown := t.linter.scope >= nativeSuites
	var entries []substitutions.Entry
	if keysAreKnown {
		for _, key := range t.folder.keys {
			entries = append(entries, substitutions.Entry{Key: key})
		}
	}
	table := substitutions.NewTable(entries)
	for _, d := range t.file.Script {
		err := define(table, d)
		if err != nil && d.Keyword == directives.Redefine && !keysAreKnown {
			err = table.Define(d.Name, d.Text)
		}
		if err != nil {
			r.add(t.at(d.Line), d.Name, "%s %v", d.Keyword, err)
		}
	}
}

// define applies a DEFINE or a REDEFINE to a table, and ignores other directives.
func define(table *substitutions.Table, d directives.Directive) error {
	switch d.Keyword {
	case directives.Define:
		return table.Define(d.Name, d.Text)
	case directives.Redefine:
		return table.Redefine(d.Name, d.Text)
	}
	return nil
}
