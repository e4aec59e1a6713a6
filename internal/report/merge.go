package report

import (
	"errors"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/diag"
)

// Merge joins all the shards of one selection, or else runs that have no test
// in common. Errors refer to the runs by the given names. The result has its own copy
// of the logs, so the caller closes it as well as the runs.
func Merge(runs []*Run, names []string) (*Run, error) {
	if len(runs) == 0 {
		return nil, errors.New("there is nothing to merge")
	}
	inputs := make([]mergeInput, len(runs))
	for i, r := range runs {
		inputs[i] = mergeInput{r.reported(false), names[i]}
	}
	if err := checkInputs(inputs); err != nil {
		return nil, err
	}
	if runs[0].Shard != nil {
		slices.SortFunc(inputs, func(a, b mergeInput) int { return a.run.Shard.Index - b.run.Shard.Index })
	}
	merged := &Run{IgnoreFail: true}
	for i, in := range inputs {
		if err := merged.addTestsOf(in.run, i+1); err != nil {
			merged.Close()
			return nil, err
		}
		merged.addFactsOf(in.run)
	}
	merged.addProblemsOf(inputs)
	merged.Tests = merged.Scheduled()
	for position, t := range merged.Tests {
		t.Order = position
	}
	return merged, nil
}

// A mergeInput is a run, with the name that errors use for it.
type mergeInput struct {
	run  *Run
	name string
}

// addTestsOf copies the selected tests of part, numbering its workers after those already in r.
func (r *Run) addTestsOf(part *Run, number int) error {
	for _, original := range slices.Concat(part.Tests, part.Replaced) {
		if original.unselected() {
			continue
		}
		log, err := original.Output()
		if err != nil {
			return err
		}
		t := *original
		t.Log = log
		t.Part = number
		t.Worker += r.Workers
		t.Spans = slices.Clone(t.Spans)
		for i := range t.Spans {
			if t.Spans[i].Worker >= 0 {
				t.Spans[i].Worker += r.Workers
			}
		}
		r.Add(&t)
	}
	return nil
}

func (r *Run) addFactsOf(part *Run) {
	if r.Start.IsZero() || !part.Start.IsZero() && part.Start.Before(r.Start) {
		r.Start = part.Start
	}
	r.Elapsed = max(r.Elapsed, part.Elapsed)
	r.Setup.Add(part.Setup)
	r.Workers += part.Workers
	r.Selected += part.Selected
	if part.Stop.exitStatus() > r.Stop.exitStatus() {
		r.Stop = part.Stop
	}
	r.Strict = r.Strict || part.Strict
	r.IgnoreFail = r.IgnoreFail && part.IgnoreFail
	r.DeviceChanges = append(r.DeviceChanges, part.DeviceChanges...)
	r.LeastStatus = max(r.LeastStatus, part.ExitStatus())
	r.Devices = append(r.Devices, without(part.Devices, r.Devices)...)
	for _, counter := range part.Counters {
		r.addCounter(counter)
	}
}

// addProblemsOf takes over the errors, findings and warnings of the inputs, and adds what only a merge can see.
func (r *Run) addProblemsOf(inputs []mergeInput) {
	allIdle := r.nothingExecuted() // which the merged run says for itself
	r.Errors = gather(inputs, func(part *Run) []string { return part.Errors })
	r.Warnings = gather(inputs, func(part *Run) []string { return part.Warnings })
	r.StrictFindings = gather(inputs, func(part *Run) []string {
		if part.nothingExecuted() && !allIdle {
			return append(slices.Clip(part.StrictFindings), nothingExecuted)
		}
		return part.StrictFindings
	})
	builds := slices.DeleteFunc(slices.Clone(inputs), func(in mergeInput) bool { return !in.run.BuildOnly })
	r.BuildOnly = len(builds) == len(inputs)
	if len(builds) > 0 && !r.BuildOnly {
		finding := "its tests were only built, unlike those of the other inputs"
		r.StrictFindings = append(r.StrictFindings, builds[0].name+": "+finding)
	}
	if difference := describeDeviceDifference(inputs); difference != "" {
		r.Warnings = slices.Insert(r.Warnings, 0, difference)
	}
}

// gather returns each distinct text of the inputs once. Unless all of them have it, their names go before it.
func gather(inputs []mergeInput, textsOf func(*Run) []string) (texts []string) {
	names := map[string][]string{}
	for _, in := range inputs {
		for _, text := range textsOf(in.run) {
			if names[text] == nil {
				texts = append(texts, text)
			}
			names[text] = slices.Compact(append(names[text], in.name))
		}
	}
	for i, text := range texts {
		if len(names[text]) < len(inputs) {
			texts[i] = diag.ListSome(names[text]) + ": " + text
		}
	}
	return texts
}

// describeDeviceDifference returns "" if all shards saw the same devices. A report of an early release names none.
func describeDeviceDifference(inputs []mergeInput) string {
	shards := slices.DeleteFunc(slices.Clone(inputs), func(in mergeInput) bool {
		return in.run.Shard == nil || len(in.run.Devices) == 0
	})
	seen := gather(shards, func(part *Run) []string {
		return []string{strings.Join(slices.Sorted(slices.Values(convert(part.Devices, Device.String))), ", ")}
	})
	if len(seen) < 2 {
		return ""
	}
	return "the shards saw different devices, so a test may not have run on all that it applies to:\n  " +
		strings.Join(seen, "\n  ")
}

func (r *Run) addCounter(counter Counter) {
	i := slices.IndexFunc(r.Counters, func(c Counter) bool { return c.Title == counter.Title })
	if i < 0 {
		i = len(r.Counters)
		r.Counters = append(r.Counters, Counter{Title: counter.Title})
	}
	sum := &r.Counters[i]
	for _, part := range counter.Parts {
		if j := slices.IndexFunc(sum.Parts, func(p Part) bool { return p.Name == part.Name }); j >= 0 {
			sum.Parts[j].Count += part.Count
		} else {
			sum.Parts = append(sum.Parts, part)
		}
	}
}

// MergeFiles reads reports and joins them. The caller closes the result.
func MergeFiles(paths []string) (*Run, error) {
	runs := make([]*Run, 0, len(paths))
	defer func() {
		for _, run := range runs {
			run.Close()
		}
	}()
	for _, path := range paths {
		run, err := Read(path)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return Merge(runs, paths)
}
