package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/inspect/matrix"
	"github.com/e2elit/e2elit/internal/sycl"
)

func init() { subcommands = append(subcommands, newMatrixCommand) }

type matrixFlags struct {
	suite                   suiteFlags
	fleet                   []matrix.Member
	params                  map[string]map[string]string // by machine
	asJSON, summary, strict bool
}

func newMatrixCommand() *cobra.Command {
	f := &matrixFlags{params: map[string]map[string]string{}}
	command := &cobra.Command{
		Use:   "matrix --machine NAME=FILE... [options] PATH...",
		Short: "Show which tests a fleet runs where, and which it runs nowhere",
		Long: `Plans every test for each machine, from what sycl-ls --verbose printed there, and says what a build
job for the fleet needs. It needs no compiler and no GPU; what only they can tell is unknown.`,
		Example: "  e2elit matrix --machine pvc=pvc.txt --machine arc=arc.txt " +
			"--devices arc=level_zero:gpu sycl/test-e2e",
		Args: needArguments("the path of a suite, a folder or a test", 1, -1),
		RunE: f.run,
	}
	g := groupOf(command, "Options")
	g.value("machine NAME=FILE", "Add a machine, whose FILE holds the output of sycl-ls --verbose.", f.addMachine)
	g.value("devices NAME=SELECTORS",
		"Give one machine its own sycl_devices; the default is that parameter, or all.", f.setDevices)
	g.value("system NAME=SYSTEM",
		"Say that a machine runs linux or windows; the default is the parameter host_system.", f.setSystem)
	g.on("s,summary", "Leave out the grid of tests and machines.", &f.summary)
	g.on("strict",
		"Exit with 1 if a test runs nowhere, has a mistake in its RUN lines or, with test-mode=run-only, "+
			"is not built for a machine that runs it.",
		&f.strict)
	addJSONFlag(command, &f.asJSON)
	f.suite.addTo(command)
	return command
}

func (f *matrixFlags) names() (names []string) {
	for _, member := range f.fleet {
		names = append(names, member.Name)
	}
	return names
}

func (f *matrixFlags) addMachine(text string) error {
	name, path, _ := strings.Cut(text, "=")
	if name == "" || path == "" {
		return errors.New("write NAME=FILE, as in pvc=fleet/pvc.txt")
	}
	if slices.Contains(f.names(), name) {
		return fmt.Errorf("there is already a machine %q", name)
	}
	listing, err := sycl.ReadListing(path)
	f.fleet = append(f.fleet, matrix.Member{Name: name, Listing: listing})
	return err
}

func (f *matrixFlags) setDevices(text string) error {
	name, list, _ := strings.Cut(text, "=")
	if name == "" || list == "" {
		return errors.New("write NAME=SELECTORS, as in 'pvc=level_zero:gpu;opencl:gpu'")
	}
	f.setParam(name, "sycl_devices", list)
	_, err := devices.ParseSelectors(list)
	return err
}

func (f *matrixFlags) setSystem(text string) error {
	name, system, _ := strings.Cut(text, "=")
	if !slices.Contains(sycl.Systems, system) {
		return errors.New("write NAME=linux or NAME=windows")
	}
	f.setParam(name, sycl.SystemParameter, system)
	return nil
}

func (f *matrixFlags) setParam(machine, name, value string) {
	if f.params[machine] == nil {
		f.params[machine] = map[string]string{}
	}
	f.params[machine][name] = value
}

func (f *matrixFlags) run(command *cobra.Command, paths []string) error {
	if len(f.fleet) == 0 {
		return errors.New("give at least one --machine NAME=FILE; save each FILE with `sycl-ls --verbose > FILE`")
	}
	for _, name := range slices.Sorted(maps.Keys(f.params)) {
		at := slices.Index(f.names(), name)
		if at < 0 {
			return fmt.Errorf("no --machine is called %q%s", name, diag.Hint(name, f.names()))
		}
		f.fleet[at].Params = f.params[name]
	}
	loading := f.suite.options(standardError).Suite
	options := matrix.Options{Fleet: f.fleet, Paths: paths, Suite: loading, Warn: warnOfMachines}
	m, err := matrix.Of(command.Context(), options)
	if err != nil {
		return err
	}
	if f.asJSON {
		err = printJSON(m)
	} else {
		err = m.WriteText(standardOutput, !f.summary)
	}
	if err == nil && f.strict && m.HasFindings() {
		return statusFindings
	}
	return err
}

func warnOfMachines(machines []string, message string) {
	if len(machines) > 0 {
		message = strings.Join(machines, ", ") + ": " + message
	}
	fmt.Fprintf(standardError, "%s: %s\n", programName(), message)
}
