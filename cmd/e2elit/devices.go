package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/config"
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
			f.DevicesOnly = true
			machine, err := probeMachine(command.Context(), f.options(os.Stderr), paths)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(inventory.Of(machine))
			}
			return inventory.Of(machine).WriteText(os.Stdout)
		},
	}
	addJSONFlag(command, &asJSON)
	addMachineFlag(command, &f)
	f.addTo(command)
	f.addProbesTo(command)
	return command
}

// addMachineFlag lets a saved listing stand in for the live machine.
func addMachineFlag(command *cobra.Command, f *suiteFlags) {
	const usage = "Use the saved output of sycl-ls --verbose, and ask neither the compiler nor a device."
	groupOf(command, "Options").value("machine FILE", usage, func(path string) error {
		listing, err := sycl.ReadListing(path)
		f.Machine = func(_ context.Context, in sycl.Inputs) (*sycl.Machine, error) { return sycl.Describe(in, listing) }
		return err
	})
}

func probeMachine(ctx context.Context, options workspace.Options, paths []string) (*sycl.Machine, error) {
	w, err := workspace.Open(options)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if len(paths) == 0 {
		settings := options.Settings
		return w.Machine(ctx, sycl.Inputs{Params: settings.Params, Path: settings.Path, File: &config.File{}, Base: config.Default(settings.Path, nil), Log: options.Log})
	}
	found, err := w.Discover(ctx, paths)
	if err != nil {
		return nil, err
	}
	if len(found.Suites) == 0 || found.Suites[0].Machine == nil {
		return nil, errors.New(paths[0] + " is not in a SYCL suite")
	}
	return found.Suites[0].Machine, nil
}
