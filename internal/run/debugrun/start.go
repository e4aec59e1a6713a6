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
	"sync"
	"syscall"
	"time"

	"github.com/e2elit/e2elit/internal/base/words"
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
				program := p.WithoutLauncher(cmd)
				if len(program.Args) < len(cmd.Args) {
					j.log.Notef("run_launcher is left out")
				}
				j.announce(last, program)
				status, startErr = j.start(ctx, program)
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
			isWanted = t.programMatcher()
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
