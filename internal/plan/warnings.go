package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/sycl/vocabulary"
)

// A Warning is about something in a test that has no effect: a driver condition that cannot be checked, or a name
// that e2elit does not know, which may be a typo or something that a newer upstream added.
type Warning struct {
	Subject string // the same for every test that has the same problem
	File    string
	Line    int
	Text    string
	IsNote  bool // it only informs, and does not count as a warning

	definition definition // empty if the name is not one to define
}

// A definition says how an e2elit.toml would define an unknown name.
type definition struct {
	suite *suite.Suite
	table string
	text  string // a line of the table or, for [lint], an entry of known_features
}

// A WarningSet collects the warnings of many plans, and keeps one for each subject.
// It keeps the first by file and line, so that the result does not depend on the order in which tests finish.
type WarningSet map[string]Warning

// Add takes in a plan's warnings.
func (s WarningSet) Add(p *Plan) {
	for _, warning := range p.Warnings {
		if kept, seen := s[warning.Subject]; !seen || compareWarnings(warning, kept) < 0 {
			s[warning.Subject] = warning
		}
	}
}

// Report logs the warnings, sorted by file and line. Then one note for each suite says how to define its unknown names.
func (s WarningSet) Report(log *diag.Log) {
	var suites []*suite.Suite
	tables := map[*suite.Suite]map[string][]string{}
	for _, warning := range slices.SortedFunc(maps.Values(s), compareWarnings) {
		level := diag.Warning
		if warning.IsNote {
			level = diag.Note
		}
		log.Report(level, directives.Position(warning.File, warning.Line), warning.Text)
		d := warning.definition
		if d.suite == nil {
			continue
		}
		if tables[d.suite] == nil {
			suites = append(suites, d.suite)
			tables[d.suite] = map[string][]string{}
		}
		tables[d.suite][d.table] = append(tables[d.suite][d.table], d.text)
	}
	for _, of := range suites {
		log.Notef("%s", howToDefine(of, tables[of]))
	}
}

func compareWarnings(a, b Warning) int {
	return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Text, b.Text))
}

// needsWarning reports whether the plan has yet to warn of a subject.
func (d *draft) needsWarning(subject string) bool {
	return !d.planner.options.NoWarnings &&
		!slices.ContainsFunc(d.plan.Warnings, func(w Warning) bool { return w.Subject == subject })
}

func (d *draft) warn(subject, file string, line int, text string) {
	d.plan.Warnings = append(d.plan.Warnings, Warning{Subject: subject, File: file, Line: line, Text: text})
}

// warnOfUnknown is warn for a name that the given line of a table of e2elit.toml would define.
func (d *draft) warnOfUnknown(warning Warning, table, line string) {
	warning.definition = definition{d.test.Suite, table, line}
	d.plan.Warnings = append(d.plan.Warnings, warning)
}

const lintTable = "[lint]"

// howToDefine returns the advice to put the given tables into e2elit.toml.
func howToDefine(s *suite.Suite, tables map[string][]string) string {
	var lines []string
	if s.File.Path == "" {
		lines = []string{`name = "SYCL"`, `profile = "sycl"`}
	}
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		lines = append(lines, table)
		if table == lintTable {
			lines = append(lines, "known_features = ["+strings.Join(tables[table], ", ")+"]")
		} else {
			lines = append(lines, tables[table]...)
		}
	}
	return fmt.Sprintf("if an unknown name is right, and the suite is newer than e2elit, define it in %s:\n    %s",
		filepath.Join(s.SourceRoot, config.FileName), strings.Join(lines, "\n    "))
}

// noteDefaultAOTTarget tells of the default of gpu_aot_target if one of the plan's commands has it.
func (d *draft) noteDefaultAOTTarget(machine *sycl.Machine, script []directives.Directive) {
	const subject = "gpu_aot_target"
	if !machine.AOTTargetIsDefault || !d.needsWarning(subject) {
		return
	}
	isWritten := func(text string) bool {
		return slices.ContainsFunc(script, func(line directives.Directive) bool {
			return strings.Contains(line.Text, text)
		})
	}
	value := strings.Join(machine.AOTTargets, ",")
	if isWritten(value) && !isWritten("gpu_aot_target") && !isWritten("%aot_options") {
		return // the test names these architectures itself
	}
	for _, step := range d.plan.Steps {
		if strings.Contains(step.Command, value) {
			text := "gpu_aot_target is not set and no Intel GPU is selected, so it is " + value
			note := Warning{Subject: subject, File: d.plan.Test.File, Line: step.Line, Text: text, IsNote: true}
			d.plan.Warnings = append(d.plan.Warnings, note)
			return
		}
	}
}

func (d *draft) warnOfUnknownDirectives() {
	const choices = ` = "ignore"  # or "requires", or a driver format: "lin", "win", "cpu"`
	for _, directive := range d.plan.File.Unknown {
		keyword := directive.Keyword
		if !d.needsWarning(keyword) {
			continue
		}
		hint := diag.Hint(keyword, ExtraKeywords(d.test.Suite.Machine))
		text := "unknown directive " + keyword + " is ignored" + hint
		warning := Warning{Subject: keyword, File: d.plan.Test.File, Line: directive.Line, Text: text}
		d.warnOfUnknown(warning, "[sycl.directives]", strings.TrimSuffix(keyword, ":")+choices)
	}
}

func (e *syclExpander) warnOfUnknownKey(key string) {
	d := e.draft
	if !d.needsWarning(key) {
		return
	}
	if key == sycl.RunMarker {
		const text = "%{run} works only where a RUN line spells it out, not inside a substitution"
		d.warn(key, d.plan.Test.File, e.line, text)
		return
	}
	hint := diag.Hint(key, append(e.table.Keys(), sycl.RunMarker))
	text := "unknown substitution " + key + " is left in the command" + hint
	warning := Warning{Subject: key, File: d.plan.Test.File, Line: e.line, Text: text}
	d.warnOfUnknown(warning, "[substitutions]", fmt.Sprintf(`%q = "..."`, key))
}

var unbracedKey = regexp.MustCompile(`%+[A-Za-z]{2}\w*_\w+`)

// warnOfUnbracedKeys looks for a word like %new_options that was not substituted. If the word begins with %s,
// that part of it has become the path of the source file.
func (e *syclExpander) warnOfUnbracedKeys(text, command string) {
	if !strings.Contains(text, "_") {
		return
	}
	for _, word := range unbracedKey.FindAllString(text, -1) {
		if strings.HasPrefix(word, "%%") {
			continue
		}
		afterSource := strings.Replace(word, "%s", filepath.Base(e.draft.plan.Test.File), 1)
		if strings.Contains(command, word) || strings.Contains(command, afterSource) {
			e.warnOfUnknownKey(word)
		}
	}
}

func (d *draft) warnOfUnknownFeatures() {
	for _, list := range [][]directives.Condition{d.requires, d.unsupported, d.xfail} {
		for _, condition := range list {
			d.warnOfUnknownNames(condition.Expr, condition.File, condition.Line)
		}
	}
}

func (d *draft) warnOfUnknownNames(expr *features.Expr, file string, line int) {
	if expr == nil || d.planner.options.NoWarnings {
		return
	}
	for _, name := range expr.Names() {
		unknown := d.planner.features.check(d.test, name)
		switch subject := "feature " + name; {
		case unknown == nil || !d.needsWarning(subject):
		case unknown.Retired || strings.Contains(name, "{{"):
			d.warn(subject, file, line, unknown.Message)
		default:
			warning := Warning{Subject: subject, File: file, Line: line, Text: unknown.Message}
			d.warnOfUnknown(warning, lintTable, strconv.Quote(name))
		}
	}
}

// A featureChecker finds the names that no machine can have. It remembers its answers, because a suite uses
// few names many times.
type featureChecker struct {
	vocabularies sync.Map // *suite.Suite to *vocabulary.Vocabulary
	answers      sync.Map // featureInFolder to *vocabulary.Unknown
}

// A name may be defined in one folder and not in the next.
type featureInFolder struct {
	name string
	dir  *suite.Dir
}

// check returns nil if a test may use the name.
func (c *featureChecker) check(t *suite.Test, name string) *vocabulary.Unknown {
	key := featureInFolder{name, t.Dir}
	if answer, known := c.answers.Load(key); known {
		return answer.(*vocabulary.Unknown)
	}
	defined := slices.AppendSeq([]features.Set{t.Dir.Features}, maps.Values(t.Dir.DeviceFeatures))
	answer := c.vocabularyOf(t.Suite).Check(name, defined...)
	c.answers.Store(key, answer)
	return answer
}

func (c *featureChecker) vocabularyOf(s *suite.Suite) *vocabulary.Vocabulary {
	known, made := c.vocabularies.Load(s)
	if !made {
		known, _ = c.vocabularies.LoadOrStore(s, vocabulary.New(s.Machine.Profile, s.File))
	}
	return known.(*vocabulary.Vocabulary)
}
