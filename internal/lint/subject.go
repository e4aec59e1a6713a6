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
	"github.com/e2elit/e2elit/internal/lint/runline"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/substitutions"
)

// A test is one file, read once for all the rules.
type test struct {
	job
	path string
	data []byte

	file   *directives.File // empty if it cannot be parsed
	faults []error
	lines  []directives.SourceLine
	script []*runline.Line
	steps  []*runline.Step
	own    []condition // of its directives
	all    []condition // those, the configuration's and each %if's

	findings []Finding
}

type position struct {
	file string
	line int
}

func positionOf(place runline.Place) position { return position{place.Line.File, place.Number()} }

func (t *test) at(line int) position { return position{t.path, line} }

const ifKeyword = "%if"

// A condition is an entry of REQUIRES, UNSUPPORTED or XFAIL, or that of a %if.
type condition struct {
	position
	keyword string
	expr    *features.Expr
	// blind says that it is a %if which sees no device.
	blind bool
}

func (c condition) String() string { return c.keyword + " " + c.expr.String() }

func appendConditions(to []condition, keyword string, list []directives.Condition) []condition {
	for _, c := range list {
		if c.Expr != nil {
			to = append(to, condition{position: position{c.File, c.Line}, keyword: keyword, expr: c.Expr})
		}
	}
	return to
}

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
	if err != nil { // as in a run, it costs only this test
		t.faults = []error{err}
	}
	if fix && slices.ContainsFunc(j.rules, func(rule Rule) bool { return rule.Name == genRule }) {
		if o.change, o.left = t.migrate(); o.change != nil {
			t = j.read(o.change.after)
		}
	}
	for _, rule := range j.rules {
		rule.check(t, reporter{t, rule.Name})
	}
	o.findings = t.findings
	return o
}

func (j job) read(data []byte) *test {
	t := &test{job: j, path: j.source.Source(), data: data}
	t.lines = slices.AppendSeq(make([]directives.SourceLine, 0, 1+bytes.Count(data, []byte("\n"))), j.parser.Lines(data))
	var err error
	if t.file, err = j.parser.Parse(t.path, data); err != nil {
		t.file, t.faults = &directives.File{}, []error{err}
		return t
	}
	t.own = appendConditions(t.own, directives.Requires, t.file.Requires)
	t.own = appendConditions(t.own, directives.Unsupported, t.file.Unsupported)
	t.own = appendConditions(t.own, directives.XFail, t.file.XFail)
	if j.scope == syclSuites {
		added, err := plan.CheckSYCL(j.source, t.file)
		if t.own = appendConditions(t.own, directives.Requires, added); err != nil {
			t.faults = append(t.faults, err)
		}
	}
	t.script = runline.Read(t.path, data, t.lines)
	t.steps = runline.Steps(t.script, j.definitions)
	t.all = slices.Concat(t.own, j.conditions)
	for _, step := range t.steps {
		for _, c := range step.Conditions {
			onRunLine := c.At.Line == step.Line && strings.Contains(step.Line.Text, sycl.RunMarker)
			t.all = append(t.all, condition{positionOf(c.At), ifKeyword, c.Expr, !onRunLine})
		}
	}
	return t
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

// A reporter takes the findings of one rule.
type reporter struct {
	test *test
	rule string
}

func (r reporter) finding(at position, subject, message string) Finding {
	subject = strings.Join(strings.Fields(subject), " ")
	return Finding{File: at.file, Line: at.line, Rule: r.rule, Message: message, subject: subject, suite: r.test.suite}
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
	if dir := t.source.Dir; len(t.faults)+len(t.steps)+len(dir.Format.Preamble) == 0 && !dir.Unsupported {
		r.add(t.at(0), "no commands", "the test has no RUN: line")
	}
	if t.scope >= nativeSuites && len(t.script) > len(t.steps) {
		checkDefinitions(t, r)
	}
}

// checkDefinitions finds a DEFINE of a key that exists, and a REDEFINE of one that does not.
func checkDefinitions(t *test, r reporter) {
	entries := make([]substitutions.Entry, len(t.keys))
	for i, key := range t.keys {
		entries[i].Key = key
	}
	table := substitutions.NewTable(entries)
	actions := map[string]func(name, value string) error{directives.Define: table.Define, directives.Redefine: table.Redefine}
	for _, line := range t.script {
		if act := actions[line.Keyword]; act != nil {
			if err := act(line.Name, ""); err != nil {
				r.add(t.at(line.Number), line.Name, "%s %v", line.Keyword, err)
			}
		}
	}
}
