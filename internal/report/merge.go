package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Merge joins all the shards of one selection, or else runs that have no test
// in common. Errors call the runs by their names. The result has its own copy
// of the logs, so the caller closes it as well as the runs.
func Merge(runs []*Run, names []string) (*Run, error) {
	if len(runs) == 0 {
		return nil, errors.New("there is nothing to merge")
	}
	inputs := make([]input, len(runs))
	for i, r := range runs {
		inputs[i] = input{r.reported(false), names[i]}
	}
	if err := checkInputs(inputs); err != nil {
		return nil, err
	}
	if runs[0].Shard != nil {
		slices.SortFunc(inputs, func(a, b input) int { return a.Shard.Index - b.Shard.Index })
	}
	merged := &Run{IgnoreFail: true}
	for i, in := range inputs {
		if err := merged.addTestsOf(in.Run, i+1); err != nil {
			merged.Close()
			return nil, err
		}
		merged.addFactsOf(in.Run)
	}
	merged.Tests = merged.Scheduled()
	for position, t := range merged.Tests {
		t.Order = position
	}
	return merged, nil
}

type input struct {
	*Run
	name string
}

func checkInputs(inputs []input) error {
	first := inputs[0]
	for _, in := range inputs {
		switch {
		case in.FailuresOnly:
			return fmt.Errorf("%s lists failures only, so nothing shows that the other tests ran; write it without --report-failures-only", in.name)
		case (in.Shard == nil) != (first.Shard == nil):
			return fmt.Errorf("only one of %s and %s is a shard; merge the shards first", first.name, in.name)
		case in.Shard == nil:
		case in.Shard.Count != first.Shard.Count:
			return fmt.Errorf("%s is one of %d shards, but %s is one of %d", first.name, first.Shard.Count, in.name, in.Shard.Count)
		case in.Shard.BuildOnly != first.Shard.BuildOnly:
			return fmt.Errorf("only one of %s and %s is a shard of a build-only run; merge builds and runs apart", first.name, in.name)
		case in.Shard.Digest != first.Shard.Digest:
			return fmt.Errorf("%s and %s are shards of different selections (%d and %d tests); give every shard the same sources, paths and filters",
				first.name, in.name, first.Shard.Total, in.Shard.Total)
		}
	}
	if first.Shard == nil {
		return errors.Join(checkDisjoint(inputs), checkComplete(inputs))
	}
	if err := checkShardNumbers(inputs); err != nil {
		return err
	}
	return checkCoverage(inputs)
}

func checkShardNumbers(inputs []input) error {
	count := inputs[0].Shard.Count
	holder := map[int]string{}
	for _, in := range inputs {
		if other, repeated := holder[in.Shard.Index]; repeated {
			return fmt.Errorf("shard %d of %d is repeated: in %s and in %s", in.Shard.Index, count, other, in.name)
		}
		holder[in.Shard.Index] = in.name
	}
	const mostNamed = 20
	var missing []string
	for index := 1; index <= count && len(missing) < mostNamed; index++ {
		if _, present := holder[index]; !present {
			missing = append(missing, fmt.Sprint(index))
		}
	}
	switch absent := count - len(inputs); {
	case absent == 0:
		return nil
	case absent == 1:
		return fmt.Errorf("shard %s of %d is missing", missing[0], count)
	case absent > mostNamed:
		missing = append(missing, "...")
	}
	return fmt.Errorf("shards %s of %d are missing", strings.Join(missing, ", "), count)
}

// checkCoverage lets the digest decide, because a test that was named twice is rightly in two shards.
func checkCoverage(inputs []input) error {
	var names []string
	for _, in := range inputs {
		for _, t := range in.Tests {
			names = append(names, t.Name())
		}
	}
	shard := inputs[0].Shard
	if NamesDigest(names) == shard.Digest {
		return nil
	}
	if err := errors.Join(checkDisjoint(inputs), checkComplete(inputs)); err != nil {
		return err
	}
	return fmt.Errorf("the shards' %d results are not those of the %d selected tests; give every shard the same --balance file, if any",
		len(names), shard.Total)
}

func checkDisjoint(inputs []input) error {
	holder := map[string]int{}
	for i, in := range inputs {
		for _, t := range in.Tests {
			if t.unselected() {
				continue
			}
			name := t.Name()
			if other, seen := holder[name]; seen && other != i {
				return fmt.Errorf("test %s is repeated: in %s and in %s", name, inputs[other].name, in.name)
			}
			holder[name] = i
		}
	}
	return nil
}

func checkComplete(inputs []input) error {
	for _, in := range inputs {
		if len(in.Tests) < in.Selected {
			return fmt.Errorf("a test is missing from %s: it has %d of its %d results", in.name, len(in.Tests), in.Selected)
		}
	}
	return nil
}

// addTestsOf copies the selected tests of part, numbering its workers after those already in r.
func (r *Run) addTestsOf(part *Run, number int) error {
	for _, original := range part.Tests {
		if original.unselected() {
			continue
		}
		t := *original
		var err error
		if t.Log, err = original.Output(); err != nil {
			return err
		}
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
	r.Workers += part.Workers
	r.Selected += part.Selected
	if part.Stop.exitStatus() > r.Stop.exitStatus() {
		r.Stop = part.Stop
	}
	r.Strict = r.Strict || part.Strict
	r.IgnoreFail = r.IgnoreFail && part.IgnoreFail
	r.DeviceChanges = append(r.DeviceChanges, part.DeviceChanges...)
	for _, finding := range part.StrictFindings {
		if !slices.Contains(r.StrictFindings, finding) {
			r.StrictFindings = append(r.StrictFindings, finding)
		}
	}
	for _, counter := range part.Counters {
		r.addCounter(counter)
	}
}

func (r *Run) addCounter(counter Counter) {
	i := slices.IndexFunc(r.Counters, func(c Counter) bool { return c.Title == counter.Title })
	if i < 0 {
		i, r.Counters = len(r.Counters), append(r.Counters, Counter{Title: counter.Title})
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
