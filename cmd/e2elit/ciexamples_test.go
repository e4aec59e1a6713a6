//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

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
var exampleCommand = regexp.MustCompile(`(?m)^ *(?:- |run: )?((?:exec )?e2elit (.*(?:\n +--.*)*))`)

func TestCancelledExampleStepsLeaveTheirReports(t *testing.T) {
	testenv.Program(t, "bash")
	for _, path := range []string{githubExample, gitlabExample} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			must(t, err)
			steps := exampleCommand.FindAllStringSubmatch(string(text), -1)
			params := scriptParams(t, func(env *testscript.Env) error {
				for i, name := range []string{"build.sh", "shard.sh", "merge.sh", "triage.sh"} {
					folded := strings.Join(strings.Fields(steps[i][1]), " ")
					if err := os.WriteFile(filepath.Join(env.WorkDir, name), []byte(folded), 0o666); err != nil {
						return err
					}
				}
				return nil
			})
			params.Files = []string{"testdata/ciexample.txtar"}
			testscript.Run(t, params)
		})
	}
}

func TestExamplePipelinesHaveTheRightOptions(t *testing.T) {
	for _, path := range []string{githubExample, gitlabExample} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		checkAOTTargetServesRunners(t, string(text))
		var commands []string
		for _, match := range exampleCommand.FindAllStringSubmatch(string(text), -1) {
			line := strings.Join(strings.Fields(match[2]), " ")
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
		if want := []string{"e2elit", "e2elit", "merge", "triage"}; !slices.Equal(commands, want) {
			t.Errorf("%s has the commands %q, want %q", path, commands, want)
		}
	}
}

var (
	exampleSelector = regexp.MustCompile(`(?mi)^ *devices: \w+:arch-(\w+)$`)
	exampleVariable = regexp.MustCompile(`(?m)^  ([A-Z_]+): (.*)$`)
)

// checkAOTTargetServesRunners requires that an example's build command names the architecture of each runner.
func checkAOTTargetServesRunners(t *testing.T, example string) {
	t.Helper()
	variables := map[string]string{}
	for _, match := range exampleVariable.FindAllStringSubmatch(example, -1) {
		variables[match[1]] = match[2]
	}
	build := os.Expand(exampleCommand.FindString(example), func(name string) string { return variables[name] })
	args, err := words.Split(strings.Join(strings.Fields(build), " "))
	must(t, err)
	var built, needed []string
	for _, arg := range args {
		if list, found := strings.CutPrefix(arg, "gpu_aot_target="); found {
			built = strings.Split(list, ",")
		}
	}
	for _, match := range exampleSelector.FindAllStringSubmatch(example, -1) {
		needed = append(needed, match[1])
	}
	if len(needed) == 0 || !slices.Equal(built, needed) {
		t.Errorf("the build has gpu_aot_target %q, and the runners have %q", built, needed)
	}
}
