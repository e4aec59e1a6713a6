package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/suite"
)

// SplitArguments tells names as a run prints them, such as "SYCL :: USM/fill.cpp", from paths.
// A name that was pasted without quotes has become three arguments, or four with its device.
func SplitArguments(arguments []string, exists func(path string) bool) (paths, names []string) {
	for i := 0; i < len(arguments); i++ {
		switch argument := arguments[i]; {
		case i+2 < len(arguments) && arguments[i+1] == "::":
			names = append(names, strings.Join(arguments[i:i+3], " "))
			i += 2
			if i+1 < len(arguments) && strings.HasPrefix(arguments[i+1], "[") && !exists(arguments[i+1]) {
				i++
				names[len(names)-1] += " " + arguments[i]
			}
		case strings.Contains(argument, " :: ") && !exists(argument):
			names = append(names, argument)
		default:
			paths = append(paths, argument)
		}
	}
	return paths, names
}

// FailedIn returns the names of the failures in a report, without their devices.
func FailedIn(path string) (names []string, err error) {
	r, err := report.ReadBrief(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for _, t := range r.Tests {
		if t.Verdict.IsFailure() {
			names = append(names, t.FileName())
		}
	}
	if len(names) == 0 && len(r.Errors) > 0 {
		return nil, fmt.Errorf("%s has no failing test, but its run ended with an error: %s", path, r.Errors[0])
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Named returns the tests that have one of the names, and the names that no test has.
// A device in a name is ignored, and a case of a GoogleTest program stands for the whole program.
func Named(tests []suite.Test, names []string) (named map[*suite.Test]bool, unknown []string) {
	byName := map[string][]*suite.Test{}
	for i := range tests {
		t := &tests[i]
		name := t.Name()
		if plan.IsShard(t) {
			name = t.Suite.Name + " :: " + t.Made.From
		}
		byName[name] = append(byName[name], t)
	}
	named = map[*suite.Test]bool{}
	for _, name := range names {
		found := byName[name]
		if at := strings.LastIndex(name, " ["); found == nil && at > 0 {
			found = byName[name[:at]]
		}
		for program := name; found == nil && strings.Contains(program, "/"); {
			program = program[:strings.LastIndexByte(program, '/')]
			if made := byName[program]; made != nil && made[0].Made != nil {
				found = made
			}
		}
		if found == nil {
			unknown = append(unknown, name)
		}
		for _, t := range found {
			named[t] = true
		}
	}
	return named, unknown
}
