package report

import (
	"errors"
	"fmt"
	"strings"
)

// checkInputs returns an error unless the inputs are all the shards of one selection, or have no test in common.
func checkInputs(inputs []mergeInput) error {
	first := inputs[0]
	for _, in := range inputs {
		if in.run.Start.IsZero() && len(in.run.Errors) > 0 {
			return fmt.Errorf("%s is of a run that could not start: %s", in.name, in.run.Errors[0])
		}
	}
	for _, in := range inputs {
		if err := checkCompatible(first, in); err != nil {
			return err
		}
	}
	if first.run.Shard == nil {
		return errors.Join(checkDisjoint(inputs), checkComplete(inputs))
	}
	if err := checkShardNumbers(inputs); err != nil {
		return err
	}
	return checkCoverage(inputs)
}

func checkCompatible(first, other mergeInput) error {
	a, b := first.run.Shard, other.run.Shard
	switch {
	case other.run.FailuresOnly:
		return fmt.Errorf("%s lists failures only, so nothing shows that the other tests ran; "+
			"write it without --report-failures-only", other.name)
	case (a == nil) != (b == nil):
		return fmt.Errorf("only one of %s and %s is a shard; merge the shards first", first.name, other.name)
	case a == nil:
		return nil
	case a.Count != b.Count:
		return fmt.Errorf("%s is one of %d shards, but %s is one of %d", first.name, a.Count, other.name, b.Count)
	case a.BuildOnly != b.BuildOnly:
		return fmt.Errorf("only one of %s and %s is a shard of a build-only run; merge builds and runs apart",
			first.name, other.name)
	case a.Digest != b.Digest:
		return fmt.Errorf("%s and %s are shards of different selections (%d and %d tests); "+
			"give every shard the same sources, paths and filters and, with --per-device, the same devices",
			first.name, other.name, a.Total, b.Total)
	}
	return nil
}

func checkShardNumbers(inputs []mergeInput) error {
	count := inputs[0].run.Shard.Count
	seenIn := map[int]string{}
	for _, in := range inputs {
		if other, repeated := seenIn[in.run.Shard.Index]; repeated {
			return fmt.Errorf("shard %d of %d is repeated: in %s and in %s", in.run.Shard.Index, count, other, in.name)
		}
		seenIn[in.run.Shard.Index] = in.name
	}
	const maxNamed = 20
	var missing []string
	for index := 1; index <= count && len(missing) < maxNamed; index++ {
		if _, present := seenIn[index]; !present {
			missing = append(missing, fmt.Sprint(index))
		}
	}
	switch absent := count - len(inputs); {
	case absent == 0:
		return nil
	case absent == 1:
		return fmt.Errorf("shard %s of %d is missing", missing[0], count)
	case absent > maxNamed:
		missing = append(missing, "...")
	}
	return fmt.Errorf("shards %s of %d are missing", strings.Join(missing, ", "), count)
}

// checkCoverage compares the digest first, because a test that was given twice on the command line
// may be in two shards.
func checkCoverage(inputs []mergeInput) error {
	var names []string
	for _, in := range inputs {
		for _, t := range in.run.WithoutCases() {
			names = append(names, t.Name())
		}
	}
	shard := inputs[0].run.Shard
	if NamesDigest(names) == shard.Digest {
		return nil
	}
	if err := errors.Join(checkDisjoint(inputs), checkComplete(inputs)); err != nil {
		return err
	}
	return fmt.Errorf("the shards' %d results are not those of the %d selected tests; "+
		"give every shard the same --balance file, if any", len(names), shard.Total)
}

func checkDisjoint(inputs []mergeInput) error {
	seenIn := map[string]int{}
	for i, in := range inputs {
		for _, t := range in.run.WithoutCases() {
			if t.unselected() {
				continue
			}
			name := t.Name()
			if other, seen := seenIn[name]; seen && other != i {
				return fmt.Errorf("test %s is repeated: in %s and in %s", name, inputs[other].name, in.name)
			}
			seenIn[name] = i
		}
	}
	return nil
}

func checkComplete(inputs []mergeInput) error {
	for _, in := range inputs {
		if results := in.run.results(); results < in.run.Selected {
			return fmt.Errorf("a test is missing from %s: it has %d of its %d results",
				in.name, results, in.run.Selected)
		}
	}
	return nil
}
