package triage

import (
	"math"
	"slices"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// An outcome is all that is kept of a test in an earlier run, because a month of a fleet has a million of them.
// The zero value is that of a test which the run does not have.
type outcome struct {
	cause                int32  // a number that is equal for equal causes
	rounds, failedRounds uint16 // of --repeat
	// Each device of the machine is a bit in these. Devices may share one, which can only hide a difference.
	failedOn, passedOn uint16
	rank               uint8 // from 1, in report.BySeverity
	unsteady           bool  // it both failed and passed within the run
	inBuild            bool  // it failed in the build
	quarantined        bool
}

func (x *index) outcomeOf(t *report.Test) outcome {
	o := outcome{
		cause:        x.causeOf(t),
		rounds:       uint16(min(t.Repeats, math.MaxUint16)),
		failedRounds: uint16(min(t.FailedRepeats, math.MaxUint16)),
		rank:         uint8(slices.Index(report.BySeverity, t.Verdict) + 1),
		unsteady:     t.Verdict == runner.FlakyPass || t.FailedRepeats > 0 && t.FailedRepeats < t.Repeats,
		inBuild:      t.Cause != nil && t.Cause.Phase == runner.PhaseBuild,
		quarantined:  t.Quarantined,
	}
	for _, d := range t.Devices {
		if x.devices[d.Device] == 0 {
			x.devices[d.Device] = 1 << (len(x.devices) % 16)
		}
		if d.Verdict.IsFailure() {
			o.failedOn |= x.devices[d.Device]
		} else if d.Verdict.Executed() {
			o.passedOn |= x.devices[d.Device]
		}
	}
	return o
}

func (o outcome) verdict() runner.Verdict {
	if o.rank == 0 {
		return ""
	}
	return report.BySeverity[o.rank-1]
}

func (o outcome) failed() bool { return o.verdict().IsFailure() }

// ran reports whether the outcome says anything about the test's health.
func (o outcome) ran() bool { return o.failed() || o.verdict().Executed() }

// with returns the outcome of a file that has both results.
func (o outcome) with(other outcome) outcome {
	if report.MoreSevere(other.verdict(), o.verdict()) {
		o, other = other, o
	}
	o.failedOn |= other.failedOn
	o.passedOn |= other.passedOn
	o.unsteady = o.unsteady || other.unsteady
	o.quarantined = o.quarantined && (other.quarantined || !other.failed())
	return o
}

func (r *Run) outcomeOf(test int) outcome {
	if test >= len(r.outcomes) {
		return outcome{}
	}
	return r.outcomes[test]
}

func (r *Run) addOutcome(test int, o outcome) {
	if missing := test + 1 - len(r.outcomes); missing > 0 {
		r.outcomes = append(r.outcomes, make([]outcome, missing)...)
	}
	r.outcomes[test] = r.outcomes[test].with(o)
}
