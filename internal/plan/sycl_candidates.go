package plan

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

// A candidateChooser decides which devices a SYCL test runs on or, in build-only, which targets it is built for.
type candidateChooser struct {
	draft   *draft
	machine *sycl.Machine
	drivers driverRules
}

// choose fills in the plan's candidates and targets. It sets a verdict if no candidate is left.
func (c candidateChooser) choose() error {
	plan := c.draft.plan
	c.listCandidates()
	var chosen []*Candidate
	for i := range plan.Candidates {
		candidate := &plan.Candidates[i]
		if err := c.check(candidate); err != nil {
			return err
		}
		if candidate.Chosen {
			chosen = append(chosen, candidate)
		}
	}
	if err := c.applyXFail(chosen); err != nil {
		return err
	}
	c.conclude()
	return nil
}

func (c candidateChooser) listCandidates() {
	plan, dir := c.draft.plan, c.draft.test.Dir
	if c.machine.Mode == sycl.BuildOnly {
		for _, target := range c.machine.Targets {
			available := dir.Features.With(sycl.TargetFeatures(target)...)
			plan.Candidates = append(plan.Candidates, Candidate{Name: target, Target: target, Features: available})
		}
		return
	}
	devices := DevicesOf(c.draft.test)
	for _, device := range devices {
		if plan.Test.Variant == "" || plan.Test.Variant == device.Name {
			plan.Candidates = append(plan.Candidates, Candidate{
				Name: device.Name, Target: device.Target, Device: device, Features: device.Features,
			})
		}
	}
	for _, device := range c.machine.Devices {
		if !slices.ContainsFunc(devices, device.Is) {
			plan.RemovedDevices = append(plan.RemovedDevices, device)
		}
	}
}

// check applies everything but XFAIL to one candidate, and stops at the first directive that leaves it out.
func (c candidateChooser) check(candidate *Candidate) error {
	d := c.draft
	e := evaluator{
		available: candidate.Features,
		unknown:   func(name string) bool { return c.machine.UnknownOn(candidate.Device, name) },
	}
	unmet := e.find(directives.Requires, d.requires, features.False)
	for _, text := range textsOf(unmet) {
		if !slices.Contains(d.plan.Unmet, text) {
			d.plan.Unmet = append(d.plan.Unmet, text)
		}
	}
	cause := firstOf(unmet)
	if cause == nil {
		cause = firstOf(e.find(directives.Unsupported, d.unsupported, features.True))
	}
	if cause == nil && candidate.Device != nil {
		cause = c.drivers.unmetBy(candidate.Device)
		c.warnOfUncheckedDrivers(candidate.Device)
		if cause == nil {
			e.checks = append(e.checks, c.drivers.checksOf(candidate.Device)...)
		}
	}
	if cause == nil {
		cause = c.unmetTriples(candidate)
	}
	candidate.Cause = cause
	candidate.Checks = e.checks
	candidate.Chosen = cause == nil
	candidate.Undecided = candidate.Chosen && anyUnknown(e.checks)
	return e.err
}

// unmetTriples returns a cause if config.required_triples has none of the candidate's triples.
func (c candidateChooser) unmetTriples(candidate *Candidate) *Cause {
	required := c.draft.test.Dir.RequiredTriples
	isRequired := func(triple string) bool { return slices.Contains(required, triple) }
	if len(required) == 0 || slices.ContainsFunc(c.machine.Triples(candidate.Target), isRequired) {
		return nil
	}
	condition := directives.Condition{Text: strings.Join(required, ","), File: "lit.local.cfg"}
	return &Cause{Keyword: "required_triples:", Condition: condition, Detail: "does not have its target"}
}

// applyXFail expects a failure if XFAIL holds for the only candidate. Of several candidates it leaves out
// those for which XFAIL holds, as upstream does, because one script can have only one verdict.
func (c candidateChooser) applyXFail(chosen []*Candidate) error {
	certain := slices.DeleteFunc(slices.Clone(chosen), func(candidate *Candidate) bool {
		return candidate.Device != nil && candidate.Undecided // a target is built for even if it is undecided
	})
	for _, candidate := range chosen {
		e := evaluator{
			available: candidate.Features,
			unknown:   func(name string) bool { return c.machine.OpenInListing(candidate.Device, name) },
			checks:    candidate.Checks,
		}
		candidate.Cause = firstOf(e.find(directives.XFail, c.draft.xfail, features.True))
		if e.err != nil {
			return e.err
		}
		candidate.Checks = e.checks
		mayBeAlone := len(certain) == 0 || len(certain) == 1 && certain[0] == candidate
		switch {
		case len(chosen) == 1:
			c.draft.plan.ExpectFailure = candidate.Cause != nil
		case candidate.Cause == nil:
			candidate.Undecided = anyUnknown(candidate.Checks)
		case mayBeAlone:
			candidate.Undecided = true
			candidate.Cause.Detail = "holds, which means skipping if another candidate turns out to be chosen"
		default:
			candidate.Chosen = false
			candidate.Undecided = false
			candidate.Cause.Detail = "holds, which among several candidates means skipping"
		}
	}
	return nil
}

func (c candidateChooser) conclude() {
	d := c.draft
	d.plan.Devices = deviceResults(d.plan.Candidates, d.test.Suite.SourceRoot)
	chosen := d.plan.Chosen()
	leftOutByXFail := len(chosen) == 0 && slices.ContainsFunc(d.plan.Candidates, func(candidate Candidate) bool {
		return candidate.Cause.Keyword == directives.XFail
	})
	switch {
	case d.planner.options.ExcludeXFail && (d.plan.ExpectFailure || leftOutByXFail):
		d.setExcludedAsXFail()
	case len(chosen) == 0:
		headline := "No supported devices to run the test on"
		if c.machine.Mode == sycl.BuildOnly {
			headline = "No supported triple to build for"
		}
		reason := whyNoneIsChosen(d.plan.Devices)
		d.setVerdict(runner.Unsupported, headline+"\n"+reason, reason)
	default:
		var targets []string
		for _, candidate := range chosen {
			targets = append(targets, candidate.Target)
		}
		d.plan.Targets = c.machine.Profile.InOrder(targets)
		d.plan.Unmet = nil
	}
}

// deviceResults lists the candidates for the runner. Those that are left out have their verdict already.
func deviceResults(candidates []Candidate, sourceRoot string) (results []runner.DeviceResult) {
	for _, candidate := range candidates {
		result := runner.DeviceResult{Device: candidate.Name}
		if !candidate.Chosen {
			result.Verdict = runner.Unsupported
			result.Reason = candidate.Cause.Describe(sourceRoot)
		}
		results = append(results, result)
	}
	return results
}

// whyNoneIsChosen gives each distinct reason once, after the candidates that it applies to.
func whyNoneIsChosen(results []runner.DeviceResult) string {
	if len(results) == 0 {
		return "its folder's configuration leaves no device in config.sycl_devices"
	}
	var reasons []string
	names := map[string][]string{}
	for _, result := range results {
		if names[result.Reason] == nil {
			reasons = append(reasons, result.Reason)
		}
		names[result.Reason] = append(names[result.Reason], result.Device)
	}
	for i, reason := range reasons {
		reasons[i] = strings.Join(names[reason], ", ") + ": " + reason
	}
	return strings.Join(reasons, "; ")
}
