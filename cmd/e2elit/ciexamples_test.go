package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

const (
	githubExample = "../../docs/examples/github-workflow.yml"
	gitlabExample = "../../docs/examples/gitlab-ci.yml"
	labelsExample = "../../docs/examples/actionlint.yaml"
)

func TestExampleWorkflowPassesActionlint(t *testing.T) {
	actionlint := exec.Command(testenv.Program(t, "actionlint"), "-config-file", labelsExample, githubExample)
	if out, err := actionlint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// exampleCommand matches a command with the lines of options that are folded into it.
var exampleCommand = regexp.MustCompile(`(?m)^ *(?:- |run: )?e2elit (.*(?:\n +--.*)*)`)

func TestExamplePipelinesUseOptionsThatExist(t *testing.T) {
	for _, path := range []string{githubExample, gitlabExample} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var commands []string
		for _, match := range exampleCommand.FindAllStringSubmatch(string(text), -1) {
			line := strings.Join(strings.Fields(match[1]), " ")
			args, err := words.Split(os.Expand(line, func(string) string { return "1" }))
			if err != nil {
				t.Fatal(err)
			}
			command, args, err := newRootCommand().Find(args)
			if err == nil {
				err = command.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("%s: %s: %v", path, match[0], err)
			}
			commands = append(commands, command.Name())
		}
		if want := []string{"e2elit", "e2elit", "merge"}; !slices.Equal(commands, want) {
			t.Errorf("%s has the commands %q, want %q", path, commands, want)
		}
	}
}
