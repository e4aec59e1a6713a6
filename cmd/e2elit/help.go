package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	helpWidth  = 100
	helpIndent = 34
)

// A helpSection is one heading of --help with its options.
type helpSection struct {
	title string
	flags []*pflag.Flag
}

func helpSections(command *cobra.Command) (sections []helpSection) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" && command.HasParent() {
			return
		}
		title := headingOf(flag)
		at := slices.IndexFunc(sections, func(s helpSection) bool { return s.title == title })
		if at < 0 {
			at = len(sections)
			sections = append(sections, helpSection{title: title})
		}
		sections[at].flags = append(sections[at].flags, flag)
	})
	return sections
}

// spelling returns an option as it is typed, as in "-j, --workers N".
func spelling(flag *pflag.Flag) string {
	text := "--" + flag.Name
	if flag.Shorthand != "" {
		text = "-" + flag.Shorthand + ", " + text
	}
	if flag.NoOptDefVal == "" {
		text += " " + flag.Value.Type()
	}
	return text
}

// commonOptions are those that --help lists for a run.
var commonOptions = []string{
	"param", "verbose", "succinct", "workers", "filter", "failed-in", "affected-since", "watch", "timeout",
	"backtrace", "strict", "output",
}

func printHelp(command *cobra.Command, _ []string) {
	var sections []helpSection
	if command.HasParent() {
		sections = helpSections(command)
	}
	if command.Flags().Changed("help-all") {
		sections = append(sections, helpSections(command.Root())...)
	}
	if command.HasParent() || len(sections) > 0 {
		printSections(command, sections)
		return
	}
	common := helpSection{title: "Common options"}
	for _, name := range commonOptions {
		common.flags = append(common.flags, command.Flags().Lookup(name))
	}
	printSections(command, []helpSection{common})
	fmt.Fprintf(command.OutOrStdout(), "\n`%s --help-all` lists every option, and `%[1]s COMMAND --help` those of a "+
		"command.\n", programName())
}

func printSections(command *cobra.Command, sections []helpSection) {
	out := command.OutOrStdout()
	fmt.Fprintf(out, "%s\n\nUsage:\n  %s\n", cmp.Or(command.Long, command.Short), command.UseLine())
	if command.HasAvailableSubCommands() {
		fmt.Fprintf(out, "  %s COMMAND ...\n", command.CommandPath())
	}
	if command.Example != "" {
		fmt.Fprintf(out, "\nExamples:\n%s\n", command.Example)
	}
	for _, section := range sections {
		fmt.Fprintf(out, "\n%s:\n", section.title)
		for _, flag := range section.flags {
			printEntry(out, spelling(flag), flag.Usage, helpIndent)
		}
	}
	if command.HasAvailableSubCommands() {
		fmt.Fprintln(out, "\nCommands:")
		for _, sub := range command.Commands() {
			if sub.IsAvailableCommand() {
				printEntry(out, sub.Name(), sub.Short, 14)
			}
		}
	}
}

func printEntry(out io.Writer, term, text string, indent int) {
	line := "  " + term + " "
	for i, word := range strings.Fields(text) {
		if len(line)+len(word) >= helpWidth || i == 0 && len(line) >= indent {
			fmt.Fprintln(out, strings.TrimRight(line, " "))
			line = ""
		}
		line = fmt.Sprintf("%-*s%s ", indent, line, word)
	}
	fmt.Fprintln(out, strings.TrimRight(line, " "))
}
