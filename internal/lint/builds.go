package lint

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/lint/runline"
)

func (t *test) isBuildLine(step *runline.Step) bool {
	return !t.suite.Machine.Profile.IsRunLine(step.Line.Text)
}

func compiles(command runline.Command) bool {
	program := command.Program()
	return len(program) > 0 && (slices.Contains([]string{"%{build}", "%clangxx", "%clang"}, program[0].Text) || command.Has("-fsycl"))
}

// outputs returns the files that a command writes by -o or by redirection.
func outputs(command runline.Command) (files []string) {
	for i, word := range command.Words[1:] {
		if command.Words[i].Text == "-o" {
			files = append(files, word.Text)
		} else if strings.HasPrefix(word.Text, "-o%") {
			files = append(files, strings.TrimPrefix(word.Text, "-o"))
		}
	}
	for _, word := range command.Outputs {
		files = append(files, word.Text)
	}
	return files
}

func checkBuildRuns(t *test, r reporter) {
	built := map[string]bool{}
	for step, command := range t.commands() {
		if compiles(command) {
			for _, file := range outputs(command) {
				built[strings.TrimPrefix(file, "./")] = true
			}
		} else if program := command.Program(); len(program) > 0 && built[strings.TrimPrefix(program[0].Text, "./")] && t.isBuildLine(step) {
			r.add(t.at(step.Line.Number), program[0].Text, "%s runs on a build line, so in build-only and never in run-only; put %%{run}, %%{run-unfiltered-devices} or %%{run-aux} before it", program[0].Text)
		}
	}
}

const pathKey = `%/?[tTsSp]([^a-zA-Z]|$)|%\{/?[tsSp]:real\}`

var (
	runPath       = regexp.MustCompile(`^(?:-Wl,(?:.*,)?)?--?rpath[=, ](?:` + pathKey + `)`)
	pathMacro     = regexp.MustCompile(`^[-/]D\w+=.*(?:` + pathKey + `)`)
	libraryByPath = regexp.MustCompile(`^%/?t.*\.so$`)
)

func checkAbsolutePaths(t *test, r reporter) {
	for step, command := range t.commands() {
		if !compiles(command) || !t.isBuildLine(step) {
			continue
		}
		for i, word := range command.Words[1:] {
			if advice := t.embedsPath(command.Words[i].Text, word.Text); advice != "" {
				r.add(positionOf(word.At), word.Text, "%s puts an absolute path into the program, which fails if run-only has the files elsewhere; %s", word.Text, advice)
			}
		}
	}
}

// embedsPath returns what to do in place of an argument that the program would remember, or "".
func (t *test) embedsPath(previous, text string) string {
	if !strings.Contains(text, "%") {
		return ""
	}
	if strings.HasSuffix(previous, "-rpath") {
		text = "-rpath " + strings.TrimPrefix(text, "-Wl,")
	} else if previous == "-D" {
		text = previous + text
	}
	switch {
	case runPath.MatchString(text):
		return "use '-Wl,-rpath,$ORIGIN'"
	case pathMacro.MatchString(text):
		return "pass the path on the run line"
	case previous != "-o" && libraryByPath.MatchString(text) && !bytes.Contains(t.data, []byte("-soname")):
		return "link with -L, -l and '-Wl,-rpath,$ORIGIN'"
	}
	return ""
}
