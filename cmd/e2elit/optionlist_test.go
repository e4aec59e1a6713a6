package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// listOptions returns a sorted line for each command and for each way to give an option, hidden ones included.
// scripts/pin-release.sh compiles this file with a release's source, so it uses nothing of the other tests.
func listOptions() []string {
	root := newRootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return slices.Sorted(slices.Values(optionsOf(root)))
}

func optionsOf(command *cobra.Command) []string {
	lines := []string{command.CommandPath()}
	add := func(text string) { lines = append(lines, command.CommandPath()+" "+text) }
	for _, argument := range command.ValidArgs {
		add(argument)
	}
	command.InitDefaultHelpFlag()
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		name := "--" + flag.Name
		if flag.NoOptDefVal == "" {
			add(name + " VALUE")
		} else {
			add(name)
		}
		if choices := strings.Split(flag.Value.Type(), "|"); len(choices) > 1 {
			for _, choice := range choices {
				add(name + "=" + choice)
			}
		}
		if flag.Shorthand != "" {
			add(name + " is also -" + flag.Shorthand)
		}
		for _, variable := range flag.Annotations[variableAnnotation] {
			add(name + " defaults to $" + variable)
		}
	})
	for _, subcommand := range command.Commands() {
		lines = append(lines, optionsOf(subcommand)...)
	}
	return lines
}
