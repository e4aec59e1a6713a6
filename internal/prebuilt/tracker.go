package prebuilt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/suite/baseline"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A Run describes a run whose tests are selected, but have not begun.
type Run struct {
	Found    *suite.Found
	Selected []*suite.Test
	Planner  *plan.Planner
	Locks    *suite.Locks
	// OwnFiles are the files and folders that e2elit itself writes meanwhile. They are not taken for a build's.
	OwnFiles  []string
	NoExecute bool
	Strict    bool
}

// A Tracker follows the results of one run. It records those of a build, and checks those of run-only against
// the manifest. Only Starting is safe for concurrent use.
type Tracker struct {
	builds    *Builds
	recorders map[*suite.Suite]*buildRecorder
	checkers  map[*suite.Suite]*runChecker
	faulty    map[string]baseline.Entry // the faults in tests' own lines, by test and rule
}

// Track prepares for a run. In run-only, it unpacks the archive and warns of what does not fit this machine.
func (b *Builds) Track(ctx context.Context, run Run) (*Tracker, error) {
	if b.archives != (Archives{}) && b.suites == 0 {
		return nil, errors.New("--archive and --archive-out need a SYCL suite, " +
			"because no other has separate build and run lines")
	}
	t := &Tracker{
		builds:    b,
		recorders: map[*suite.Suite]*buildRecorder{},
		checkers:  map[*suite.Suite]*runChecker{},
		faulty:    map[string]baseline.Entry{},
	}
	for _, s := range run.Found.Suites {
		var err error
		switch {
		case s.Machine == nil:
		case s.Machine.Mode != sycl.RunOnly:
			err = t.addRecorder(s, run)
		case b.earlier[s.ExecRoot] != nil:
			err = t.addChecker(ctx, s, run)
		case run.Strict:
			b.log.Warnf("there is no manifest in %s, so nothing shows what the tests there were built from", s.ExecRoot)
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Starting is called on a worker with a test's plans, before they are executed.
func (t *Tracker) Starting(test *suite.Test, plans []*plan.Plan) {
	if recorder := t.recorders[test.Suite]; recorder != nil {
		recorder.readSources(test, plans)
	}
}

// Finished takes a test's result, while the test is still locked.
// The plan is nil if the run ended before the test was planned.
func (t *Tracker) Finished(test *suite.Test, p *plan.Plan, result *runner.Result) {
	if plan.MachineOf(test) == nil {
		return
	}
	if p == nil {
		p = &plan.Plan{}
	}
	if recorder := t.recorders[test.Suite]; recorder != nil {
		recorder.add(test, p, result)
	}
	if !p.Quarantined { // like its failures, a quarantined test's faults are reported but do not fail the run
		for _, fault := range p.Faults {
			t.faulty[test.Path+" ("+fault.Rule+")"] = plan.BaselineEntry(test.Path, fault)
		}
	}
	if checker := t.checkers[test.Suite]; checker != nil {
		checker.add(test, p, result)
	}
}

// End saves the manifests of a build, and returns the findings that fail a strict run.
func (t *Tracker) End() (findings []string, err error) {
	for _, recorder := range t.recorders {
		err = errors.Join(err, recorder.save())
		if len(recorder.replaced) > 0 {
			const format = "something else replaced the files of %d test(s) after this run had built them: %s"
			findings = append(findings, describeTests(format, recorder.replaced))
		}
	}
	for _, checker := range t.checkers {
		findings = append(findings, checker.end()...)
	}
	if len(t.faulty) > 0 {
		names := slices.Sorted(maps.Keys(t.faulty))
		advice := plan.ExemptionAdvice(t.faulty[names[0]])
		findings = append(findings, describeTests("%d mistake(s) in the RUN lines of tests: %s", names)+"; "+advice)
	}
	slices.Sort(findings)
	return findings, err
}

// testsOf returns those of the tests that are in a suite, sorted by path.
func testsOf(s *suite.Suite, tests []*suite.Test) []*suite.Test {
	own := slices.DeleteFunc(slices.Clone(tests), func(test *suite.Test) bool { return test.Suite != s })
	slices.SortFunc(own, func(a, b *suite.Test) int { return strings.Compare(a.Path, b.Path) })
	return own
}

func pathsOf(tests []*suite.Test) []string {
	paths := make([]string, len(tests))
	for i, test := range tests {
		paths[i] = test.Path
	}
	return paths
}
