package debugrun

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/runner"
)

// A likelihood says how likely a command is to be the one that a test is about.
type likelihood int

const (
	helper likelihood = iota // a builtin, or FileCheck
	otherProgram
	runsOnDevice
	builtByTest
)

// likeliestPrograms returns the arguments of those commands of a step that share the highest likelihood.
func likeliestPrograms(p *plan.Plan, step runner.Step) (programs [][]string, highest likelihood) {
	commands, _ := shell.Split(commandOf(step)) // an error is reported when the line is run
	for _, command := range commands {
		_, program := shell.CutPrefixes(command.Words)
		args := shell.Texts(program)
		this := helper
		switch {
		case len(args) == 0:
			continue
		case strings.HasPrefix(args[0], p.TempBase+".tmp"):
			this = builtByTest
		case slices.ContainsFunc(shell.Texts(command.Words), setsDevice):
			this = runsOnDevice
		case !shell.IsBuiltin(args) && !strings.HasPrefix(filepath.Base(args[0]), "FileCheck"):
			this = otherProgram
		}
		if this > highest {
			programs, highest = nil, this
		}
		if this == highest {
			programs = append(programs, args)
		}
	}
	return programs, highest
}

func setsDevice(word string) bool { return strings.HasPrefix(word, "ONEAPI_DEVICE_SELECTOR=") }

func startsOwnProgram(p *plan.Plan, step runner.Step) bool {
	_, highest := likeliestPrograms(p, step)
	return highest == builtByTest
}

// programMatcher recognises the program to debug: of the likeliest, the first that has failed, or else the first.
func (t target) programMatcher() func(args []string) bool {
	programs, _ := likeliestPrograms(t.plan, t.plan.Steps[t.step])
	if len(programs) == 0 {
		return nil
	}
	hasFailed := func(args []string) bool {
		return slices.ContainsFunc(t.failed, func(failed []string) bool { return slices.Equal(failed, args) })
	}
	wanted := programs[max(0, slices.IndexFunc(programs, hasFailed))]
	// A glob or %{readfile:} changes the arguments, so then the program alone has to do.
	changesArguments := slices.ContainsFunc(wanted, func(arg string) bool { return strings.ContainsAny(arg, "*?[%") })
	return func(args []string) bool {
		return slices.Equal(args, wanted) || changesArguments && args[0] == wanted[0]
	}
}
