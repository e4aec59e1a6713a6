package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/cli/litargs"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/run/testrun"
)

// A usageError is a mistake on the command line, which keeps a command from starting.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func isUsageError(err error) bool {
	_, is := errors.AsType[usageError](err)
	return is
}

// removeOldOutputs is for a command line that has a usage error. It finds the report options as well as it can,
// and removes what an earlier run left at their paths. A report that may be an input stays.
func removeOldOutputs(args []string, mayBeInput func(path string) bool) error {
	f, command := &runFlags{}, &cobra.Command{}
	f.addTo(command)
	flags := command.Flags()
	flags.ParseErrorsAllowlist.UnknownFlags = true
	_ = flags.ParseAll(normalizeEach(args, flags), func(flag *pflag.Flag, value string) error {
		_ = flag.Value.Set(value) // the caller has the first error
		return nil
	})
	options := f.options
	options.Workspace = f.suite.workspace
	inputs := slices.Concat(flags.Args(), options.Choices.FailedIn, []string{options.Choices.Balance})
	options.Reports.Outputs = slices.DeleteFunc(options.Reports.Outputs, func(o report.Output) bool {
		return isOneOf(o.Path, inputs) || mayBeInput != nil && mayBeInput(o.Path)
	})
	return testrun.RemoveOldOutputs(&options)
}

// normalizeEach is litargs.Normalize that leaves out what is wrong, and keeps the rest.
func normalizeEach(args []string, flags *pflag.FlagSet) (kept []string) {
	fromVariable, _ := words.Split(os.Getenv("LIT_OPTS"))
	for _, arg := range slices.Concat(args, fromVariable) {
		normalized, err := litargs.Normalize([]string{arg}, "", flags)
		if err == nil && !strings.HasPrefix(arg, "---") { // at which pflag would give up
			kept = append(kept, normalized...)
		}
	}
	return kept
}

// removeOldOutputsOfReplay is removeOldOutputs for merge and report.
func removeOldOutputsOfReplay(args []string) error {
	return removeOldOutputs(args, func(path string) bool {
		// An unknown option may have taken an input for its value.
		others := slices.Clone(args)
		if at := slices.Index(others, path); at >= 0 {
			others = slices.Delete(others, at, at+1)
		}
		return isOneOf(path, others) || report.IsShard(path)
	})
}
