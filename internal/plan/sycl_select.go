package plan

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/runner"
)

func (d *draft) decideSYCL() error {
	d.profile = d.source.Suite.Machine.Profile
	own, err := d.readSYCLDirectives()
	if err != nil {
		return err
	}
	if !d.File.HasCommands() && len(own.runIfs) == 0 {
		return d.noCommands()
	}
	d.warnOfUnknownDirectives()
	d.warnOfUnknownFeatures()
	d.listCandidates()
	if err := d.choose(&own); err != nil {
		return err
	}
	reasons := d.describeCandidates()
	switch chosen := d.Chosen(); {
	case d.Planner.ExcludeXFail && (d.ExpectFailure || len(chosen) == 0 && d.droppedByXFail()):
		d.excludeXFail()
	case len(chosen) == 0:
		headline := "No supported devices to run the test on"
		if d.source.Suite.Machine.Mode == sycl.BuildOnly {
			headline = "No supported triple to build for"
		}
		d.settle(runner.Unsupported, headline+"\n"+reasons, reasons)
	case d.Planner.SkipCommands && d.executesAnything():
		for _, c := range chosen {
			d.Targets = append(d.Targets, c.Target)
		}
		d.Targets, d.Unmet = d.source.Suite.Machine.Profile.InOrder(d.Targets), nil
	default:
		// RUN-IF lines go last, as upstream has them; lint warns where that changes the order.
		return d.expandSYCL(chosen, slices.Concat(d.File.Script, own.runIfs))
	}
	return nil
}

// Chosen returns the candidates that the test is built for or run on.
func (p *Plan) Chosen() []Candidate {
	return slices.DeleteFunc(slices.Clone(p.Candidates), func(c Candidate) bool { return !c.Chosen })
}

// Undecided reports whether a saved listing leaves it open if the test is executed on any device.
func (p *Plan) Undecided() bool {
	return p.Verdict == "" && len(p.Candidates) > 0 &&
		!slices.ContainsFunc(p.Candidates, func(c Candidate) bool { return c.Chosen && (!c.Undecided || c.Device == nil) })
}

// HasLines reports whether a SYCL test has lines of a phase, whether or not the mode executes them.
func (p *Plan) HasLines(phase runner.Phase) bool {
	return len(p.Candidates) > 0 && len(p.Lines(phase)) > 0
}

func (d *draft) executesAnything() bool {
	mode := d.source.Suite.Machine.Mode
	return mode != sycl.RunOnly && d.HasLines(runner.PhaseBuild) || mode != sycl.BuildOnly && d.HasLines(runner.PhaseRun)
}

func (d *draft) listCandidates() {
	machine, dir := d.source.Suite.Machine, d.source.Dir
	if machine.Mode == sycl.BuildOnly {
		for _, target := range machine.Targets {
			d.Candidates = append(d.Candidates, Candidate{Name: target, Target: target, Features: dir.Features.With(sycl.TargetFeatures(target)...)})
		}
		return
	}
	for _, name := range dir.Devices {
		if device := machine.Device(name); d.Test.Variant == "" || d.Test.Variant == name {
			d.Candidates = append(d.Candidates, Candidate{Name: name, Target: device.Target, Device: device, Features: dir.DeviceFeatures[name]})
		}
	}
}

func (d *draft) choose(own *syclDirectives) error {
	var chosen []*Candidate
	for i := range d.Candidates {
		c := &d.Candidates[i]
		if err := d.checkCandidate(c, own); err != nil {
			return err
		}
		if c.Chosen {
			chosen = append(chosen, c)
		}
	}
	return d.applyXFail(chosen)
}

// applyXFail leaves out those of several candidates that are expected to fail, because one script gives one verdict.
func (d *draft) applyXFail(chosen []*Candidate) error {
	machine := d.source.Suite.Machine
	certain := slices.DeleteFunc(slices.Clone(chosen), func(c *Candidate) bool {
		return c.Device != nil && c.Undecided // a target is built for even if it is undecided
	})
	for _, c := range chosen {
		j := judge{available: c.Features, unknown: func(name string) bool { return machine.OpenInListing(c.Device, name) }, checks: c.Checks}
		if c.Cause = first(j.all(directives.XFail, d.xfail, features.True)); j.err != nil {
			return j.err
		}
		c.Checks = j.checks
		switch mayBeAlone := len(certain) == 0 || len(certain) == 1 && certain[0] == c; {
		case len(chosen) == 1:
			d.ExpectFailure = c.Cause != nil
		case c.Cause == nil:
			c.Undecided = undecided(c.Checks)
		case mayBeAlone:
			c.Undecided, c.Cause.Detail = true, "holds, which means skipping if another candidate turns out to be chosen"
		default:
			c.Chosen, c.Undecided, c.Cause.Detail = false, false, "holds, which among several candidates means skipping"
		}
	}
	return nil
}

func (d *draft) checkCandidate(c *Candidate, own *syclDirectives) error {
	machine := d.source.Suite.Machine
	j := judge{available: c.Features, unknown: func(name string) bool { return machine.UnknownOn(c.Device, name) }}
	unmet := j.all(directives.Requires, d.requires, features.False)
	if c.Cause = first(unmet); c.Cause == nil {
		c.Cause = first(j.all(directives.Unsupported, d.unsupported, features.True))
	}
	if c.Cause == nil && c.Device != nil {
		if c.Cause = own.driverCause(c.Device, d.Test.File); c.Cause == nil {
			j.checks = append(j.checks, own.driverChecks(c.Device, d.Test.File)...)
		}
	}
	if required := d.source.Dir.RequiredTriples; c.Cause == nil && len(required) > 0 &&
		!slices.ContainsFunc(machine.Triples(c.Target), func(triple string) bool { return slices.Contains(required, triple) }) {
		condition := directives.Condition{Text: strings.Join(required, ","), File: "lit.local.cfg"}
		c.Cause = &Cause{Keyword: "required_triples:", Condition: condition, Detail: "does not have its target"}
	}
	for _, text := range texts(unmet) {
		if !slices.Contains(d.Unmet, text) {
			d.Unmet = append(d.Unmet, text)
		}
	}
	c.Chosen, c.Checks = c.Cause == nil, j.checks
	c.Undecided = c.Chosen && undecided(c.Checks)
	return j.err
}

// driverChecks words the rules that a device has met.
func (s *syclDirectives) driverChecks(device *sycl.Device, file string) (checks []Check) {
	for _, rule := range s.drivers {
		detail := "does not apply to the device's driver"
		if version, reported := device.Drivers[rule.format]; reported {
			detail = "is met by the driver's " + version
		}
		text := rule.version
		if !rule.ownDirective {
			text = string(rule.format) + ": " + text
		}
		condition := directives.Condition{Text: text, File: file, Line: rule.from.Line}
		checks = append(checks, Check{Cause: Cause{Keyword: rule.from.Keyword, Condition: condition, Detail: detail}, Truth: features.True})
	}
	return checks
}

func (d *draft) droppedByXFail() bool {
	return slices.ContainsFunc(d.Candidates, func(c Candidate) bool { return c.Cause != nil && c.Cause.Keyword == directives.XFail })
}

// describeCandidates lists the candidates for the runner, and returns in one line why some are left out.
func (d *draft) describeCandidates() string {
	var reasons []string
	names := map[string][]string{}
	for _, c := range d.Candidates {
		result := runner.DeviceResult{Device: c.Name}
		if !c.Chosen {
			result.Verdict, result.Reason = runner.Unsupported, c.Cause.Describe(d.source.Suite.SourceRoot)
			if names[result.Reason] == nil {
				reasons = append(reasons, result.Reason)
			}
			names[result.Reason] = append(names[result.Reason], c.Name)
		}
		d.Devices = append(d.Devices, result)
	}
	if len(d.Candidates) == 0 {
		return "its folder's configuration leaves no device in config.sycl_devices"
	}
	for i, reason := range reasons {
		reasons[i] = strings.Join(names[reason], ", ") + ": " + reason
	}
	return strings.Join(reasons, "; ")
}
