package lint

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/lint/runline"
	"github.com/e2elit/e2elit/internal/plan"
)

// checkRunIfs passes a RUN-IF line among RUN lines if the order makes no difference that it can see.
func checkRunIfs(t *test, r reporter) {
	for i, step := range t.steps {
		line := step.Line
		if line.Keyword != plan.RunIfKeyword {
			continue
		}
		switch at := t.at(line.Number); {
		case strings.HasSuffix(strings.TrimSpace(line.Text), `\`):
			r.add(at, line.Text, `RUN-IF: cannot be continued with \; write RUN: %%if CONDITION %%{ ... %%}`)
		case strings.Contains(line.Text, "%(line"):
			r.add(at, line.Text, "RUN-IF: does not expand %%(line); write RUN: %%if CONDITION %%{ ... %%}")
		default:
			if other, what := t.overtaker(step, t.steps[i+1:]); other != nil {
				r.add(at, line.Text, "RUN-IF: runs after every RUN: line, so after line %d, which %s; write RUN: %%if CONDITION %%{ ... %%}", other.Number, what)
			}
		}
	}
}

// overtaker returns a later line that must not come before a step, and why.
func (t *test) overtaker(step *runline.Step, later []*runline.Step) (*runline.Line, string) {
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

// sharedFile returns a file that one step writes or removes, and another names.
func sharedFile(writer, reader *runline.Step) string {
	for _, command := range writer.Commands {
		files := outputs(command)
		if first := command.Program(); len(first) > 0 && slices.Contains([]string{"rm", "mkdir"}, first[0].Text) {
			for _, word := range first[1:] {
				files = append(files, word.Text)
			}
		}
		for _, file := range files {
			if file != "/dev/null" && !strings.HasPrefix(file, "-") && names(reader, file) {
				return file
			}
		}
	}
	return ""
}

func names(step *runline.Step, file string) bool {
	return slices.ContainsFunc(step.Commands, func(command runline.Command) bool {
		return slices.ContainsFunc(slices.Concat(command.Words, command.Inputs), func(word runline.Word) bool {
			text := word.Text[strings.LastIndexByte(word.Text, '=')+1:]
			return text == file || strings.HasPrefix(text, file+"/")
		})
	})
}

func changesShell(step *runline.Step) bool {
	return slices.ContainsFunc(step.Commands, func(command runline.Command) bool {
		program := command.Program()
		return len(program) > 0 && (program[0].Text == "cd" || program[0].Text == "export")
	})
}
