package explain

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/runner"
)

// functions stand in for the builtins that bash lacks. It reports death by signal N as 128 + N.
var functions = map[string]string{
	"not":     `not() { "$@"; (($? != 0 && ($? <= 128 || $? > 192))); }`,
	"crashes": `crashes() { "$@"; (($? > 128 && $? <= 192)); }`,
	"fails":   `fails() { ! "$@"; }`,
}

// script returns one command for bash. It starts another bash, so that the test sees its own environment and
// none of the user's aliases, and the user's shell stays as it was. Standard input is empty, as in a run.
func script(p *plan.Plan) string {
	if p.Interpreter == runner.Executable {
		return words.Quote(p.Test.File) + "\n"
	}
	if p.Interpreter == runner.Delegated {
		return p.Steps[0].Command + "\n"
	}
	t := translator{used: map[string]bool{}}
	var commands []string
	for _, step := range p.Steps {
		commands = append(commands, "", "# "+oneLine(heading(step)), t.step(step.Command, p.Interpreter))
	}
	var lines []string
	if p.Pipefail {
		lines = append(lines, "set -o pipefail")
	}
	for _, name := range slices.Sorted(maps.Keys(t.used)) {
		lines = append(lines, functions[name])
	}
	outputDir := words.Quote(filepath.Dir(p.TempBase))
	lines = append(lines, fmt.Sprintf("mkdir -p %s && cd %s || exit", outputDir, words.Quote(p.Dir)))
	body := strings.Join(append(lines, commands...), "\n")
	end := "END"
	for strings.Contains(body, "\n"+end+"\n") {
		end += "_"
	}
	var text strings.Builder
	text.WriteString("env -i \\\n")
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		text.WriteString("  " + words.Quote(name) + "=" + words.Quote(value) + " \\\n")
	}
	return fmt.Sprintf("%s  \"$BASH\" --norc /dev/fd/3 </dev/null 3<<'%s'\n%s\n%[2]s\n", text.String(), end, body)
}

func heading(step runner.Step) string {
	if step.Device != "" {
		return fmt.Sprintf("%s: %s on %s", step.Label, step.Phase, step.Device)
	}
	return fmt.Sprintf("%s: %s", step.Label, step.Phase)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// A translator turns lit's dialect into bash, where $, ~, #, braces and parentheses would mean something.
type translator struct {
	used map[string]bool // the entries of functions that the script calls
}

func (t translator) step(command string, interpreter runner.Interpreter) string {
	if strings.TrimSpace(command) == "" {
		return "# nothing is left of it after substitution"
	}
	if interpreter == runner.ExternalShell {
		return "{ " + readFile.ReplaceAllStringFunc(strings.TrimSpace(command), catFile) + "; } || exit"
	}
	commands, _ := shell.Split(command) // the plan has passed CheckSyntax
	var words []string
	for i, c := range commands {
		if i > 0 {
			words = append(words, c.After)
		}
		words = append(words, t.command(c)...)
	}
	return strings.Join(words, " ") + " || exit"
}

// negationFunctions names the entry of functions that stands for each negation.
var negationFunctions = map[shell.PrefixKind]string{shell.Not: "not", shell.NotCrash: "crashes", shell.Bang: "fails"}

// command translates a simple command. Its negations go first, because env cannot call a function.
func (t translator) command(c shell.Command) []string {
	var negations, quoted []string
	var words []shell.Word
	prefixes, program := shell.CutPrefixes(c.Words)
	for _, prefix := range prefixes {
		if prefix.Kind == shell.Env {
			words = append(words, prefix.Words...)
		} else {
			negations = append(negations, negationFunctions[prefix.Kind])
		}
	}
	if len(negations) > 1 && !slices.Contains(negations, "crashes") { // only a single "not" fails on a crash
		negations = slices.Repeat([]string{"fails"}, len(negations))
	}
	for _, name := range negations {
		t.used[name] = true
	}
	for _, word := range append(words, program...) {
		quoted = append(quoted, quote(word))
	}
	if len(quoted) > 0 && quoted[0] == "@echo" {
		quoted[0] = "echo"
	}
	for _, r := range c.Redirects {
		operator := r.Descriptor + r.Operator
		if !strings.HasSuffix(operator, "&") {
			operator += " "
		}
		quoted = append(quoted, operator+quote(r.Target))
	}
	return append(negations, quoted...)
}

var readFile = regexp.MustCompile(`%\{readfile:[^}]*\}`)

func catFile(match string) string {
	return "$(cat " + words.Quote(match[len("%{readfile:"):len(match)-1]) + ")"
}

// quote writes a word so that only its wildcards and its %{readfile:} are expanded.
func quote(word shell.Word) string {
	var text strings.Builder
	done := 0
	add := func(start, end int, bare string) {
		if start > done {
			text.WriteString(words.Quote(word.Text[done:start]))
		}
		text.WriteString(bare)
		done = end
	}
	for i, quoted := range word.Quoted {
		c := word.Text[i : i+1]
		negatesClass := c == "!" && i > 0 && word.Text[i-1] == '['
		if !quoted && (strings.Contains("*?[]", c) || negatesClass) {
			add(i, i+1, c)
		}
	}
	if word.Quoted == nil {
		for _, at := range readFile.FindAllStringIndex(word.Text, -1) {
			add(at[0], at[1], `"`+catFile(word.Text[at[0]:at[1]])+`"`)
		}
	}
	if done == 0 || done < len(word.Text) {
		text.WriteString(words.Quote(word.Text[done:]))
	}
	return text.String()
}
