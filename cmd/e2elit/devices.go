package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/inspect/inventory"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/workspace"
)

func init() { subcommands = append(subcommands, newDevicesCommand) }

func newDevicesCommand() *cobra.Command {
	var f suiteFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "devices [options] [SUITE]",
		Short: "Show the devices, and what each selector comes to",
		Long: `Shows what sycl-ls lists, and for each entry of the parameter sycl_devices the features that
tests would see. With SUITE, that suite's parameters and environment apply.`,
		Example: "  e2elit devices --param 'sycl_devices=level_zero:arch-intel_gpu_bmg_g21;opencl:cpu'",
		Args:    needArguments("at most one suite", 0, 1),
		RunE: func(command *cobra.Command, paths []string) error {
			machine, err := probeMachine(command.Context(), f.options(standardError), paths)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(inventory.Of(machine))
			}
			return inventory.Of(machine).WriteText(standardOutput)
		},
	}
	addJSONFlag(command, &asJSON)
	f.addMachineTo(command)
	f.addTo(command)
	f.addProbesTo(command)
	return command
}

func probeMachine(ctx context.Context, options workspace.Options, paths []string) (*sycl.Machine, error) {
	options.Live.DevicesOnly = true
	w, err := workspace.Open(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if len(paths) == 0 {
		return w.MachineWithoutSuite(ctx)
	}
	if len(w.Found.Suites) == 0 || w.Found.Suites[0].Machine == nil {
		return nil, errors.New(paths[0] + " is not in a SYCL suite")
	}
	return w.Found.Suites[0].Machine, nil
}
