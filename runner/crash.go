package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/proc"
	"github.com/e2elit/e2elit/internal/shell"
)

// A Debugger gets the stack of a crash.
type Debugger interface {
	// Backtrace returns a command that runs the program until it gets the signal, and prints its stack.
	// The program is to read the file input, unless that is empty.
	Backtrace(crashed Command, signal int, input string) Command
	// Stack returns the part of that command's output that shows the crash, or "" if there was none.
	Stack(output string) string
}

// WithoutLauncher returns the program that a command starts through the plan's launcher, or else the command itself.
func (p *Plan) WithoutLauncher(cmd Command) Command {
	length := len(p.Launcher)
	if length == 0 || length >= len(cmd.Args) || filepath.Base(p.Launcher[0]) != filepath.Base(cmd.Args[0]) {
		return cmd
	}
	pathList, _ := environ.Lookup(cmd.Env, "PATH")
	if path, found := proc.LookPath(cmd.Args[length], pathList, cmd.Dir); found {
		cmd.Path, cmd.Args = path, cmd.Args[length:]
	}
	return cmd
}

// A crash is a program that ended an attempt, with the devices that it was using.
type crash struct {
	shell.Crash
	devices []string
}

var notInFileName = regexp.MustCompile(`[^\w.-]`)

// explainFailedLine adds to the log what a failed line has hidden: which program crashed, and what went into its pipes.
func (a *attempt) explainFailedLine(failure shell.Failure, step *Step, held *lease) {
	for i, crashed := range failure.Crashes {
		failure.Crashes[i].Command = a.plan.WithoutLauncher(crashed.Command)
		name := filepath.Base(failure.Crashes[i].Command.Path)
		a.output.addNote("Crashed: " + name + ", with " + proc.DescribeCrash(int64(crashed.Status)))
	}
	if len(failure.Crashes) > 0 {
		a.result.crash = &crash{Crash: failure.Crashes[0]}
		for _, d := range cmp.Or(held, &lease{}).devices {
			a.result.crash.devices = append(a.result.crash.devices, d.spec.ID)
		}
	} else {
		a.noteLikelyCrash()
	}
	if a.plan.ExpectFailure {
		return
	}
	for _, piped := range failure.Piped {
		path := fmt.Sprint(a.plan.TempBase, ".pipe", piped.Position)
		if step.Device != "" {
			path += "." + notInFileName.ReplaceAllString(step.Device, "_")
		}
		if err := os.WriteFile(path, []byte(piped.Text), 0o666); err != nil {
			a.output.addNote(fmt.Sprintf("What %s wrote into the pipe could not be kept: %v", piped.Program, err))
		} else {
			a.output.addNote(fmt.Sprintf("What %s wrote into the pipe is kept in %s", piped.Program, path))
		}
	}
}

// explainFailedScript does so for a test that is one program, or a script of the external shell.
func (a *attempt) explainFailedScript() {
	status := int64(a.output.status)
	if crash := proc.DescribeCrash(status); crash != "" {
		a.output.addNote("Crashed: with " + crash)
	}
	a.noteLikelyCrash()
	if a.plan.Interpreter == Executable && proc.DescribeCrash(status) != "" {
		file := a.execution.test.File
		cmd := Command{Path: file, Args: []string{file}, Dir: a.plan.Dir, Env: a.plan.Env}
		a.result.crash = &crash{Crash: shell.Crash{Command: cmd, Status: a.output.status}}
	}
}

func (a *attempt) noteLikelyCrash() {
	if crash := proc.DescribeShellCrash(int64(a.output.status)); crash != "" {
		a.output.addNote(fmt.Sprintf("Crashed: probably with %s, which a shell reports as %d", crash, a.output.status))
	}
}

const maxBacktrace = 256 << 10

// backtrace runs a crashed program again under the debugger, and returns the lines for the log.
// It comes after the last attempt, so that nothing it does can change the verdict.
func (x *execution) backtrace(ctx context.Context, c *crash, testTime time.Duration) string {
	if c.InputIsCut {
		return "No backtrace: the program's input was too large to keep; try `e2elit debug`\n"
	}
	if len(c.devices) > 0 {
		held := x.acquire(request{allOf: c.devices})
		if held == nil || held.lost != nil {
			return "No backtrace: the device is not available\n"
		}
		defer x.scheduler.pool.release(held)
	}
	input := c.InputFile
	if input == "" && c.Input != "" {
		input = x.plan.TempBase + ".stdin"
		if err := os.WriteFile(input, []byte(c.Input), 0o666); err != nil {
			return fmt.Sprintf("No backtrace: %v\n", err)
		}
	}
	// A debugger needs time to read symbols, and slows the program down. Beyond that, the program hangs.
	limit := (time.Minute + 3*testTime).Round(time.Second)
	limit = min(limit, cmp.Or(x.plan.Timeout, limit))
	ctx, cancel := activetime.WithTimeoutCause(ctx, limit, fmt.Errorf("the debugger took more than %v", limit))
	defer cancel()
	tree := proc.NewTree()
	defer tree.Close()
	span := Span{Phase: PhaseCheck, Worker: x.worker.number, Start: time.Now()}
	debugger := x.scheduler.options.Debugger
	output, err := proc.Record(ctx, tree.Run, debugger.Backtrace(c.Command, -c.Status, input), maxBacktrace)
	span.Elapsed = time.Since(span.Start)
	x.addSpan(span)
	if stack := debugger.Stack(output.Stdout); stack != "" {
		return "Backtrace, from running it again:\n" + stack + "\n"
	}
	if err != nil {
		return fmt.Sprintf("No backtrace: %v\n", cmp.Or(context.Cause(ctx), err))
	}
	return "No backtrace: it did not crash under the debugger, which said:\n" +
		strings.TrimSpace(output.Stdout+output.Stderr) + "\n"
}
