// Command e2elit runs SYCL end-to-end suites, and other lit suites, in place of llvm-lit.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/e2elit/e2elit/internal/cli/litargs"
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/github"
)

// subcommands holds the constructor of each subcommand. Each file adds its own.
var subcommands []func() *cobra.Command

func main() {
	// The ballast keeps the collector from running every few milliseconds on a small heap, which saves
	// about 8% of the CPU time of 24,000 unsupported tests. It is never touched, so it takes no memory.
	ballast := make([]byte, 12<<20)
	ctx := withSignals()
	err := execute(ctx, os.Args[1:])
	runtime.KeepAlive(ballast)
	status, isStatus := errors.AsType[exitStatus](err)
	if err != nil && !isStatus {
		status = reportError(ctx, err)
	}
	os.Exit(int(status))
}

// reportError prints an error, unless a signal has caused it, and returns the exit status.
func reportError(ctx context.Context, err error) exitStatus {
	if ctx.Err() == nil {
		printError(err) // this may block until a signal comes
	}
	if signal, signalled := errors.AsType[report.SignalError](context.Cause(ctx)); signalled {
		return statusSignal + exitStatus(signal)
	}
	return statusSetUp
}

func printError(err error) { printMessage(fmt.Sprintf("%s: error: %v", programName(), err)) }

// printMessage writes a line that may quote the names of tests.
func printMessage(line string) {
	if github.Enabled() {
		line = github.Defuse(line)
	}
	fmt.Fprintln(standardError, line)
}

func programName() string { return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") }

// execute takes only a first argument for a subcommand, and none when standing in for lit.
func execute(ctx context.Context, args []string) error {
	root := newRootCommand()
	names := []string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	for _, command := range root.Commands() {
		names = append(names, command.Name())
	}
	asLit := programName() == "lit" || programName() == "llvm-lit"
	isSubcommand := !asLit && len(args) > 0 && slices.Contains(names, args[0])
	if isSubcommand && isHiddenByFile(args[0]) {
		printMessage(fmt.Sprintf("%s: note: %s exists here, so it is taken for a path; "+
			"for the subcommand, work in another folder", programName(), args[0]))
	} else if isSubcommand {
		return executeSubcommand(ctx, root, args)
	}
	err := executeRun(ctx, root, args, asLit)
	if isUsageError(err) {
		err = errors.Join(err, removeOldOutputs(args, nil))
	}
	_, isStatus := errors.AsType[exitStatus](err)
	if err != nil && !isStatus && ctx.Err() == nil && isBisecting(root, args) {
		printError(err)
		return exitStatus(report.CannotBeTested)
	}
	return err
}

func executeSubcommand(ctx context.Context, root *cobra.Command, args []string) (err error) {
	name := args[0]
	// These two read a run's command line. explain goes without LIT_OPTS, whose filters could hide its test.
	if litOpts, isLikeRun := map[string]string{"debug": os.Getenv("LIT_OPTS"), "explain": ""}[name]; isLikeRun {
		command, _, _ := root.Find(args[:1])
		if args, err = litargs.Normalize(args, litOpts, command.Flags()); err != nil {
			return usageError{err}
		}
	}
	root.SetArgs(args)
	err = root.ExecuteContext(ctx)
	if isUsageError(err) && (name == "merge" || name == "report") {
		return errors.Join(err, removeOldOutputsOfReplay(args[1:]))
	}
	return err
}

// isHiddenByFile reports whether a subcommand gives way to a file or folder of its name. Those that the
// first release lacked do, so that its command lines keep their meaning.
func isHiddenByFile(subcommand string) bool {
	_, err := os.Stat(subcommand)
	return err == nil && slices.Contains([]string{"debug", "triage"}, subcommand)
}

// isBisecting also looks at the arguments, because a mistake may have ended their parsing early.
func isBisecting(root *cobra.Command, args []string) bool {
	return root.Flags().Changed("bisect") || slices.Contains(args, "--bisect")
}

// executeRun executes a command line that has no subcommand.
func executeRun(ctx context.Context, root *cobra.Command, args []string, asLit bool) error {
	args, err := litargs.Normalize(args, os.Getenv("LIT_OPTS"), root.Flags())
	if err != nil {
		return usageError{err}
	}
	if asLit || !slices.Contains(args, "--help") && !slices.Contains(args, "-h") {
		root.ResetCommands()
		root.CompletionOptions.DisableDefaultCmd = true
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	return root.ExecuteContext(ctx)
}
