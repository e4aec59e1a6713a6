package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

func init() { subcommands = append(subcommands, newManCommand) }

func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man",
		Short:   "Print the manual page, in roff",
		Example: "  e2elit man | man -l -",
		Args:    needArguments("no arguments", 0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := io.WriteString(command.OutOrStdout(), manPage(command.Root()))
			return err
		},
	}
}

const seeAlso = `.SH SEE ALSO
.BR lit (1),
.BR FileCheck (1),
and the manual in
.I share/doc/e2elit
of the installation.
`

// manPage has no date, so that a commit always gives the same page.
func manPage(root *cobra.Command) string {
	var page strings.Builder
	name, _ := describeBuild(buildInfo())
	fmt.Fprintf(&page, ".TH E2ELIT 1 \"\" \"e2elit %s\"\n.nh\n.ad l\n", roff(name))
	fmt.Fprintf(&page, ".SH NAME\ne2elit \\- %s\n", roff(root.Short))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n%s\n.br\ne2elit COMMAND ...\n.SH DESCRIPTION\n", roff(root.UseLine()))
	describeInRoff(&page, root)
	page.WriteString(".SH OPTIONS\n")
	for _, section := range helpSections(root) {
		fmt.Fprintf(&page, ".SS %s\n", roff(section.title))
		optionsInRoff(&page, section)
	}
	page.WriteString(".SH COMMANDS\n")
	commandsInRoff(&page, root)
	fmt.Fprintf(&page, ".SH EXIT STATUS\n%s\n", roff(aboutExitStatuses))
	for _, exit := range exitStatuses {
		fmt.Fprintf(&page, ".TP\n%s\n%s\n", exit.status, roff(exit.meaning))
	}
	return page.String() + seeAlso
}

func commandsInRoff(page io.Writer, parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(page, ".SS %s\n", roff(command.UseLine()))
		describeInRoff(page, command)
		for _, section := range helpSections(command) {
			optionsInRoff(page, section)
		}
		if command.Name() != "completion" { // cobra's texts for each shell are Markdown
			commandsInRoff(page, command)
		}
	}
}

func describeInRoff(page io.Writer, command *cobra.Command) {
	description := strings.TrimSpace(cmp.Or(command.Long, command.Short))
	fmt.Fprintln(page, strings.ReplaceAll(roff(description), "\n\n", "\n.PP\n"))
	if command.Example != "" {
		fmt.Fprintf(page, ".PP\n.nf\n%s\n.fi\n", roff(command.Example))
	}
}

func optionsInRoff(page io.Writer, section helpSection) {
	for _, flag := range section.flags {
		fmt.Fprintf(page, ".TP\n\\fB%s\\fR\n%s\n", roff(spelling(flag)), roff(flag.Usage))
	}
}

var (
	roffEscapes = strings.NewReplacer(
		`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "^", `\(ha`, "~", `\(ti`, "|", `|\:`)
	roffRequest = regexp.MustCompile(`(?m)^\.`)
)

// roff escapes text so that it is shown as it is, and can be pasted into a shell.
func roff(text string) string {
	return roffRequest.ReplaceAllLiteralString(roffEscapes.Replace(text), `\&.`)
}
