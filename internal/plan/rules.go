package plan

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/suite"
)

// Requirements returns the REQUIRES entries of a test: its configuration's and its own. Those of
// a test that cannot be read are left out; its plan has the error.
func (p *Planner) Requirements(t *suite.Test) []directives.Condition {
	d := p.newDraft(t)
	if d.applyRules() != nil {
		return d.requires
	}
	var err error
	if d.plan.File, err = Read(t); err != nil {
		return d.requires
	}
	d.addOwnConditions()
	if machine := MachineOf(t); machine != nil {
		own, _ := readSYCLDirectives(machine.Profile, d.plan.File)
		return append(d.requires, own.requires...)
	}
	return d.requires
}

// applyRules applies the [[rules]] of e2elit.toml that match the test's path.
func (d *draft) applyRules() error {
	file := d.test.Suite.File
	for i := range file.Rules {
		rule := &file.Rules[i]
		if !rule.Matches(d.test.Path) {
			continue
		}
		err := cmp.Or(
			appendConditions(&d.requires, directives.Requires, rule.Requires, file.Path),
			appendConditions(&d.unsupported, directives.Unsupported, rule.Unsupported, file.Path),
			appendConditions(&d.xfail, directives.XFail, rule.XFail, file.Path),
		)
		if err != nil {
			return err
		}
		if rule.Timeout != nil {
			d.plan.Timeout = seconds(*rule.Timeout)
		}
		if rule.Group != "" {
			d.plan.Group = rule.Group
		}
		if rule.MultiDevice {
			d.plan.MultiDevice = true
		}
	}
	return nil
}

func appendConditions(list *[]directives.Condition, keyword string, texts []string, file string) error {
	for _, text := range texts {
		condition, err := directives.NewCondition(keyword, text, file, 0)
		if err != nil {
			return err
		}
		*list = append(*list, condition)
	}
	return nil
}

// addOwnConditions adds the entries of the test file, and applies the options that name tests.
func (d *draft) addOwnConditions() {
	file := d.plan.File
	d.requires = append(d.requires, file.Requires...)
	d.unsupported = append(d.unsupported, file.Unsupported...)
	d.xfail = append(d.xfail, file.XFail...)
	if d.isListedIn(d.planner.options.XFail) {
		d.xfail = append(d.xfail, directives.Condition{Text: "*", File: "--xfail"})
	}
	if d.isListedIn(d.planner.options.XFailNot) {
		d.xfail = nil
	}
	if d.isListedIn(d.planner.options.Unsupported) {
		d.unsupported = append(d.unsupported, unsupportedByOption)
	}
	if d.isListedIn(d.planner.options.UnsupportedNot) {
		d.unsupported = nil
	}
}

var unsupportedByOption, _ = directives.NewCondition(directives.Unsupported, "true", "--unsupported", 0)

func (d *draft) isListedIn(names features.Set) bool {
	if len(names) == 0 {
		return false
	}
	spellings := []string{d.test.Path, filepath.FromSlash(d.test.Path), d.test.Name()}
	for _, alias := range Aliases(d.test, d.plan.Test) {
		spellings = append(spellings, alias.Name())
	}
	return slices.ContainsFunc(spellings, names.Has)
}
