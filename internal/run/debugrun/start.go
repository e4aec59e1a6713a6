package debugrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/base/words"
	"github.com/e2elit/e2elit/internal/plan"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
	"github.com/e2elit/e2elit/runner"
)

// commandOf returns a step's command, on its first device if it has a choice.
func commandOf(step runner.Step) string {
	if len(step.Placements) > 0 {
		return step.Placements[0].Command
	}
	return step.Command
}

// runUpTo runs the lines before the target's, and then that line with the tool in place of its program.
// So the program has the directory, variables, input and background processes that it has in a run.
func (j *job) runUpTo(ctx context.Context, t target) (status int, err error) {
	p, last := t.plan, t.plan.Steps[t.step]
	if err := os.MkdirAll(filepath.Dir(p.TempBase), 0o777); err != nil {
		return 0, err
	}
	lineCtx, endLine := context.WithCancel(ctx)
	defer endLine()
	var (
		isWanted func([]string) bool // nil before the target's line
		once     sync.Once
		started  bool
		startErr error
	)
	tree := proc.NewTree()
	sh := shell.New(shell.Options{
		Dir: p.Dir, Env: p.Env, Pipefail: p.Pipefail, Tree: tree, NotFound: j.runner.NotFound,
		Intercept: func(commandCtx context.Context, cmd proc.Command, next proc.Exec) (int, string, error) {
			if isWanted == nil || !isWanted(cmd.Args) {
				return j.intercept(commandCtx, cmd, next)
			}
			once.Do(func() {
				started = true
				j.announce(last, cmd)
				status, startErr = j.start(ctx, j.withoutLauncher(cmd))
				endLine()
			})
			return 0, "", context.Canceled
		},
	})
	closeShell := sync.OnceValue(func() string {
		tree.Close()
		return sh.Close()
	})
	defer closeShell()
	for i, step := range p.Steps[:t.step+1] {
		if step.Device != "" && last.Device != "" && step.Device != last.Device {
			continue
		}
		if i == t.step {
			isWanted = wantedProgram(t)
		}
		line, err := shell.Parse(commandOf(step))
		if err != nil {
			return 0, fmt.Errorf("line %d is for the external shell, which debug cannot follow: %w", step.Line, err)
		}
		lineStatus, err := sh.Run(lineCtx, step.Label, line)
		switch {
		case started:
			return status, startErr
		case err != nil:
			return 0, err
		case lineStatus != 0 && i == t.step:
			return 0, fmt.Errorf("line %d fails before it starts a program:\n%s", step.Line, closeShell())
		case lineStatus != 0:
			return 0, lineFailed{step.Line, closeShell()}
		}
	}
	return 0, fmt.Errorf("line %d starts no program; give another with --line N", last.Line)
}

// wantedProgram chooses among the programs of the target's line. It prefers one that the test has built to one
// that merely runs on the device, and that to any other. Among equals, it prefers one that has failed.
func wantedProgram(t target) func(args []string) bool {
	commands, _ := shell.Split(commandOf(t.plan.Steps[t.step])) // an error is reported when the line is run
	var best []string
	bestRank := 0
	for _, command := range commands {
		_, program := shell.CutPrefixes(command.Words)
		args := shell.Texts(program)
		if len(args) == 0 {
			continue
		}
		rank := 1
		switch {
		case isOwnProgram(t.plan, args[0]):
			rank = 7
		case slices.ContainsFunc(shell.Texts(command.Words), setsDevice):
			rank = 5
		case !shell.IsBuiltin(args) && !strings.HasPrefix(filepath.Base(args[0]), "FileCheck"):
			rank = 3
		}
		if slices.ContainsFunc(t.failed, func(failed []string) bool { return slices.Equal(failed, args) }) {
			rank++
		}
		if rank > bestRank {
			best, bestRank = args, rank
		}
	}
	// A glob or %{readfile:} changes the arguments, so then the program alone has to do.
	changesArguments := slices.ContainsFunc(best, func(arg string) bool { return strings.ContainsAny(arg, "*?[%") })
	return func(args []string) bool {
		return slices.Equal(args, best) || changesArguments && args[0] == best[0]
	}
}

func setsDevice(word string) bool { return strings.HasPrefix(word, "ONEAPI_DEVICE_SELECTOR=") }

// withoutLauncher takes off run_launcher, which would otherwise be what is debugged.
func (j *job) withoutLauncher(cmd proc.Command) proc.Command {
	machine := plan.MachineOf(j.test)
	if machine == nil {
		return cmd
	}
	launcher, _ := words.Split(machine.Values["run_launcher"]) // sycl-ls has been run with it
	if len(launcher) == 0 || len(launcher) >= len(cmd.Args) ||
		filepath.Base(launcher[0]) != filepath.Base(cmd.Args[0]) {
		return cmd
	}
	pathList, _ := environ.Lookup(cmd.Env, "PATH")
	if path, found := proc.LookPath(cmd.Args[len(launcher)], pathList, cmd.Dir); found {
		j.log.Notef("run_launcher is left out")
		cmd.Path, cmd.Args = path, cmd.Args[len(launcher):]
	}
	return cmd
}

func (j *job) announce(step runner.Step, cmd proc.Command) {
	device := ""
	if step.Device != "" {
		device = " on " + step.Device
	}
	j.log.Notef("debugging line %d%s: %s", step.Line, device, words.JoinForUser(cmd.Args))
}

// start runs the tool on our own terminal, outside the process trees that tests are kept in.
func (j *job) start(ctx context.Context, cmd proc.Command) (status int, err error) {
	input, err := saveInput(cmd.Stdin)
	if err != nil {
		return 0, err
	}
	if input != "" {
		defer func() { _ = os.Remove(input) }()
	}
	cmd, ownsInput := j.options.Tool.Start(cmd, input)
	tool := exec.CommandContext(ctx, cmd.Path, cmd.Args[1:]...)
	tool.Dir, tool.Env = cmd.Dir, cmd.Env
	tool.Stdin, tool.Stdout, tool.Stderr = os.Stdin, os.Stdout, os.Stderr
	tool.Cancel = func() error { return tool.Process.Signal(syscall.SIGTERM) } // so that it ends the program too
	tool.WaitDelay = 2 * time.Second
	if input != "" && !ownsInput {
		file, err := os.Open(input)
		if err != nil {
			return 0, err
		}
		defer func() { _ = file.Close() }() // it was only read
		tool.Stdin = file
	}
	defer j.options.LendTerminal()()
	err = tool.Run()
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if !hasExited || ctx.Err() != nil {
		return 0, cmp.Or(ctx.Err(), err)
	}
	if ending, isKnown := exit.Sys().(syscall.WaitStatus); isKnown && ending.Signaled() {
		return 128 + int(ending.Signal()), nil
	}
	return exit.ExitCode(), nil
}

// maxInput bounds what is saved of an input that never ends.
const maxInput = 1 << 30

// saveInput copies the program's input to a file, which it can read again each time that it is restarted.
func saveInput(stdin *os.File) (path string, err error) {
	if stdin == nil {
		return "", nil
	}
	file, err := os.CreateTemp("", "e2elit-stdin-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, io.LimitReader(stdin, maxInput))
	return file.Name(), errors.Join(err, file.Close())
}
