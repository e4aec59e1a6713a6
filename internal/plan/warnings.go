package plan

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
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

// warnOnce tells of something that a newer upstream may have added, at its first use only.
func (d *draft) warnOnce(subject string, line int, text func() string) {
	if log := d.Planner.Log; log != nil && log.First(subject) {
		log.Report(diag.Warning, directives.Position(d.Test.File, line), text())
	}
}

// definition shows the lines of e2elit.toml that would define something.
func (d *draft) definition(lines ...string) string {
	s := d.source.Suite
	if s.File.Path == "" {
		lines = append([]string{`name = "SYCL"`, `profile = "sycl"`}, lines...)
	}
	return fmt.Sprintf("\n  If the suite is newer than e2elit, define it in %s:\n    %s",
		filepath.Join(s.SourceRoot, config.FileName), strings.Join(lines, "\n    "))
}

func (d *draft) warnOfUnknownDirectives() {
	for _, directive := range d.File.Unknown {
		d.warnOnce(directive.Keyword, directive.Line, func() string {
			return fmt.Sprintf("unknown directive %s is ignored%s", directive.Keyword, diag.Hint(directive.Keyword, ExtraKeywords(d.source.Suite.Machine))) +
				d.definition("[sycl.directives]", strings.TrimSuffix(directive.Keyword, ":")+` = "ignore"  # or "requires", or a driver format: "lin", "win", "cpu"`)
		})
	}
}

func (e *syclExpander) warnOfUnknownKey(key string) {
	e.warnOnce(key, e.line, func() string {
		if key == sycl.RunMarker {
			return "%{run} works only where a RUN line spells it out, not inside a substitution"
		}
		return fmt.Sprintf("unknown substitution %s is left in the command%s", key, diag.Hint(key, append(e.table.Keys(), sycl.RunMarker))) +
			e.definition("[substitutions]", fmt.Sprintf(`%q = "..."`, key))
	})
}

var unbracedKey = regexp.MustCompile(`%+[A-Za-z]{2}\w*_\w+`)

// warnOfUnbracedKeys looks for a word like %new_options that is left in a command, or whose %s was taken for the source file.
func (e *syclExpander) warnOfUnbracedKeys(text, command string) {
	if !strings.Contains(text, "_") {
		return
	}
	for _, word := range unbracedKey.FindAllString(text, -1) {
		left := strings.Contains(command, word) || word[1] == 's' && strings.Contains(command, filepath.Base(e.Test.File)+word[2:])
		if left && word[1] != '%' {
			e.warnOfUnknownKey(word)
		}
	}
}

// nameChecks keeps the cost for a test at one look-up for each of its conditions.
type nameChecks struct {
	done         sync.Map // of nameCheck
	vocabularies sync.Map // *suite.Suite to *vocabulary.Vocabulary
}

// A name may be defined in one folder and not in the next.
type nameCheck struct {
	expr *features.Expr
	dir  *suite.Dir
}

func (n *nameChecks) vocabularyOf(s *suite.Suite) *vocabulary.Vocabulary {
	known, made := n.vocabularies.Load(s)
	if !made {
		known, _ = n.vocabularies.LoadOrStore(s, vocabulary.New(s.Machine.Profile, s.File))
	}
	return known.(*vocabulary.Vocabulary)
}

func (d *draft) warnOfUnknownFeatures() {
	for _, list := range [][]directives.Condition{d.requires, d.unsupported, d.xfail} {
		for _, condition := range list {
			d.warnOfUnknownNames(condition.Expr, condition.File, condition.Line)
		}
	}
}

func (d *draft) warnOfUnknownNames(expr *features.Expr, file string, line int) {
	log, checks, dir := d.Planner.Log, &d.Planner.names, d.source.Dir
	if expr == nil || log == nil {
		return
	}
	if _, done := checks.done.Load(nameCheck{expr, dir}); done {
		return
	}
	checks.done.Store(nameCheck{expr, dir}, nil)
	defined := slices.AppendSeq([]features.Set{dir.Features}, maps.Values(dir.DeviceFeatures))
	for _, name := range expr.Names() {
		if unknown := checks.vocabularyOf(d.source.Suite).Check(name, defined...); unknown != nil && log.First("feature "+name) {
			log.Report(diag.Warning, directives.Position(file, line), unknown.Message+d.definition("[lint]", fmt.Sprintf("known_features = [%q]", name)))
		}
	}
}
