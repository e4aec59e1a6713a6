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
	lines = append(lines, fmt.Sprintf("mkdir -p %s && cd %s || exit", words.Quote(filepath.Dir(p.TempBase)), words.Quote(p.Dir)))
	body, end := strings.Join(append(lines, commands...), "\n"), "END"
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
	used map[string]bool // of functions
}

func (t translator) step(command string, interpreter runner.Interpreter) string {
	if strings.TrimSpace(command) == "" {
		return "# nothing is left of it after substitution"
	}
	if interpreter == runner.ExternalShell {
		return "{ " + readFile.ReplaceAllStringFunc(strings.TrimSpace(command), catFile) + "; } || exit"
	}
	tokens, _ := shell.Tokens(command) // the plan has passed CheckSyntax
	var words []string
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t shell.Token) bool { return t.Operator != "" && !strings.ContainsAny(t.Operator, "<>") })
		if end < 0 {
			words = append(words, t.command(tokens)...)
			break
		}
		words, tokens = append(append(words, t.command(tokens[:end])...), tokens[end].Operator), tokens[end+1:]
	}
	return strings.Join(words, " ") + " || exit"
}

// command translates a simple command. Its negations go first, because env cannot call a function.
func (t translator) command(tokens []shell.Token) []string {
	var words []shell.Token
	var redirections []string
	for i := 0; i < len(tokens); i++ {
		if operator := tokens[i].Operator; operator == "" {
			words = append(words, tokens[i])
		} else if i++; strings.HasSuffix(operator, "&") {
			redirections = append(redirections, operator+quote(tokens[i]))
		} else {
			redirections = append(redirections, operator+" "+quote(tokens[i]))
		}
	}
	negations, words := takeNegations(words)
	if len(negations) > 1 && !slices.Contains(negations, "crashes") { // only a lone "not" minds a crash
		negations = slices.Repeat([]string{"fails"}, len(negations))
	}
	for _, name := range negations {
		t.used[name] = true
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	if len(quoted) > 0 && quoted[0] == "@echo" {
		quoted[0] = "echo"
	}
	return slices.Concat(negations, quoted, redirections)
}

// takeNegations removes each "not" and "!" from among the env prefixes of a command, and returns their functions.
func takeNegations(words []shell.Token) (negations []string, rest []shell.Token) {
	inEnv := false
	for i := 0; i < len(words); i++ {
		switch word := words[i].Word; {
		case word == "env", inEnv && (word == "-i" || word == "-u" || words[i-1].Word == "-u" || strings.Contains(word, "=")):
			inEnv, rest = true, append(rest, words[i])
		case word == "not" && i+1 < len(words) && words[i+1].Word == "--crash":
			inEnv, negations = false, append(negations, "crashes")
			i++
		case word == "not":
			inEnv, negations = false, append(negations, "not")
		case word == "!":
			inEnv, negations = false, append(negations, "fails")
		default:
			return negations, append(rest, words[i:]...)
		}
	}
	return negations, rest
}

var readFile = regexp.MustCompile(`%\{readfile:[^}]*\}`)

func catFile(match string) string {
	return "$(cat " + words.Quote(match[len("%{readfile:"):len(match)-1]) + ")"
}

// quote writes a word so that only its wildcards and its %{readfile:} are expanded.
func quote(token shell.Token) string {
	var text strings.Builder
	done := 0
	add := func(start, end int, bare string) {
		if start > done {
			text.WriteString(words.Quote(token.Word[done:start]))
		}
		text.WriteString(bare)
		done = end
	}
	for i, quoted := range token.Quoted {
		if c := token.Word[i : i+1]; !quoted && (strings.Contains("*?[]", c) || c == "!" && i > 0 && token.Word[i-1] == '[') {
			add(i, i+1, c)
		}
	}
	if token.Quoted == nil {
		for _, at := range readFile.FindAllStringIndex(token.Word, -1) {
			add(at[0], at[1], `"`+catFile(token.Word[at[0]:at[1]])+`"`)
		}
	}
	if done == 0 || done < len(token.Word) {
		text.WriteString(words.Quote(token.Word[done:]))
	}
	return text.String()
}
