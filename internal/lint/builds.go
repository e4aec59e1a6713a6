package lint

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/e2elit/e2elit/internal/directives/runline"
	"github.com/e2elit/e2elit/internal/prebuilt/manifest"
)

func (t *test) isBuildLine(step *runline.Step) bool {
	return !t.profile().IsRunLine(step.Line.Text)
}

func (t *test) compiles(command runline.Command) bool {
	return t.linter.suite.Machine.CallsCompiler(runline.Texts(command.Program))
}

func checkBuildRuns(t *test, r reporter) {
	built := map[string]bool{}
	for step, command := range t.commands() {
		if t.compiles(command) {
			for _, file := range command.Writes() {
				built[strings.TrimPrefix(file, "./")] = true
			}
			continue
		}
		if len(command.Program) == 0 {
			continue
		}
		program := command.Program[0].Text
		if built[strings.TrimPrefix(program, "./")] && t.isBuildLine(step) {
			r.add(t.at(step.Line.Number), program, "%s runs on a build line, so in build-only and never in run-only; "+
				"put %%{run}, %%{run-unfiltered-devices} or %%{run-aux} before it", program)
		}
	}
}

// pathKey matches the substitutions that expand to an absolute path. At the start of a word, %t may have any ending.
var pathKey = regexp.MustCompile(`^%/?t|%/?[tTsSp]([^a-zA-Z]|$)|%\{/?[tsSp]:real\}`)

// embeddingAdvice says what to do in place of each way to put a path into a program.
var embeddingAdvice = map[manifest.Embedding]string{
	manifest.AsRunPath:     "use '-Wl,-rpath,$ORIGIN'",
	manifest.AsMacro:       "pass the path on the run line",
	manifest.AsLibraryPath: "link with -L, -l and '-Wl,-rpath,$ORIGIN'",
}

func checkAbsolutePaths(t *test, r reporter) {
	for step, command := range t.commands() {
		if !t.compiles(command) || !t.isBuildLine(step) {
			continue
		}
		for i, how := range manifest.EmbeddedArguments(runline.Texts(command.Program)) {
			word := command.Program[i]
			if !pathKey.MatchString(word.Text) {
				continue
			}
			if how == manifest.AsLibraryPath && bytes.Contains(t.data, []byte("-soname")) {
				continue // the program records the library's soname, and not its path
			}
			r.add(positionOf(word.At), word.Text, "%s puts an absolute path into the program, "+
				"which fails if run-only has the files elsewhere; %s", word.Text, embeddingAdvice[how])
		}
	}
}
