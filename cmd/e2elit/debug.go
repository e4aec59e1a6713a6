package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/proc/debugger"
	"github.com/e2elit/e2elit/internal/run/debugrun"
)

func init() { subcommands = append(subcommands, newDebugCommand) }

func newDebugCommand() *cobra.Command {
	var f runFlags
	var with []string
	options := debugrun.Options{LendTerminal: ignoreInterrupts}
	command := &cobra.Command{
		Use:   "debug [options] TEST",
		Short: "Build a test, and start its program under a debugger",
		Long: `Runs a test up to the line that fails, and starts that line's program under gdb or lldb, with the test's
arguments, directory, environment and device, and with no time limit. It takes all options of a run, so
the word "debug" can be put into a "To rerun:" line.`,
		Example: `  e2elit debug sycl/test-e2e/USM/fill.cpp --param sycl_devices=level_zero:gpu
  e2elit debug --with 'valgrind -q' --line 4 sycl/test-e2e/USM/fill.cpp`,
		Args: needArguments("the path or the name of a test", 1, -1),
		RunE: func(command *cobra.Command, paths []string) (err error) {
			if err := f.complete(command, paths); err != nil {
				return err
			}
			if f.suite.workspace.Plan.NoExecute {
				return usageError{errors.New("debug executes the test, so it is not allowed with --no-execute")}
			}
			if len(with) > 0 {
				options.Tool, err = debugger.Named(with)
			} else {
				options.Tool, err = debugger.Find()
			}
			if err != nil {
				return err
			}
			return asError(debugrun.Run(command.Context(), f.runOptions(paths), options))
		},
	}
	own := groupOf(command, "Options")
	own.count("line N", "Debug the command at line N of the test, in place of the one that fails.", &options.Line)
	own.value("with COMMAND", "Use another tool, such as valgrind or gdb-oneapi.", setCommand(&with))
	f.addHiddenTo(command, "param", "env")
	return command
}
