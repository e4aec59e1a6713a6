package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// addCompletions adds the completions that cobra cannot derive: paths, and the values of options with fixed choices.
func addCompletions(root *cobra.Command) {
	root.ValidArgsFunction = completePaths
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if choices := strings.Split(flag.Value.Type(), "|"); len(choices) > 1 {
				complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
				// It fails only for an option that is unknown, or has a completion already.
				_ = command.RegisterFlagCompletionFunc(flag.Name, complete)
			}
		})
	}
}

// completePaths leaves paths to the shell. But a shell looks for them only when it is
// offered nothing else, so those that begin like a subcommand are listed here.
func completePaths(root *cobra.Command, args []string, typed string) (paths []string, _ cobra.ShellCompDirective) {
	offered := func(command *cobra.Command) bool {
		return (command.IsAvailableCommand() || command.Name() == "help") && strings.HasPrefix(command.Name(), typed)
	}
	isFirstWord := len(args) == 0
	root.Flags().VisitAll(func(flag *pflag.Flag) { isFirstWord = isFirstWord && !flag.Changed })
	if !isFirstWord || !slices.ContainsFunc(root.Commands(), offered) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	entries, _ := os.ReadDir(".") // an unreadable folder offers no paths
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if strings.HasPrefix(name, typed) && name[0] != '.' {
			paths = append(paths, name)
		}
	}
	return paths, cobra.ShellCompDirectiveDefault
}
