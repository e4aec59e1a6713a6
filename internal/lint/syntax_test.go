package lint

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/internal/suite"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
	"github.com/e2elit/e2elit/substitutions"
)

// drawCommand returns a RUN line that is often malformed, in some of its branches or in all.
func drawCommand(t *rapid.T, depth int) string {
	pieces := rapid.SampledFrom([]string{
		"a", "a", "a", "a", "%s", "%t", "|", "&&", ";", ">", "2>&1", `"`, "'", "%{own}", "%quote", "%empty", "%if",
	})
	conditions := rapid.SampledFrom([]string{"x", "y", "!x", "x && y"})
	var text []string
	for _, piece := range rapid.SliceOfN(pieces, 1, 4).Draw(t, "pieces") {
		if piece != "%if" {
			text = append(text, piece)
		} else if depth > 0 {
			text = append(text, "%if", conditions.Draw(t, "condition"), "%{", drawCommand(t, depth-1), "%}")
			if rapid.Bool().Draw(t, "else") {
				text = append(text, "%else %{", drawCommand(t, depth-1), "%}")
			}
		}
	}
	return strings.Join(text, " ")
}

// refusedInSomeRun expands and parses the command of a test as a run does, for each set of features.
func refusedInSomeRun(t *rapid.T, subject *test) bool {
	dir := subject.source.Dir
	for _, available := range [][]string{nil, {"x"}, {"y"}, {"x", "y"}} {
		paths := substitutions.Paths{Source: "/it's a/test", TempBase: "/a|b/test"}
		table := substitutions.NewTable(dir.Substitutions, substitutions.Builtins(paths))
		definition, run := subject.file.Script[0], subject.file.Script[1]
		if err := table.Define(definition.Name, definition.Text); err != nil {
			t.Fatal(err)
		}
		command, err := table.Expand(run.Text, features.NewSet(available...))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := shell.Parse(command); err != nil {
			return true
		}
	}
	return false
}

func TestLintRefusesWhatARunCannotParse(t *testing.T) {
	root := t.TempDir()
	writeFile(t, filepath.Join(root, "e2elit.toml"), `substitutions = { "%quote" = "'", "%empty" = "" }`)
	writeFile(t, filepath.Join(root, "a.test"), "")
	l := lintPath(t, root).suites[0]
	source := &suite.Test{Suite: l.suite, Dir: l.suite.Root, Path: "a.test"}
	testenv.Property(t, func(t *rapid.T) {
		text := fmt.Sprintf("DEFINE: %%{own} = %s\nRUN: a %s \\\nRUN: %s\n",
			strings.ReplaceAll(drawCommand(t, 0), "%{own}", "a"), drawCommand(t, 2), drawCommand(t, 2))
		subject := readTest(l.folders[source.Dir], source, []byte(text))
		checkValid(subject, reporter{subject, invalidRule})
		if want := refusedInSomeRun(t, subject); (len(subject.findings) > 0) != want {
			t.Fatalf("%s\na run refuses it: %t, but lint finds %+v", text, want, subject.findings)
		}
		for _, finding := range subject.findings {
			if finding.Line != 2 && finding.Line != 3 {
				t.Fatalf("%s\n%+v is not on the RUN line", text, finding)
			}
		}
	})
}
