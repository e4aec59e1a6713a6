//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

var (
	// guideStep matches a file that the reader is told to save, or a block of commands with their output.
	guideStep   = regexp.MustCompile("(?s)Save this as `([^`]+)`:\n\n```\\w+\n(.*?)```|```console\n(.*?)```")
	commandLine = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	// typed matches what the reader enters while a command runs, with the prompt for it.
	typed = regexp.MustCompile(`(?m)^(\(gdb\) |.*\(y or n\) )(.*\n)|^(.*\n)(\^C)\n`)
	// differsBetweenRuns matches times, the number of workers, and the order in which tests end.
	differsBetweenRuns = regexp.MustCompile(`\d+\.\d+s|\d+ workers|(?m:^(PASS): .*)`)
)

// The guides' commands run on a terminal with the real compiler and device, and must print what the guides show.
func TestGuides(t *testing.T) {
	t.Parallel()
	testenv.Permitted(t, "ptrace, for the debuggers", "gdb", "-batch", "-return-child-result", "-ex", "run", "true")
	program, err := exec.LookPath("e2elit")
	must(t, err)
	launcher := exec.Command(program, "init", "--launcher", filepath.Join(t.TempDir(), "e2elit-lit.py"))
	must(t, launcher.Run())
	path := []string{filepath.Dir(launcher.Args[3])}
	for _, name := range []string{"icpx", "lit", "cmake", "ninja"} {
		path = append(path, filepath.Dir(testenv.Program(t, name)))
	}
	env := terminalEnv(t, "PATH="+strings.Join(append(path, os.Getenv("PATH")), ":"))
	pages, err := filepath.Glob("../../docs/guides/*.md")
	must(t, err)
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) { followGuide(t, page, env) })
	}
}

func followGuide(t *testing.T, page string, env []string) {
	text, err := os.ReadFile(page)
	must(t, err)
	dir := t.TempDir()
	copySources := exec.Command("sh", "-c",
		`tar -c -C ../.. --exclude Output --exclude '.*' test-e2e docs/examples | tar -x -C "$0"`, dir)
	must(t, copySources.Run())
	steps := guideStep.FindAllStringSubmatch(string(text), -1)
	if len(steps) == 0 {
		t.Fatal("it has no commands")
	}
	for _, step := range steps {
		if step[1] != "" {
			writeTree(t, dir, map[string]string{step[1]: step[2]})
		}
		outputs := commandLine.Split(step[3], -1)[1:]
		for i, command := range commandLine.FindAllStringSubmatch(step[3], -1) {
			cmd := exec.Command("bash", "-c", command[1])
			cmd.Dir, cmd.Env = dir, env
			checkCommand(t, cmd, outputs[i])
			if _, folder, changes := strings.Cut(command[1], "&& cd "); changes {
				dir = filepath.Join(dir, folder)
			}
		}
	}
}

func checkCommand(t *testing.T, cmd *exec.Cmd, shown string) {
	term := startCommand(t, cmd)
	var printed string
	for _, input := range typed.FindAllStringSubmatch(shown, -1) {
		printed += term.await(regexp.QuoteMeta(input[1] + input[3]))
		term.press(input[2] + strings.Replace(input[4], "^C", controlC, 1))
	}
	printed += term.awaitEnd()
	generalize := func(text string) string { return differsBetweenRuns.ReplaceAllString(text, "$1") }
	pattern := regexp.QuoteMeta(generalize(strings.TrimSuffix(shown, "\n")))
	pattern = regexp.MustCompile(`(?m)^…$`).ReplaceAllLiteralString(pattern, `(?s:.*)`)
	pattern = `\A` + strings.ReplaceAll(pattern, "…", ".*") + `\n?\z`
	// A command may fail if the guide shows how it ends.
	status := cmd.ProcessState.ExitCode()
	isExpected := status == 0 || status != int(statusSetUp) && strings.Trim(shown, "…\n") != ""
	if !isExpected || !regexp.MustCompile(pattern).MatchString(generalize(printed)) {
		t.Fatalf("$ %s\nended with %v, and printed:\n%s\nThe guide shows:\n%s",
			cmd.Args[2], cmd.ProcessState, printed, shown)
	}
}
