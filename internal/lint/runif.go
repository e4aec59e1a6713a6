package lint

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/directives/runline"
)

// checkRunIfs reports RUN-IF lines that break when they are moved to the end, as a run does with them.
func checkRunIfs(t *test, r reporter) {
	for i, step := range t.steps {
		line := step.Line
		if line.Keyword != directives.RunIf {
			continue
		}
		switch at := t.at(line.Number); {
		case strings.HasSuffix(strings.TrimSpace(line.Text), `\`):
			r.add(at, line.Text, `RUN-IF: cannot be continued with \; write RUN: %%if CONDITION %%{ ... %%}`)
		case strings.Contains(line.Text, "%(line"):
			r.add(at, line.Text, "RUN-IF: does not expand %%(line); write RUN: %%if CONDITION %%{ ... %%}")
		default:
			if other, what := t.laterConflict(step, t.steps[i+1:]); other != nil {
				r.add(at, line.Text, "RUN-IF: runs after every RUN: line, so after line %d, which %s; "+
					"write RUN: %%if CONDITION %%{ ... %%}", other.Number, what)
			}
		}
	}
}

// laterConflict returns a later line that must not run before a step, and the reason.
func (t *test) laterConflict(step *runline.Step, later []*runline.Step) (*runline.Line, string) {
	for _, line := range t.script {
		if line.Keyword == directives.Redefine && line.Number > step.Line.Number &&
			slices.ContainsFunc(step.Uses, func(used *runline.Line) bool { return used.Name == line.Name }) {
			return line, "redefines " + line.Name
		}
	}
	for _, other := range later {
		if other.Line.Keyword != directives.Run {
			continue
		}
		if file := sharedFile(step, other); file != "" {
			return other.Line, "needs " + file
		}
		if file := sharedFile(other, step); file != "" {
			return other.Line, "changes " + file
		}
		if changesShell(step) || changesShell(other) {
			return other.Line, "then has another folder or environment"
		}
	}
	return nil, ""
}

// sharedFile returns a file that one step writes or removes, and another mentions.
func sharedFile(writer, reader *runline.Step) string {
	for _, command := range writer.Commands {
		files := command.Writes()
		if program := command.Program; len(program) > 0 && (program[0].Text == "rm" || program[0].Text == "mkdir") {
			files = append(files, runline.Texts(program[1:])...)
		}
		for _, file := range files {
			if file != "/dev/null" && !strings.HasPrefix(file, "-") && mentionsFile(reader, file) {
				return file
			}
		}
	}
	return ""
}

func mentionsFile(step *runline.Step, file string) bool {
	return slices.ContainsFunc(step.Commands, func(command runline.Command) bool {
		return slices.ContainsFunc(slices.Concat(command.Words, command.Inputs), func(word runline.Word) bool {
			text := word.Text[strings.LastIndexByte(word.Text, '=')+1:]
			return text == file || strings.HasPrefix(text, file+"/")
		})
	})
}

// changesShell reports whether a step changes the working directory or the environment of later ones.
func changesShell(step *runline.Step) bool {
	return slices.ContainsFunc(step.Commands, func(command runline.Command) bool {
		program := command.Program
		return len(program) > 0 && (program[0].Text == "cd" || program[0].Text == "export")
	})
}
