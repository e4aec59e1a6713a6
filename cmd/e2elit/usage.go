package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/e2elit/e2elit/internal/cli/litargs"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/run/testrun"
)

// A usageError is a mistake on the command line, which keeps a command from starting.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// removeOldOutputs is for the arguments of a run that have a usage error. It finds their reports as well as it can,
// and removes what an earlier run left there. A report that is also the input of --balance stays.
func removeOldOutputs(args []string) error {
	f, command := &runFlags{}, &cobra.Command{}
	f.addTo(command)
	flags := command.Flags()
	flags.ParseErrorsAllowlist.UnknownFlags = true
	if normalized, err := litargs.Normalize(args, os.Getenv("LIT_OPTS"), flags); err == nil {
		args = normalized
	}
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		_ = flag.Value.Set(value) // the caller has the first error
		return nil
	})
	options := f.options
	options.Workspace = f.suite.workspace
	options.Reports.Outputs = slices.DeleteFunc(options.Reports.Outputs, func(o report.Output) bool {
		return isOneOf(o.Path, []string{options.BalanceFile})
	})
	return testrun.RemoveOldOutputs(&options)
}
