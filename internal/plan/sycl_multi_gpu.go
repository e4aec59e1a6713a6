package plan

import (
	"maps"
	"slices"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/sycl"
)

// reserveAllGPUs gives a test all the GPUs behind each selector on which it needs several,
// in place of the one GPU that its lines would occupy or that --spread would tie them to.
func (d *draft) reserveAllGPUs() {
	for _, c := range d.plan.Chosen() {
		if c.Device == nil || !d.needsSeveralGPUs(c) {
			continue
		}
		for i := range d.plan.Steps {
			step := &d.plan.Steps[i]
			if step.Device == c.Name && step.Command != "" {
				slots := slices.Concat(step.Slots, physicalDevices(c))
				step.Slots = slices.Compact(slices.Sorted(slices.Values(slots)))
				step.Placements = nil
			}
		}
	}
}

// needsSeveralGPUs reports whether a rule says so, or whether the test would be treated differently on the
// device if the machine had only one GPU: left out, expected to end otherwise, or given other commands.
func (d *draft) needsSeveralGPUs(c Candidate) bool {
	if d.plan.MultiDevice {
		return true
	}
	if !c.Features.Has(sycl.MultiGPUFeature) {
		return false
	}
	decides := func(check Check) bool { return changesWithOneGPU(check.Cause.Condition.Expr, c.Features) }
	changesCommand := func(branch Branch) bool {
		appliesHere := branch.Device == nil || branch.Device == c.Device
		return appliesHere && changesWithOneGPU(branch.Condition, branch.Features)
	}
	return d.test.Dir.ChecksForSeveralGPUs ||
		slices.ContainsFunc(c.Checks, decides) ||
		slices.ContainsFunc(d.plan.Branches, changesCommand)
}

// changesWithOneGPU reports whether a condition, which may be nil, has another value without the multi-GPU feature.
func changesWithOneGPU(condition *features.Expr, available features.Set) bool {
	if condition == nil {
		return false
	}
	withOneGPU := maps.Clone(available)
	delete(withOneGPU, sycl.MultiGPUFeature)
	now, _ := condition.Eval(available) // its first evaluation has reported any error
	then, err := condition.Eval(withOneGPU)
	return now != then || err != nil
}
